/* An asv suite, which our kernelpace_asv.py runs in asv's place. The command is a Python, and
 * perhaps the path of asv.conf.json. */
#include "runner/tools/command_line.h"
#include "runner/tools/python_harness.h"

#include <string.h>

static void load_runner(tool_target *target, kp_arena *arena)
{
    command_line line = command_line_open(arena, target->command);
    const char *last = line.words.count > 1 ? line.words.items[line.words.count - 1] : "";
    bool names_config = strstr(last, ".json");
    line.words.count -= names_config;
    *KP_PUSH(arena, &line.words) = PYTHON_HARNESS_FOLDER "/kernelpace_asv.py";
    if (names_config)
        *KP_PUSH(arena, &line.words) = last;
    target->command = command_line_close(arena, &line);
}

static const python_loader loader = {
    &tool_asv, load_runner,
    "results. For asv, `run` is the Python to use, and perhaps the path of asv.conf.json"};

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    return python_harness_run(out, arena, &loader, request, false, err);
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    return python_harness_run(out, arena, &loader, &(tool_request){.target = target}, true, err);
}

static kp_status adapt_to_protocol(tool_target *target, kp_arena *arena, const kp_results *wanted,
                                   kp_error *err)
{
    return python_harness_adapt(target, arena, &loader, wanted, err);
}

/* `asv run` would build environments of its own, and measure other commits in them. */
static kp_status prepare(tool_target *target, kp_arena *arena, kp_error *err)
{
    kp_strings words = command_line_open(arena, target->suite->run).words;
    for (size_t i = 0; i < words.count; i++)
        if (kp_equal(words.items[i], "asv") || kp_ends_with(words.items[i], "bin/asv"))
            return kp_fail(err, KP_INVALID,
                           "`run` must not start asv itself. It is the Python to use, and perhaps "
                           "the path of asv.conf.json, as in `python3 asv.conf.json`");
    return python_harness_prepare(target, arena, err);
}

const tool tool_asv = {"asv",
                       run,
                       .prepare = prepare,
                       .list = list,
                       .adapt_to_protocol = adapt_to_protocol,
                       .reports_as_it_goes = true,
                       .is_on_python_harness = true};
