#include "core/formats/json_formats.h"
#include "core/formats/nvbench_names.h"
#include "core/formats/reader.h"
#include "core/stats/summary.h"

#include <endian.h>
#include <math.h>
#include <string.h>

/* A fast kernel leaves 100,000 samples, and a suite's must still fit into one upload. */
enum { MOST_SAMPLES_OF_STATE = 1000, MOST_SAMPLES = 2000000, MOST_SIDE_BYTES = 1 << 30 };

/* The tags of the ways in which a state is timed. */
typedef struct {
    const char *instrument, *device;
    const char *median, *mean, *deviation, *count, *samples, *item_rate, *byte_rate;
} timing;

#define TAGS(kind, clock)                                                       \
    "nv/" kind "/time/" clock "/median", "nv/" kind "/time/" clock "/mean",     \
        "nv/" kind "/time/" clock "/stdev/relative", "nv/" kind "/sample_size", \
        "nv/json/bin:nv/" kind "/sample_times", "nv/" kind "/bw/item_rate",     \
        "nv/" kind "/bw/global/bytes_per_second"

static const timing on_gpu = {KP_GPU_TIME, "gpu", TAGS("cold", "gpu")};
static const timing on_cpu = {KP_WALL_TIME, "cpu", TAGS("cpu_only", "cpu")};
static const timing in_batch = {KP_GPU_BATCH_TIME, "gpu", TAGS("batch", "gpu")};

typedef struct {
    kp_results *out;
    kp_arena *arena;
    const kp_side_files *side_files;
    kp_map devices_used;
    size_t name_bytes, samples, side_bytes; /* So far. Many states can share one long text. */
} reading;

static const kp_json *find_summary(const kp_json *state, const char *tag)
{
    KP_JSON_EACH (summary, kp_json_at(state, "summaries"))
        if (kp_equal(kp_string_at(summary, "tag"), tag))
            return summary;
    return NULL;
}

static const kp_json *find_datum(const kp_json *summary, const char *name)
{
    KP_JSON_EACH (datum, kp_json_at(summary, "data"))
        if (kp_equal(kp_string_at(datum, "name"), name))
            return kp_json_at(datum, "value");
    return NULL;
}

/* Numbers are written as strings. NaN if it is absent or "inf". */
static double number_in(const kp_json *summary, const char *name)
{
    const kp_json *value = find_datum(summary, name);
    const char *text = kp_json_as_string(value);
    double number;
    return (text ? kp_parse_number(&number, text) : kp_json_as_number(&number, value)) ? number
                                                                                       : NAN;
}

static double figure(const kp_json *state, const char *tag)
{
    return number_in(find_summary(state, tag), "value");
}

/* The files are always in a folder beside the JSON, but old releases give the whole path. */
static const char *folder_and_file(const char *path)
{
    const char *last = strrchr(path, '/');
    const char *before = last ? memrchr(path, '/', (size_t)(last - path)) : NULL;
    return before ? before + 1 : path;
}

/* Little-endian float32 seconds. Gives false if one is no time. */
static bool decode_samples(double *out, kp_str bytes)
{
    for (size_t i = 0; i < bytes.size / sizeof(float); i++) {
        uint32_t bits;
        float seconds;
        memcpy(&bits, bytes.data + i * sizeof bits, sizeof bits);
        bits = le32toh(bits);
        memcpy(&seconds, &bits, sizeof seconds);
        if (!(seconds >= 0 && seconds < 1e9))
            return false;
        out[i] = 1e9 * seconds;
    }
    return true;
}

/* A later run overwrites the side files of an earlier one whose JSON was kept under another name.
 * So the samples must have the count and the mean that the JSON gives. */
static void read_samples(kp_result *row, kp_summary *summary, reading *r, const kp_json *file)
{
    const char *path = kp_json_as_string(find_datum(file, "filename"));
    if (!path || !r->side_files || r->samples > MOST_SAMPLES || r->side_bytes > MOST_SIDE_BYTES)
        return;
    kp_arena scratch = {0};
    kp_str bytes = {0};
    bool loaded =
        r->side_files->load(&bytes, &scratch, r->side_files->context, folder_and_file(path));
    size_t count = loaded ? bytes.size / sizeof(float) : 0;
    double *all = KP_NEW(&scratch, double, count);
    r->side_bytes += count * sizeof(float);
    if (count && (double)count == number_in(file, "size") && decode_samples(all, bytes) &&
        fabs(kp_mean(all, count) - summary->mean) <= 1e-4 * summary->mean) {
        size_t kept = count < MOST_SAMPLES_OF_STATE ? count : MOST_SAMPLES_OF_STATE;
        for (size_t i = 0; i < kept; i++)
            *KP_PUSH(r->arena, &row->figures.samples) = all[i * count / kept];
        r->samples += kept;
        if (isnan(summary->median))
            summary->median = kp_median(all, count);
    }
    kp_arena_free(&scratch);
}

static kp_status read_metrics(kp_result *row, kp_arena *arena, const kp_json *state,
                              const timing *tags, kp_error *err)
{
    double byte_rate = figure(state, tags->byte_rate);
    const struct {
        const char *name;
        double value;
    } metrics[] = {
        {"bytes", round(byte_rate * figure(state, tags->mean))},
        {"bytes_per_second", byte_rate},
        {"items_per_second", figure(state, tags->item_rate)},
        {"bandwidth_utilization", figure(state, "nv/cold/bw/global/utilization")},
        {"cpu_time_ns", 1e9 * figure(state, "nv/cold/time/cpu/mean")},
        {KP_BATCH_TIME_NS, tags == &in_batch ? NAN : 1e9 * figure(state, in_batch.mean)},
        {"sm_clock_mhz", figure(state, "nv/cold/sm_clock_rate/mean") / 1e6},
    };
    for (size_t i = 0; i < KP_COUNT(metrics); i++)
        KP_TRY(kp_row_set_metric(row, arena, metrics[i].name, metrics[i].value, err));
    kp_row_derive_work(row, arena, 1e9 * figure(state, tags->mean));
    KP_JSON_EACH (summary, kp_json_at(state, "summaries")) {
        const char *tag = kp_string_at(summary, "tag");
        if (tag && (!kp_after(tag, "nv/") || kp_after(tag, "nv/cupti/"))) /* The user's own. */
            KP_TRY(kp_row_set_metric(row, arena, tag, number_in(summary, "value"), err));
    }
    return KP_OK;
}

static kp_status read_figures(kp_result *row, reading *r, const timing *tags, kp_fields *fields)
{
    const kp_json *state = fields->object;
    if (kp_field_bool(fields, "is_skipped", false)) {
        /* NVBench turns every exception into a skip. */
        const char *reason = kp_field_string(fields, "skip_reason", "");
        bool threw = kp_after(reason, "Unexpected error:");
        kp_result_end(row, threw ? KP_RESULT_FAILED : KP_RESULT_SKIPPED, reason);
        return fields->status;
    }
    double mean = 1e9 * figure(state, tags->mean);
    kp_summary summary = {1e9 * figure(state, tags->median), mean,
                          mean * figure(state, tags->deviation), figure(state, tags->count)};
    read_samples(row, &summary, r, find_summary(state, tags->samples));
    kp_row_set_summary(row, summary);
    if (isnan(row->figures.value))
        kp_result_end(row, KP_RESULT_FAILED, KP_NVBENCH_NO_TIME);
    KP_TRY(fields->status);
    return read_metrics(row, r->arena, state, tags, fields->err);
}

/* NULL if the state has no time. */
static const timing *timing_of(const kp_json *state)
{
    const timing *const timings[] = {&on_gpu, &on_cpu, &in_batch};
    for (size_t i = 0; i < KP_COUNT(timings); i++)
        if (find_summary(state, timings[i]->mean))
            return timings[i];
    return NULL;
}

static kp_status read_params(kp_result *row, reading *r, const char *label, kp_fields *fields)
{
    /* The "device" of a state that has none is garbage, so go by the name. */
    const char *device = kp_after(label, "Device=");
    if (device) {
        device = kp_str_copy(r->arena, (kp_str){device, strcspn(device, " ")});
        kp_map_put(&r->devices_used, r->arena, device, r);
        KP_TRY(kp_row_set_param(row, r->arena, "Device", device, fields->err));
    }
    KP_JSON_EACH (axis, kp_field_array(fields, "axis_values")) {
        const char *name = kp_string_at(axis, "name");
        const char *value = kp_json_as_text(r->arena, kp_json_at(axis, "value"));
        if (!name || !value)
            return kp_fail(fields->err, KP_INVALID, "an axis lacks its name or its value");
        KP_TRY(kp_row_set_param(row, r->arena, name, value, fields->err));
    }
    return fields->status;
}

/* A state without a time must keep its identity, so it takes `usual`, that of its siblings. */
static kp_status read_state(reading *r, const char *group, const timing *usual,
                            const kp_json *state, kp_error *err)
{
    kp_fields fields = kp_fields_of(state, err);
    const char *label = kp_field_string(&fields, "name", "");
    kp_field_array(&fields, "summaries");
    KP_TRY(fields.status);
    const char *name = *label ? kp_sprintf(r->arena, "%s [%s]", group, label) : group;
    r->name_bytes += strlen(name);
    KP_TRY(kp_check_count(r->name_bytes, KP_RESULT_FILE_LIMIT_BYTES, "bytes of names", err));
    kp_result *row;
    KP_TRY(kp_row_add(&row, r->out, r->arena, name, err));
    KP_TRY(read_params(row, r, label, &fields));

    /* Beside states with a cold time, one that has only a batch time has lost its own. */
    const timing *tags = timing_of(state);
    if (tags == &in_batch)
        tags = usual;
    if (!tags)
        tags = usual ? usual : kp_after(label, "Device=") ? &on_gpu : &on_cpu;
    row->group = group;
    row->id.instrument = tags->instrument;
    row->device = tags->device;
    return read_figures(row, r, tags, &fields);
}

static kp_status read_benchmark(reading *r, const kp_json *benchmark, kp_error *err)
{
    kp_fields fields = kp_fields_of(benchmark, err);
    const char *group = kp_field_required(&fields, "name");
    const kp_json *states = kp_field_array(&fields, "states");
    KP_TRY(fields.status);
    const timing *usual = NULL;
    KP_JSON_EACH (state, states)
        if ((!usual || usual == &in_batch) && timing_of(state))
            usual = timing_of(state);
    size_t number = 0;
    KP_JSON_EACH (state, states) {
        number++;
        kp_status status = read_state(r, group, usual, state, err);
        if (status != KP_OK)
            return kp_context(err, status, "state %zu", number);
    }
    return KP_OK;
}

/* The file lists all of the machine's GPUs. The environment has those that ran something. */
static void read_devices(reading *r, const kp_json *devices)
{
    static const kp_fact facts[] = {{"gpu.sm_version", "sm_version"},
                                    {"gpu.sm_count", "number_of_sms"},
                                    {"cuda.ptx_version", "ptx_version"},
                                    {NULL, NULL}};
    kp_properties *environment = &r->out->environment;
    kp_buf names = {.arena = r->arena};
    kp_map named = {0};
    KP_JSON_EACH (device, devices) {
        const char *id = kp_json_as_text(r->arena, kp_json_at(device, "id"));
        const char *name = kp_string_at(device, "name");
        if (!id || !name || !kp_map_get(&r->devices_used, id) || kp_map_get(&named, name))
            continue;
        if (named.count == 0) {
            const char *ecc = kp_json_as_text(r->arena, kp_json_at(device, "ecc_state"));
            kp_environment_copy(environment, r->arena, device, facts);
            if (ecc)
                kp_properties_set(environment, r->arena, "gpu.ecc",
                                  kp_equal(ecc, "true") ? "on" : "off");
        }
        kp_buf_printf(&names, "%s%s", named.count ? " + " : "", name);
        kp_map_put(&named, r->arena, name, r);
    }
    if (named.count)
        kp_properties_set(environment, r->arena, "gpu.name", kp_buf_text(&names));
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    /* Where NVBench is copied into a project, the commit is the project's. */
    static const kp_fact facts[] = {{"lib.nvbench", "meta.version.nvbench.string"},
                                    {"build.nvbench_commit", "meta.version.nvbench.git_sha"},
                                    {NULL, NULL}};
    kp_fields fields = kp_fields_of(source->json, err);
    const kp_json *benchmarks = kp_required_array(&fields, "benchmarks");
    KP_TRY(fields.status);
    reading r = {.out = out, .arena = arena, .side_files = source->side_files};
    size_t number = 0;
    KP_JSON_EACH (item, benchmarks)
        KP_TRY(
            kp_row_blame(read_benchmark(&r, item, err), ++number, kp_string_at(item, "name"), err));
    kp_nvbench_name_states(out, arena, 0);
    read_devices(&r, kp_json_at(source->json, "devices"));
    kp_environment_copy(&out->environment, arena, source->json, facts);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return kp_json_at(source->json, "meta.version.nvbench") ||
           kp_json_at(kp_json_first(kp_json_at(source->json, "benchmarks")), "states");
}

const kp_format kp_nvbench_format = {"nvbench", detect, .read = read_file};
