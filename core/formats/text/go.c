#include "core/base/map.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/reader.h"
#include "core/model/note.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    kp_reader in;
    const char *package, *note;
    kp_map directions;  /* From "Unit" lines: a unit's "higher" or "lower". */
    kp_str started;     /* A name whose figures have not come yet. */
    kp_str message;     /* What it logged, or its panic. */
    bool wants_reason;  /* The last result has ended, and its log may follow. */
    bool package_fails; /* A result says so already. */
} go_reader;

static bool is_name(kp_str word)
{
    return kp_take(&word, "Benchmark") && !(word.size && islower((unsigned char)word.data[0]));
}

/* The iterations, and at least one value with its unit. */
static bool are_figures(kp_str text)
{
    kp_figure figure;
    kp_str iterations = kp_take_word(&text), value = kp_take_word(&text),
           unit = kp_take_word(&text);
    return kp_is_figure(&figure, iterations) && kp_is_figure(&figure, value) && unit.size &&
           !kp_is_figure(&figure, unit);
}

static bool is_mark(kp_str line)
{
    return kp_starts(line, "--- FAIL: Benchmark") || kp_starts(line, "goarch: ") ||
           (is_name(kp_take_word(&line)) && are_figures(line));
}

/* Where the "-8" of GOMAXPROCS starts, or the size. */
static size_t procs_at(kp_str name)
{
    size_t at = name.size;
    while (at && isdigit((unsigned char)name.data[at - 1]))
        at--;
    return at && at < name.size && name.data[at - 1] == '-' ? at - 1 : name.size;
}

static kp_result result_named(go_reader *go, kp_str name)
{
    kp_result result = kp_result_named(kp_reader_copy(&go->in, name));
    result.id.suite = go->package;
    kp_reader_params(&go->in, &result, (kp_str){name.data, procs_at(name)}, "=");
    if (result.params.count)
        result.group = kp_reader_copy(&go->in, (kp_str){name.data, strcspn(result.id.name, "/")});
    if (*go->note)
        kp_note_add(&result, go->in.arena, go->note);
    return result;
}

static void choose_value(go_reader *go, kp_result *result, kp_figure figure, kp_str unit)
{
    const char *name = kp_reader_copy(&go->in, unit), *better = kp_map_get(&go->directions, name);
    kp_drop_end(&unit, "/op");
    double ns = kp_ns_in_word(unit);
    result->figures.unit = ns ? KP_NS : name;
    kp_result_set_direction(
        result, kp_direction_at(kp_word_index(better ? better : "", kp_direction_words)));
    kp_set_value(result, figure.value * (ns ? ns : 1), "mean", NAN, 0);
    if (ns)
        kp_allow_for_rounding(result, figure.step * ns);
}

static kp_status read_figures(go_reader *go, kp_str name, kp_str text)
{
    kp_result result = result_named(go, name);
    kp_take_word(&text);
    while (text.size) {
        kp_figure figure;
        bool finite = kp_is_figure(&figure, kp_take_word(&text));
        kp_str unit = kp_take_word(&text);
        bool unit_is_cut = go->in.unended && !text.size && unit.size < strlen("ns/op") &&
                           strncmp("ns/op", unit.data, unit.size) == 0;
        if (unit.size == 0 || unit_is_cut)
            return kp_refuse_line(&go->in, "a benchmark's values and units");
        /* The time is the value wherever it stands. */
        if (finite && (isnan(result.figures.value) || kp_is(unit, "ns/op")))
            choose_value(go, &result, figure, unit);
        if (finite && !kp_is(unit, "ns/op"))
            kp_reader_metric(&go->in, &result, unit, figure.value);
        if (finite && kp_is(unit, "MB/s") && kp_result_is_time(&result))
            kp_reader_bytes_at(&go->in, &result, figure);
    }
    if (kp_result_is_time(&result))
        kp_reader_metric(
            &go->in, &result, kp_str_of("bytes"),
            round(kp_metrics_get(&result.metrics, "MB/s") * result.figures.value / 1e3));
    go->started = go->message = (kp_str){0};
    go->wants_reason = false;
    return kp_reader_keep(&go->in, &result);
}

static kp_status end_benchmark(go_reader *go, kp_str name, kp_result_status status)
{
    kp_result result = result_named(go, name);
    const char *reason =
        go->message.size ? kp_reader_copy(&go->in, go->message) : "go test gave no reason";
    size_t count = go->in.out->benchmarks.count;
    const kp_result *last = count ? &go->in.out->benchmarks.items[count - 1] : NULL;
    const char *below =
        last && last->status == status ? kp_after(last->id.name, result.id.name) : NULL;
    bool only_its_child_failed = below && *below == '/';
    go->wants_reason = !go->message.size && !only_its_child_failed;
    go->package_fails |= status == KP_RESULT_FAILED;
    go->started = go->message = (kp_str){0};
    return only_its_child_failed ? KP_OK : kp_reader_keep_ended(&go->in, result, status, reason);
}

/* A crash or a failed build has no "--- FAIL". */
static kp_status end_package(go_reader *go, kp_str line, bool failed)
{
    kp_str package = kp_take_word(&line);
    if (failed && !go->package_fails) {
        if (!go->message.size)
            go->message = kp_strip(line, " \t[]");
        KP_TRY(end_benchmark(go, go->started.size ? go->started : package, KP_RESULT_FAILED));
    } else if (failed && go->started.size && go->message.size) {
        KP_TRY(end_benchmark(go, go->started, KP_RESULT_FAILED));
    }
    go->started = go->message = (kp_str){0};
    go->package_fails = go->wants_reason = false;
    return KP_OK;
}

static void read_setting(go_reader *go, kp_str line)
{
    if (kp_take(&line, "pkg:")) {
        go->package = kp_reader_copy(&go->in, kp_trim(line));
    } else if (kp_take(&line, "note:")) {
        go->note = kp_reader_copy(&go->in, kp_trim(line));
    } else if (kp_take(&line, "cpu:")) {
        kp_reader_describe(&go->in, "cpu.model", line);
    } else if (kp_take(&line, "goos:")) {
        kp_reader_describe(&go->in, "os.goos", line);
    } else if (kp_take(&line, "goarch:")) {
        kp_reader_describe(&go->in, "cpu.goarch", line);
    } else if (kp_take(&line, "Unit ") && kp_holds(line, " better=")) {
        kp_map_put(&go->directions, go->in.arena, kp_reader_copy(&go->in, kp_take_word(&line)),
                   kp_holds(line, "better=higher") ? "higher" : "lower");
    }
}

/* With -v a benchmark's log comes before its verdict, and without it after. */
static void read_message(go_reader *go, kp_str line)
{
    kp_str rest = line, place = kp_take_word(&rest);
    bool is_log = kp_holds(place, ".go:") && kp_drop_end(&place, ":");
    kp_results *out = go->in.out;
    if (is_log && go->wants_reason) {
        out->benchmarks.items[out->benchmarks.count - 1].reason = kp_reader_copy(&go->in, line);
        go->wants_reason = false;
    } else if ((is_log && go->started.size) || kp_starts(line, "panic: ") ||
               kp_starts(line, "fatal error: ") || kp_starts(line, "signal: ")) {
        go->message = line;
    }
}

static kp_status read_line(go_reader *go)
{
    kp_str line = go->in.line, rest = line, first = kp_take_word(&rest);
    if (is_name(first) && are_figures(rest))
        return read_figures(go, first, rest);
    if (is_name(first) && (!rest.size || rest.data[0] == '\t' || kp_holds(rest, " \t") ||
                           go->in.unended || kp_holds(rest, "--- "))) {
        /* What the benchmark prints comes between its name and its figures. */
        go->started = first;
        go->message = (kp_str){0};
        go->wants_reason = false;
        line = kp_trim(rest);
    } else if (go->started.size && are_figures(line) && kp_holds(line, "\t")) {
        return read_figures(go, go->started, line);
    }
    if (kp_take(&line, "--- FAIL:"))
        return end_benchmark(go, kp_take_word(&line), KP_RESULT_FAILED);
    if (kp_starts(line, "--- SKIP: Benchmark") && kp_take(&line, "--- SKIP:"))
        return end_benchmark(go, kp_take_word(&line), KP_RESULT_SKIPPED);
    if (rest.size && (kp_is(first, "FAIL") || kp_is(first, "ok")))
        return end_package(go, rest, kp_is(first, "FAIL"));
    if (kp_is(line, "PASS"))
        go->started = (kp_str){0};
    read_setting(go, line);
    read_message(go, line);
    return KP_OK;
}

/* A benchmark that ends in its first trial is named without the "-8" that its results have. */
static void complete_names(kp_results *results, kp_arena *arena)
{
    const char *procs = NULL;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const kp_result *result = &results->benchmarks.items[i];
        const char *own = result->id.name + procs_at(kp_str_of(result->id.name));
        if (result->status != KP_RESULT_OK)
            continue;
        if (strlen(own) > 6 || (procs && !kp_equal(procs, own)))
            return;
        procs = own;
    }
    for (size_t i = 0; procs && i < results->benchmarks.count; i++) {
        kp_result *result = &results->benchmarks.items[i];
        if (is_name(kp_str_of(result->id.name)) && !kp_ends_with(result->id.name, procs))
            result->id.name = kp_sprintf(arena, "%s%s", result->id.name, procs);
    }
}

static kp_status read_go(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    go_reader go = {.in = kp_reader_of(out, arena, source, err), .package = "", .note = ""};
    while (kp_reader_next(&go.in))
        KP_TRY(read_line(&go));
    if (go.started.size && !go.message.size)
        return kp_refuse(&go.in, "the file is cut short before the result of %.200s",
                         kp_reader_copy(&go.in, go.started));
    if (go.message.size)
        KP_TRY(end_benchmark(&go, go.started.size ? go.started : kp_str_of("go test"),
                             KP_RESULT_FAILED));
    complete_names(out, arena);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return kp_any_line(source, is_mark);
}

const kp_format kp_go_format = {"go", detect, .read = read_go};
