#include "core/formats/json_formats.h"
#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/reader.h"

#include <math.h>
#include <string.h>

enum { LONGEST_HEADER = 1024 };

typedef struct {
    kp_str name;
    kp_figure time, cpu_time, iterations;
    kp_str tail; /* Counters, then the label. */
} table_row;

typedef struct {
    kp_reader in;
    bool in_table;
    kp_str columns;     /* With --benchmark_counters_tabular, the counters' names. */
    kp_str last_name;   /* As printed. Repetitions follow each other. */
    const char *unique; /* The name that it was given. */
    kp_map names;
    kp_buf caches;
    kp_str previous;
} google_reader;

/* Leaves what follows "Iterations". */
static bool take_header(kp_str *line)
{
    kp_str rest = *line;
    if (!kp_take(&rest, "Benchmark ") || !kp_take(&rest, "Time") || !kp_take(&rest, "CPU") ||
        !kp_take(&rest, "Iterations"))
        return false;
    *line = rest;
    return true;
}

static bool is_header(kp_str line)
{
    return take_header(&line);
}

/* A name may hold spaces, so it ends where the figures start. */
static bool parse_row(table_row *out, kp_str line)
{
    for (kp_str rest = line; kp_take_word(&rest).size;) {
        *out = (table_row){.name = {line.data, (size_t)(rest.data - line.data)}, .tail = rest};
        if (kp_take_time(&out->time, &out->tail) && kp_take_time(&out->cpu_time, &out->tail) &&
            kp_is_figure(&out->iterations, kp_take_word(&out->tail)))
            return true;
    }
    return false;
}

/* "1.5k", "400Mi/s", "3u". Before 1.8, rates of bytes were in powers of 1024 without the "i". */
static double counter_value(kp_str name, kp_str text)
{
    static const char prefixes[] = "afpnum kMGTPE";
    kp_figure figure;
    if (!kp_take_figure(&figure, &text) || kp_holds(text, "%"))
        return NAN;
    const char *prefix =
        text.size ? strchr(prefixes, text.data[0] == 'K' ? 'k' : text.data[0]) : NULL;
    double power = prefix ? (double)(prefix - strchr(prefixes, ' ')) : 0;
    bool binary = kp_holds(text, "i") || (power > 0 && kp_is(name, "bytes_per_second"));
    return figure.value * pow(binary ? 1024 : 1000, power);
}

/* A unit in brackets belongs to the name before it, as in "BW (GB/s)". */
static kp_str take_column(kp_str *columns)
{
    kp_str name = kp_take_word(columns), rest = *columns, unit = kp_take_word(&rest);
    if (!kp_starts(unit, "(") && !kp_starts(unit, "["))
        return name;
    *columns = rest;
    return (kp_str){name.data, (size_t)(unit.data + unit.size - name.data)};
}

static size_t count_columns(kp_str columns)
{
    size_t count = 0;
    while (take_column(&columns).size)
        count++;
    return count;
}

static void read_counters(google_reader *google, kp_result *result, const table_row *row)
{
    kp_reader_metric(&google->in, result, kp_str_of("cpu_time_ns"), row->cpu_time.value);
    kp_str columns = google->columns, tail = row->tail;
    if (count_columns(columns) > count_columns(tail))
        return; /* A name has spaces, and where it ends cannot be told. */
    for (kp_str word; (word = kp_take_word(&tail)).size;) {
        kp_str name = take_column(&columns);
        if (name.size || kp_take_until(&name, &word, "="))
            kp_reader_metric(&google->in, result, name, counter_value(name, word));
    }
}

static bool is_last_name(const google_reader *google, kp_str name)
{
    return google->unique && name.size == google->last_name.size &&
           memcmp(name.data, google->last_name.data, name.size) == 0;
}

static kp_status start_result(kp_result *out, google_reader *google, kp_str name)
{
    if (name.size > KP_MOST_NAME_BYTES)
        return kp_refuse(&google->in, "a name has more than %d bytes", KP_MOST_NAME_BYTES);
    *out = kp_result_named(kp_reader_copy(&google->in, name));
    KP_TRY(kp_google_benchmark_split_name(out, google->in.arena, google->in.err));
    if (!is_last_name(google, name))
        google->unique = kp_name_apart(&google->names, google->in.arena, out->id.name);
    google->last_name = name;
    out->id.name = google->unique;
    return KP_OK;
}

/* What follows the stem and its "_" in an aggregate's name, or nothing. */
static kp_str aggregate_of(kp_str name, kp_str stem)
{
    if (name.size <= stem.size || memcmp(name.data, stem.data, stem.size) != 0 ||
        name.data[stem.size] != '_')
        return (kp_str){0};
    return (kp_str){name.data + stem.size + 1, name.size - stem.size - 1};
}

/* A benchmark may itself be called x_mean. An aggregate is followed by x_median and x_stddev, and
 * perhaps by the user's own, all with the same count. Passes over them, and makes `row` the mean's.
 */
static bool take_aggregates(kp_summary *out, google_reader *google, table_row *row)
{
    kp_str stem = row->name;
    if (!kp_drop_end(&stem, "_mean"))
        return false;
    *out = (kp_summary){NAN, row->time.value, NAN, row->iterations.value};
    kp_reader ahead = google->in, end = ahead;
    for (table_row next = {0}; kp_reader_next(&ahead); end = ahead) {
        bool has_times = parse_row(&next, ahead.line);
        kp_str kind = aggregate_of(has_times ? next.name : ahead.line, stem);
        if (!kind.size || (has_times && next.iterations.value != out->count))
            break;
        if (kp_is(kind, "median"))
            out->median = next.time.value;
        else if (kp_is(kind, "stddev"))
            out->deviation = next.time.value;
        else if (isnan(out->deviation))
            break;
        if (isnan(out->deviation) && ahead.number > google->in.number + 1)
            break;
    }
    /* After its repetitions it is an aggregate even if the file stops there. */
    if (isnan(out->deviation) && !is_last_name(google, stem))
        return false;
    google->in = end;
    row->name = stem;
    return true;
}

static kp_status read_row(google_reader *google, table_row row)
{
    kp_summary summary = {NAN, row.time.value, NAN, NAN}, aggregates;
    bool aggregated = take_aggregates(&aggregates, google, &row);
    if (aggregated && is_last_name(google, row.name))
        return KP_OK; /* Its repetitions say more. */
    kp_result result;
    KP_TRY(start_result(&result, google, row.name));
    kp_row_set_summary(&result, aggregated ? aggregates : summary);
    kp_allow_for_rounding(&result, row.time.step);
    if (!aggregated && fabs(row.iterations.value) < 1e15)
        result.figures.batch = (int64_t)row.iterations.value;
    read_counters(google, &result, &row);
    /* The work follows from a rate and the CPU time, so that needs three digits. */
    if (result.figures.batch && row.cpu_time.step <= row.cpu_time.value / 100)
        kp_google_benchmark_derive_work(&result, google->in.arena, row.time.value);
    return kp_reader_keep(&google->in, &result);
}

static kp_status read_ended(google_reader *google, kp_str name, kp_str reason,
                            kp_result_status status)
{
    kp_result result;
    KP_TRY(start_result(&result, google, name));
    kp_drop_end(&reason, "'");
    return kp_reader_keep_ended(&google->in, result, status, kp_reader_copy(&google->in, reason));
}

/* Whether the line starts as a row does, though it is none. Fits and ratios are whole rows. */
static bool is_broken_row(const google_reader *google, kp_str line)
{
    if (kp_holds(line, "_BigO ") || kp_holds(line, "_RMS ") || kp_holds(line, " % "))
        return false;
    size_t same = 0;
    while (same < line.size && same < google->last_name.size &&
           line.data[same] == google->last_name.data[same])
        same++;
    kp_figure time;
    size_t times = 0;
    for (kp_str rest = line; kp_take_word(&rest).size;)
        times += kp_take_time(&time, &rest);
    return google->in.unended ? same >= 3 || same == line.size || times : same >= 3 && times >= 2;
}

static bool is_crash(kp_str line)
{
    return kp_holds(line, "Segmentation fault") || kp_holds(line, "(core dumped)") ||
           kp_starts(line, "terminate called") || kp_is(line, "Aborted") || kp_is(line, "Killed");
}

static void read_context(google_reader *google, kp_str line)
{
    kp_reader *in = &google->in;
    kp_str part;
    if (kp_take(&line, "Run on (") && kp_take_until(&part, &line, " X ")) {
        google->caches.size = 0;
        kp_reader_describe(in, "cpu.cores", part);
        kp_reader_describe(in, "state.cpu_mhz", kp_take_word(&line));
    } else if (kp_take(&line, "Load Average:") && kp_take_until(&part, &line, ",")) {
        kp_reader_describe(in, "state.load", part);
    } else if (kp_starts(line, "L") && kp_take_until(&part, &line, " (x") &&
               kp_holds(part, " KiB") && google->caches.size + part.size < 200) {
        kp_buf_printf(&google->caches, "%s%s", google->caches.size ? ", " : "",
                      kp_reader_copy(in, part));
        kp_reader_describe(in, "cpu.caches", kp_buf_str(&google->caches));
    } else if (kp_take(&line, "GPU:") || kp_take(&line, "gpu.name:") ||
               kp_is(google->previous, "GPU:")) {
        kp_reader_describe(in, "gpu.name", line);
    } else if (kp_holds(line, "Library was built as DEBUG")) {
        kp_reader_describe(in, "lib.benchmark_build", kp_str_of("debug"));
    } else if (kp_holds(line, "CPU scaling is enabled")) {
        kp_reader_describe(in, "cpu.scaling", kp_str_of("true"));
    }
}

static kp_status read_line(google_reader *google)
{
    kp_str line = google->in.line, name;
    table_row row;
    if (take_header(&line)) {
        bool tabular = !kp_holds(line, "UserCounters") && line.size <= LONGEST_HEADER;
        google->columns = tabular ? line : (kp_str){0};
        google->in_table = true;
        google->names = (kp_map){0};
        google->unique = NULL;
    } else if (!google->in_table || kp_starts(line, "Run on (")) {
        google->in_table = false;
        read_context(google, line);
    } else if (kp_take_until(&name, &line, " ERROR OCCURRED: '")) {
        return read_ended(google, name, line, KP_RESULT_FAILED);
    } else if (kp_take_until(&name, &line, " SKIPPED: '")) {
        return read_ended(google, name, line, KP_RESULT_SKIPPED);
    } else if (parse_row(&row, line)) {
        return read_row(google, row);
    } else if (is_crash(line)) {
        return kp_refuse(&google->in, "the table is cut short, as the program crashed");
    } else if (line.size && is_broken_row(google, line)) {
        return kp_refuse_line(&google->in, "a row of the table");
    }
    return KP_OK;
}

static kp_status read_console(kp_results *out, kp_arena *arena, const kp_source *source,
                              kp_error *err)
{
    google_reader google = {.in = kp_reader_of(out, arena, source, err),
                            .caches = {.arena = arena}};
    /* Rows without their header are read only where the format was asked for. */
    google.in_table = !kp_any_line(source, is_header);
    while (kp_reader_next(&google.in)) {
        KP_TRY(read_line(&google));
        google.previous = google.in.line;
    }
    if (!google.unique)
        return kp_refuse(&google.in, "the file ends before the first row of its table");
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return kp_any_line(source, is_header);
}

const kp_format kp_google_console_format = {"google-benchmark-console", detect,
                                            .read = read_console};
