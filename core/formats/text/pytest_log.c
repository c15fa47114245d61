#include "core/formats/text/pytest_log.h"

#include "core/base/map.h"
#include "core/model/note.h"

#include <string.h>

enum { MOST_VERSIONS = 64 };

/* "{'GPU 0': 'NVIDIA A100', 'GPU 1': ...}". The first is the one that PyTorch uses. */
static void read_gpu(kp_reader *in, kp_str line)
{
    kp_str name;
    if (kp_take_until(&name, &line, ": '") && kp_take_until(&name, &line, "'"))
        kp_reader_describe(in, "gpu.name", name);
}

/* "torch-2.2.1", "kornia-0.7.3-dev" */
static void read_version(kp_reader *in, kp_str item)
{
    for (size_t at = 1; at + 1 < item.size && at < 100 && item.data[at] != ' '; at++) {
        if (item.data[at] == '-' && item.data[at + 1] >= '0' && item.data[at + 1] <= '9') {
            /* The project under test changes its version between any two runs. */
            const char *prefix = kp_starts(item, "kornia-") ? "build" : "lib";
            kp_reader_describe(in, kp_sprintf(in->arena, "%s.%.*s", prefix, (int)at, item.data),
                               (kp_str){item.data + at + 1, item.size - at - 1});
            return;
        }
    }
}

/* pytest's own header, and what kornia's conftest.py adds to it. */
static void read_header(kp_pytest_log *log, kp_reader *in)
{
    static const struct {
        const char *label, *key;
    } facts[] = {
        {"- Model name:", "cpu.model"},     {"- Architecture:", "cpu.architecture"},
        {"- CPU(s):", "cpu.cores"},         {"- cuda:", "cuda.runtime"},
        {"- nvidia-driver:", "gpu.driver"}, {"gcc info:", "compiler.gcc"},
    };
    kp_str line = in->line, part;
    log->in_versions = kp_starts(line, "- ") ? log->in_versions : kp_holds(line, " deps:");
    for (size_t i = 0; i < KP_COUNT(facts); i++) {
        if (kp_take(&line, facts[i].label)) {
            kp_reader_describe(in, facts[i].key, kp_is(kp_trim(line), "None") ? (kp_str){0} : line);
            return;
        }
    }
    if (kp_take(&line, "gpu info:"))
        read_gpu(in, line);
    else if (kp_take(&line, "platform ") && kp_take_until(&part, &line, "-- Python ") &&
             kp_take_until(&part, &line, ","))
        kp_reader_describe(in, "lib.python", part);
    else if (kp_take(&line, "benchmark: ") && kp_take_until(&part, &line, "(defaults"))
        kp_reader_describe(in, "lib.pytest-benchmark", part);
    else if (log->in_versions && in->out->environment.count < MOST_VERSIONS && kp_take(&line, "- "))
        read_version(in, line);
}

static kp_status add_outcome(kp_pytest_log *log, kp_reader *in, kp_str id, kp_result_status status,
                             kp_str reason)
{
    if (log->outcomes.count == KP_MOST_ROWS)
        return kp_refuse(in, "more than %d tests failed or were skipped", KP_MOST_ROWS);
    *KP_PUSH(in->arena, &log->outcomes) = (kp_pytest_outcome){
        kp_reader_copy(in, kp_trim(id)), status, kp_reader_copy(in, kp_trim(reason))};
    log->names_failure |= status == KP_RESULT_FAILED;
    log->in_traceback = false;
    return KP_OK;
}

/* "FAILED test_a.py::test_blur[a - b] - ValueError: no" */
static kp_status read_summary(kp_pytest_log *log, kp_reader *in, kp_str line)
{
    kp_str id = line, rest = line, before;
    if (kp_take_until(&before, &rest, " - ")) {
        id = before;
        bool inside_brackets = kp_holds(id, "[") && id.data[id.size - 1] != ']';
        if (inside_brackets && kp_take_until(&before, &rest, "] - "))
            id = (kp_str){line.data, (size_t)(rest.data - line.data) - strlen(" - ")};
        else if (inside_brackets)
            id = line;
    }
    return add_outcome(log, in, id, KP_RESULT_FAILED, id.size < line.size ? rest : (kp_str){0});
}

/* "____ TestBlur.test_small[3] ____", which -rN leaves as the only place that names it. */
static kp_status read_traceback_title(kp_pytest_log *log, kp_reader *in, kp_str title)
{
    kp_str before, rest = title;
    if (kp_starts(title, "ERROR at ") && kp_take_until(&before, &rest, " of "))
        title = rest;
    if (!kp_take(&title, "ERROR collecting "))
        for (rest = title; kp_take_until(&before, &rest, ".") && !kp_holds(before, "[");)
            title = rest;
    KP_TRY(add_outcome(log, in, title, KP_RESULT_FAILED, (kp_str){0}));
    log->in_traceback = true;
    return KP_OK;
}

/* "=== FAILURES ===", or "=== 2 failed, 7 passed in 2.48s ===" */
static kp_status read_rule(kp_pytest_log *log, kp_reader *in, kp_str title)
{
    kp_figure count;
    log->in_failures = kp_is(title, "FAILURES") || kp_is(title, "ERRORS");
    log->in_traceback = false;
    if (kp_take_figure(&count, &title) && !log->names_failure &&
        (kp_holds(title, " failed") || kp_holds(title, " error")))
        return kp_refuse(in, "tests failed, and the file does not say which; run pytest with -rfE");
    return KP_OK;
}

kp_status kp_pytest_log_line(kp_pytest_log *log, kp_reader *in)
{
    kp_str line = in->line, rest = line, id, reason = {0};
    if (kp_starts(line, "=") || (kp_holds(line, " passed") && kp_holds(line, " in ")))
        return read_rule(log, in, kp_strip(line, "= "));
    if (log->in_failures && kp_starts(line, "_") && !kp_starts(line, "_ _") &&
        kp_drop_end(&rest, "_") && kp_holds(line, "_ ") && kp_holds(line, " _"))
        return read_traceback_title(log, in, kp_trim(kp_strip(line, "_")));
    if (log->in_traceback && kp_take(&line, "E ")) {
        log->outcomes.items[log->outcomes.count - 1].reason = kp_reader_copy(in, kp_trim(line));
        log->in_traceback = false;
    }
    if (log->in_failures)
        return KP_OK;
    if (kp_take(&rest, "FAILED ") || kp_take(&rest, "ERROR ")) {
        kp_str words = rest;
        return kp_holds(kp_take_word(&words), ".py") ? read_summary(log, in, rest) : KP_OK;
    }
    if (kp_holds(line, ".py::") && kp_take_until(&id, &rest, " FAILED"))
        return add_outcome(log, in, id, KP_RESULT_FAILED, reason);
    if (kp_holds(line, ".py::") && kp_take_until(&id, &rest, " SKIPPED")) {
        if (kp_take(&rest, "("))
            kp_take_until(&reason, &rest, ")");
        return add_outcome(log, in, id, KP_RESULT_SKIPPED, reason);
    }
    read_header(log, in);
    return KP_OK;
}

/* The test's own name, without its file and class. */
static const char *own_name(const char *id)
{
    size_t end = strcspn(id, "[");
    while (end && id[end - 1] != ':')
        end--;
    return id + end;
}

/* The same for all of --benchmark-name=long, normal and short. */
static const char *shortest_name(const char *id)
{
    const char *own = own_name(id), *bare = kp_after(own, "test_");
    return bare ? bare : own;
}

/* Keeps the worst outcome of each key, and among those the last that has a reason. */
static void remember(kp_map *map, kp_arena *arena, const char *key, kp_pytest_outcome *outcome)
{
    const kp_pytest_outcome *known = kp_map_get(map, key);
    if (!known || outcome->status > known->status ||
        (outcome->status == known->status && *outcome->reason))
        kp_map_put(map, arena, key, outcome);
}

kp_status kp_pytest_log_apply(const kp_pytest_log *log, kp_reader *in)
{
    kp_result *rows = in->out->benchmarks.items;
    size_t count = in->out->benchmarks.count;
    bool long_names = count && own_name(rows[0].id.name) != rows[0].id.name;
    kp_map by_id = {0}, by_name = {0}, present = {0};
    for (size_t i = 0; i < log->outcomes.count; i++) {
        kp_pytest_outcome *outcome = &log->outcomes.items[i];
        if (long_names && own_name(outcome->id) != outcome->id)
            remember(&by_id, in->arena, outcome->id, outcome);
        remember(&by_name, in->arena, shortest_name(outcome->id), outcome);
    }
    bool by_ids = by_id.count > 0;
    const kp_map *outcomes = by_ids ? &by_id : &by_name;
    for (size_t i = 0; i < count; i++) {
        const char *key = by_ids ? rows[i].id.name : shortest_name(rows[i].id.name);
        const kp_pytest_outcome *outcome = kp_map_get(outcomes, key);
        const char *source = kp_properties_get(&rows[i].params, KP_NOTE);
        if (source && !kp_equal(source, "NOW"))
            continue; /* A saved run's row. */
        kp_map_put(&present, in->arena, key, in);
        if (outcome && outcome->status == KP_RESULT_FAILED)
            kp_result_end(&rows[i], outcome->status, outcome->reason);
    }
    for (size_t i = 0; i < log->outcomes.count; i++) {
        const kp_pytest_outcome *outcome = &log->outcomes.items[i];
        const char *key = by_ids ? outcome->id : shortest_name(outcome->id);
        if (kp_map_get(outcomes, key) == outcome && !kp_map_get(&present, key))
            KP_TRY(kp_reader_keep_ended(in, kp_result_named(by_ids ? key : own_name(outcome->id)),
                                        outcome->status, outcome->reason));
    }
    return KP_OK;
}
