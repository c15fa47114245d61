/* A program on Catch2. It can be asked for test cases, but not for the benchmarks in them. Our test
 * spec follows any of the command's own, which it can only narrow. */
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/formats/format.h"
#include "runner/tools/command_line.h"

#include <string.h>

static const char *const short_run[] = {
    "--reporter=xml",          "--order=decl",
    "--benchmark-samples=10",  "--benchmark-warmup-time=2",
    "--benchmark-no-analysis",
};
/* Catch2 refuses a flag that is given twice, and stopping at a failure would hide later cases. */
static const char *const replaced_options[] = {
    "-r", "--reporter", "-o", "--out", "--order", "--benchmark-samples", "--benchmark-warmup-time",
    "-x", "--abortx",   NULL};
static const char *const replaced_switches[] = {"--benchmark-no-analysis", "-a", "--abort", NULL};

/* Leaves out the flags that we replace, and adds ours to `flags`. */
static command_line open_line(kp_strings *flags, kp_arena *arena, const tool_target *target)
{
    command_line line = command_line_open(arena, target->suite->run);
    kp_strings words = line.words;
    size_t program = command_line_program(&line);
    bool has_seed = false;
    line.words = (kp_strings){0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        size_t size = strcspn(word, "=:");
        const char *flag = i > program ? kp_str_copy(arena, (kp_str){word, size}) : "";
        has_seed |= kp_equal(flag, "--rng-seed");
        if (kp_word_index(flag, replaced_options) >= 0)
            i += !word[size];
        else if (kp_word_index(flag, replaced_switches) < 0)
            *KP_PUSH(arena, &line.words) = word;
    }
    for (size_t i = 0; i < KP_COUNT(short_run); i++)
        *KP_PUSH(arena, flags) = short_run[i];
    if (!has_seed) /* Or GENERATE(random(...)) would give each process other data. */
        *KP_PUSH(arena, flags) = "--rng-seed=1";
    return line;
}

static const char *spec_of_wanted(kp_arena *arena, const tool_request *request)
{
    kp_buf spec = {.arena = arena};
    kp_map seen = {0};
    for (size_t i = 0; i < request->wanted_count; i++) {
        const char *test_case = request->wanted[i].group ? request->wanted[i].group : "*";
        if (kp_map_get(&seen, test_case))
            continue;
        kp_map_put(&seen, arena, test_case, &seen);
        kp_buf_puts(&spec, spec.size ? ",\"" : "\"");
        if (kp_after(test_case, "exclude:")) /* No escape keeps that from being obeyed. */
            kp_buf_putc(&spec, '*');
        for (const char *c = test_case; *c; c++)
            kp_buf_printf(&spec, "%s%c", strchr("\\,\"", *c) ? "\\" : "", *c);
        kp_buf_putc(&spec, '"');
    }
    return kp_buf_text(&spec);
}

/* Catch2 also exits with an error when a check failed, or when it had nothing to run. */
static bool explains_exit(const char *xml, const kp_results *given)
{
    bool ran_to_its_end = (strstr(xml, "</Catch2TestRun>") || strstr(xml, "</Catch>")) &&
                          !strstr(xml, "<FatalErrorCondition");
    bool was_idle = !given->benchmarks.count && (!strstr(xml, "<TestCase") || strstr(xml, "<Skip"));
    return ran_to_its_end && (was_idle || tool_names_a_failure(given));
}

/* Runs the test cases that fit `spec`, and adds their results. */
static kp_status run_cases(kp_results *out, kp_arena *arena, const tool_target *target,
                           const char *spec, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/results.xml", folder);
    kp_strings flags = {0};
    command_line line = open_line(&flags, arena, target);
    *KP_PUSH(arena, &flags) = "--out";
    *KP_PUSH(arena, &flags) = tool_path(arena, target, path);
    *KP_PUSH(arena, &flags) = spec;
    kp_status status = command_line_run(arena, target, line, flags, NULL, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;

    kp_error unread, *cause = status == KP_OK ? err : &unread;
    kp_read_options options = {.format = "catch2", .writer_died = status != KP_OK};
    kp_results given;
    kp_str xml;
    kp_status read = kp_file_read(&xml, arena, path, KP_RESULT_FILE_LIMIT_BYTES, cause);
    if (read == KP_OK)
        read = kp_results_parse(&given, arena, xml, options, cause);
    if (read != KP_OK)
        return status == KP_OK ? tool_blame_output(target, read, COMMAND_LINE_NO_RESULTS, err)
                               : status;
    kp_properties_merge(&out->environment, arena, &given.environment);
    for (size_t i = 0; i < given.benchmarks.count; i++)
        *KP_PUSH(arena, &out->benchmarks) = given.benchmarks.items[i];
    return status == KP_FAILED && explains_exit(xml.data, &given) ? KP_OK : status;
}

/* A case that fails early never names its later benchmarks. */
static void fail_unreached(kp_results *given, kp_arena *arena, const tool_request *request)
{
    kp_map reasons = {0}, names = {0};
    for (size_t i = 0; i < given->benchmarks.count; i++) {
        const kp_result *result = &given->benchmarks.items[i];
        kp_map_put(&names, arena, result->id.name, &names);
        if (result->status == KP_RESULT_FAILED)
            kp_map_put(&reasons, arena, result->group, (void *)result->reason);
    }
    for (size_t i = 0; i < request->wanted_count; i++) {
        const kp_result *wanted = &request->wanted[i];
        const char *reason = wanted->group ? kp_map_get(&reasons, wanted->group) : NULL;
        if (!reason || kp_map_get(&names, wanted->id.name))
            continue;
        kp_result *unreached = KP_PUSH(arena, &given->benchmarks);
        *unreached = kp_result_named(wanted->id.name);
        kp_result_end(unreached, KP_RESULT_FAILED, reason);
    }
}

/* No one spec gives the hidden [!benchmark] cases beside those that the command runs by itself. */
static kp_status survey(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    KP_TRY(run_cases(out, arena, target, "[!benchmark]", err));
    KP_TRY(run_cases(out, arena, target, "~[!benchmark]", err));
    if (out->benchmarks.count)
        return KP_OK;
    kp_error_set(err, "ran no BENCHMARK. If their cases are hidden by a tag other than "
                      "[!benchmark], add that tag to the command");
    tool_name_command(target, err);
    return KP_FAILED;
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    if (!request->wanted_count)
        return survey(out, arena, request->target, err);
    kp_status status = run_cases(out, arena, request->target, spec_of_wanted(arena, request), err);
    fail_unreached(out, arena, request);
    return status;
}

static const char *const marks[] = {"--toggle-collect=*BenchmarkFunction::model<*>::call(*",
                                    "--zero-before=Catch::RunContext::benchmarkStarting(*",
                                    "--dump-before=Catch::RunContext::benchmarkEnded(*", NULL};

const tool tool_catch2 = {"catch2", run, .reports_as_it_goes = true, .callgrind_marks = marks,
                          .batches_in_a_mark = 10 /* --benchmark-samples */};
