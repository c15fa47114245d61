/* One `cargo bench` prints the lines of libtest and of Criterion, so one reader takes both. */
#include "core/base/map.h"
#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/reader.h"

#include <math.h>
#include <string.h>

/* libtest takes 50 samples. Its "+/-" is their range, so as a deviation it errs towards caution. */
enum { LIBTEST_SAMPLES = 50 };

typedef struct {
    kp_reader in;
    const char *target; /* The program that is running. */
    bool names_targets; /* Cargo names them on stderr, which a saved file may lack. */
    size_t blocks;
    double tests_left;
    kp_str previous; /* The last line that was not empty. */
    kp_str started;  /* A name whose result has not come yet. */
    kp_str blamed;   /* The test whose captured output this is. */
    const char *panic;
    bool target_fails; /* A result says so already. */
    kp_map panics;     /* By the test's name. */
} cargo_reader;

static bool is_libtest_mark(kp_str line)
{
    return (kp_starts(line, "test ") || kp_starts(line, "bench:")) && kp_holds(line, "bench:") &&
           kp_holds(line, "/iter");
}

/* Gives the name, and leaves what follows the bracket. A change in percent is no time. */
static bool take_estimates(kp_str *name, kp_str *line)
{
    kp_str rest = *line;
    while (kp_take_until(name, &rest, "time:")) {
        if (!kp_take(&rest, "["))
            continue;
        *name = kp_trim((kp_str){line->data, (size_t)(name->data + name->size - line->data)});
        *line = rest;
        return !kp_holds(rest, "%");
    }
    return false;
}

static bool is_criterion_mark(kp_str line)
{
    kp_str name;
    kp_figure figure;
    return (kp_starts(line, "Benchmarking ") && kp_holds(line, ": Warming up for ")) ||
           (take_estimates(&name, &line) && kp_take_figure(&figure, &line) && kp_holds(line, "]"));
}

static kp_result result_named(cargo_reader *cargo, kp_str name)
{
    kp_result result = kp_result_named(kp_reader_copy(&cargo->in, name));
    result.group = cargo->target;
    kp_reader_params(&cargo->in, &result, name, "=");
    cargo->started = (kp_str){0};
    return result;
}

static kp_status keep_failure(cargo_reader *cargo, kp_str name, const char *otherwise)
{
    const char *reason = cargo->panic ? cargo->panic : otherwise;
    cargo->panic = NULL;
    cargo->target_fails = true;
    return kp_reader_keep_ended(&cargo->in, result_named(cargo, name), KP_RESULT_FAILED, reason);
}

/* Criterion can measure other things than time. */
static double scale_for(cargo_reader *cargo, kp_result *result, kp_str unit)
{
    double ns = kp_ns_in_word(unit);
    result->figures.unit = ns ? KP_NS : kp_reader_copy(&cargo->in, unit);
    kp_result_set_direction(result, KP_DIRECTION_UNKNOWN);
    return ns ? ns : 1;
}

/* "1,234.5 ns/iter (+/- 56) = 810 MB/s" */
static kp_status read_bench(cargo_reader *cargo, kp_str name, kp_str text)
{
    kp_figure value, spread, rate;
    kp_str unit;
    if (!kp_take_figure(&value, &text) || !kp_take_until(&unit, &text, "/iter") ||
        kp_starts(unit, ",") || !kp_take(&text, "(+/-") || !kp_take_figure(&spread, &text) ||
        !kp_take(&text, ")"))
        return kp_refuse_line(&cargo->in, "a benchmark's time");
    kp_result result = result_named(cargo, name);
    double scale = scale_for(cargo, &result, unit);
    kp_set_value(&result, value.value * scale, "median", spread.value * scale, LIBTEST_SAMPLES);
    kp_allow_for_rounding(&result, value.step * scale);
    if (kp_take(&text, "=") && kp_take_figure(&rate, &text) && kp_take(&text, "MB/s")) {
        kp_reader_metric(&cargo->in, &result, kp_str_of("bytes_per_second"), rate.value * 1e6);
        if (kp_result_is_time(&result))
            kp_reader_bytes_at(&cargo->in, &result, rate);
    }
    return kp_reader_keep(&cargo->in, &result);
}

/* What follows "test NAME ...", on that line or, after the test's own output, on a later one. */
static kp_status read_outcome(cargo_reader *cargo, kp_str text)
{
    kp_str name = cargo->started;
    bool timed = kp_take(&text, "bench:"), failed = kp_is(text, "FAILED");
    if (!timed && !failed && !kp_is(text, "ok") && !kp_starts(text, "ignored"))
        return KP_OK;
    cargo->tests_left--;
    cargo->started = (kp_str){0};
    if (failed)
        return keep_failure(cargo, name, "it failed");
    cargo->panic = NULL;
    return timed ? read_bench(cargo, name, text) : KP_OK;
}

/* "1.1 ms 1.2 ms 1.3 ms]": an estimate within its 95% interval. */
static kp_status read_estimates(cargo_reader *cargo, kp_str name, kp_str text)
{
    kp_result result = result_named(cargo, name.size ? name : cargo->previous);
    kp_str inside = {0};
    double values[3];
    bool whole = kp_take_until(&inside, &text, "]") && *result.id.name;
    for (size_t i = 0; whole && i < KP_COUNT(values); i++) {
        kp_figure figure = {0};
        whole = kp_is_figure(&figure, kp_take_word(&inside));
        values[i] = figure.value * scale_for(cargo, &result, kp_take_word(&inside));
    }
    if (!whole || !*result.figures.unit)
        return kp_refuse_line(&cargo->in, "a benchmark's name and three times");
    double to_99_percent = 2.576 / 1.96;
    kp_set_value(&result, values[1], "middle estimate", NAN, 0);
    result.figures.low = values[1] - to_99_percent * fabs(values[1] - values[0]);
    result.figures.high = values[1] + to_99_percent * fabs(values[2] - values[1]);
    cargo->panic = NULL;
    return kp_reader_keep(&cargo->in, &result);
}

/* "1.1 GiB/s 1.2 GiB/s 1.3 GiB/s]", for the result above it. */
static void read_throughput(cargo_reader *cargo, kp_str text)
{
    kp_results *out = cargo->in.out;
    kp_figure rate;
    kp_take_word(&text);
    kp_take_word(&text);
    if (!out->benchmarks.count || !kp_take_figure(&rate, &text))
        return;
    kp_str unit = kp_take_word(&text);
    bool bytes = kp_drop_end(&unit, "B/s");
    if (!bytes && !kp_drop_end(&unit, "elem/s"))
        return;
    static const char prefixes[] = "KMGT";
    double base = kp_drop_end(&unit, "i") ? 1024 : 1000;
    const char *prefix = unit.size ? strchr(prefixes, unit.data[0]) : NULL;
    kp_result *result = &out->benchmarks.items[out->benchmarks.count - 1];
    kp_reader_metric(&cargo->in, result, kp_str_of(bytes ? "bytes_per_second" : "items_per_second"),
                     rate.value * pow(base, prefix ? (double)(prefix - prefixes + 1) : 0));
    kp_row_derive_work(result, cargo->in.arena, result->figures.value);
}

/* Newer releases of Rust put the message on the next line. */
static void read_panic(cargo_reader *cargo, kp_str line)
{
    kp_str thread;
    kp_reader ahead = cargo->in;
    kp_take_until(&thread, &line, "panicked at");
    bool continues = line.size && line.data[line.size - 1] == ':' && kp_reader_next(&ahead);
    const char *panic =
        kp_sprintf(cargo->in.arena, "panicked at%.300s%s%.300s", kp_reader_copy(&cargo->in, line),
                   continues ? " " : "", continues ? kp_reader_copy(&cargo->in, ahead.line) : "");
    if (cargo->blamed.size)
        kp_map_put(&cargo->panics, cargo->in.arena, kp_reader_copy(&cargo->in, cargo->blamed),
                   (void *)panic);
    else
        cargo->panic = panic;
    cargo->blamed = (kp_str){0};
}

/* A program that stops with an error, a panic or a result still owed has crashed. */
static kp_status end_target(cargo_reader *cargo, const char *error)
{
    bool crashed = cargo->started.size || cargo->panic || (error && !cargo->target_fails);
    kp_str name = cargo->started.size
                      ? cargo->started
                      : kp_str_of(cargo->names_targets ? cargo->target : "cargo bench");
    cargo->tests_left = 0;
    return crashed ? keep_failure(cargo, name, error ? error : "it gave no result") : KP_OK;
}

/* "benches/blur.rs (target/release/deps/blur-276a925838e80e43)" is "blur". */
static kp_status start_target(cargo_reader *cargo, kp_str line)
{
    KP_TRY(end_target(cargo, NULL));
    kp_str name = line, unused;
    while (kp_take_until(&unused, &line, "deps/") || kp_take_until(&unused, &line, "deps\\"))
        name = line;
    kp_take_until(&name, &line, "-");
    cargo->target = kp_reader_copy(&cargo->in, name);
    cargo->names_targets = true;
    cargo->target_fails = false;
    return KP_OK;
}

static void start_block(cargo_reader *cargo, kp_str line)
{
    kp_figure count;
    if (!kp_take_figure(&count, &line) || !kp_take(&line, "test"))
        return;
    cargo->tests_left = count.value;
    if (!cargo->names_targets)
        cargo->target = kp_sprintf(cargo->in.arena, "program %zu", ++cargo->blocks);
}

static void read_progress(cargo_reader *cargo, kp_str line)
{
    kp_str name;
    if (kp_take_until(&name, &line, ": Warming up for "))
        cargo->started = name;
    else if (kp_holds(line, ": Complete (Analysis Disabled)"))
        cargo->started = (kp_str){0};
}

static kp_status read_line(cargo_reader *cargo)
{
    kp_str line = cargo->in.line, rest = line, name;
    if (kp_starts(line, "test result:")) {
        cargo->tests_left = 0;
    } else if (kp_take(&rest, "test ") && kp_take_until(&name, &rest, " ...")) {
        cargo->started = name;
        return read_outcome(cargo, kp_trim(rest));
    } else if (kp_holds(line, "panicked at") && kp_starts(line, "thread ")) {
        read_panic(cargo, line);
    } else if (kp_take(&line, "Benchmarking ")) {
        read_progress(cargo, line);
    } else if (kp_starts(line, "Running ") && kp_holds(line, "deps")) {
        return start_target(cargo, line);
    } else if (kp_take(&line, "running ")) {
        start_block(cargo, line);
    } else if (kp_take(&line, "---- ") && kp_drop_end(&line, " stdout ----")) {
        cargo->blamed = line;
    } else if (kp_starts(line, "error: bench failed") ||
               kp_starts(line, "error: could not compile")) {
        return end_target(cargo, kp_reader_copy(&cargo->in, line));
    } else if (kp_take(&line, "thrpt:") && kp_take(&line, "[")) {
        read_throughput(cargo, line);
    } else if (!kp_is(cargo->previous, "change:") && take_estimates(&name, &line)) {
        return read_estimates(cargo, name, line);
    } else if (cargo->started.size) {
        return read_outcome(cargo, cargo->in.line);
    }
    return KP_OK;
}

static kp_status read_cargo(kp_results *out, kp_arena *arena, const kp_source *source,
                            kp_error *err)
{
    cargo_reader cargo = {.in = kp_reader_of(out, arena, source, err)};
    while (kp_reader_next(&cargo.in)) {
        KP_TRY(read_line(&cargo));
        cargo.previous = cargo.in.line.size ? cargo.in.line : cargo.previous;
    }
    if (!cargo.panic && (cargo.started.size || cargo.tests_left > 0))
        return kp_refuse(&cargo.in, "the file is cut short before the result of %.200s",
                         cargo.started.size ? kp_reader_copy(&cargo.in, cargo.started)
                                            : "every test that it announced");
    KP_TRY(end_target(&cargo, NULL));
    kp_reader_keep_groups_apart(&cargo.in);
    for (size_t i = 0; i < out->benchmarks.count; i++) {
        kp_result *result = &out->benchmarks.items[i];
        const char *panic = kp_map_get(&cargo.panics, result->id.name);
        if (panic && result->status == KP_RESULT_FAILED)
            result->reason = panic;
        if (!cargo.names_targets)
            result->group = NULL;
    }
    return KP_OK;
}

static bool detect_libtest(const kp_source *source)
{
    return kp_any_line(source, is_libtest_mark);
}

static bool detect_criterion(const kp_source *source)
{
    return kp_any_line(source, is_criterion_mark);
}

const kp_format kp_cargo_format = {"cargo-bench", detect_libtest, .read = read_cargo};
const kp_format kp_criterion_format = {"criterion", detect_criterion, .read = read_cargo};
