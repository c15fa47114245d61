/* A program on Google Benchmark. Of two flags of one name it takes the later, which is ours. */
#include "core/base/file.h"
#include "core/formats/format.h"
#include "runner/tools/command_line.h"

#include <string.h>

static const char *const short_run[] = {
    /* Releases before 1.8 refuse a unit here, and later ones only ask for it. */
    "--benchmark_min_time=0.002",
    "--benchmark_repetitions=3",
    "--benchmark_report_aggregates_only=false",
    "--benchmark_out_format=json",
};

/* The reader calls a second registration of one name "NAME #2". */
static const char *end_of_own_name(const char *name)
{
    const char *mark = strrchr(name, '#');
    int64_t rank;
    bool is_ranked = mark && mark > name && mark[-1] == ' ' && kp_parse_int(&rank, mark + 1);
    return is_ranked ? mark - 1 : name + strlen(name);
}

/* An extended regular expression, in which ] and } must not be escaped. */
static const char *filter_flag(kp_arena *arena, const tool_request *request)
{
    kp_buf flag = {.arena = arena};
    kp_buf_puts(&flag, "--benchmark_filter=^(");
    for (size_t i = 0; i < request->wanted_count; i++) {
        const char *name = request->wanted[i].id.name, *end = end_of_own_name(name);
        for (const char *c = name; c < end; c++)
            kp_buf_printf(&flag, "%s%c", strchr(".[\\()*+?{|^$", *c) ? "\\" : "", *c);
        if (*end)
            kp_buf_printf(&flag, "(%s)?", end);
        kp_buf_puts(&flag, i + 1 < request->wanted_count ? "|" : ")$");
    }
    return kp_buf_text(&flag);
}

/* The file is flushed after each benchmark, so a crash leaves it open just after a row. */
static kp_status read_results(kp_results *out, kp_arena *arena, const char *path, bool crashed,
                              kp_error *err)
{
    kp_str text;
    KP_TRY(kp_file_read(&text, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err));
    if (text.size == 0)
        return KP_NOT_FOUND;
    if (crashed && kp_ends_with(text.data, "\n    }"))
        text = kp_str_of(kp_sprintf(arena, "%s]}", text.data));
    return kp_results_parse(out, arena, text, (kp_read_options){.format = "google-benchmark"}, err);
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    const tool_target *target = request->target;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/results.json", folder);
    kp_strings flags = {0};
    for (size_t i = 0; i < KP_COUNT(short_run); i++)
        *KP_PUSH(arena, &flags) = short_run[i];
    *KP_PUSH(arena, &flags) =
        kp_sprintf(arena, "--benchmark_out=%s", tool_path(arena, target, path));
    if (request->wanted_count)
        *KP_PUSH(arena, &flags) = filter_flag(arena, request);

    command_line line = command_line_open(arena, target->suite->run);
    kp_status status = command_line_run(arena, target, line, flags, NULL, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    kp_error unread;
    kp_status read =
        read_results(out, arena, path, status != KP_OK, status == KP_OK ? err : &unread);
    if (read != KP_OK)
        *out = (kp_results){0};
    bool none_matched = read == KP_NOT_FOUND && request->wanted_count;
    if (status == KP_OK && read != KP_OK && !none_matched)
        return tool_blame_output(target, read, COMMAND_LINE_NO_RESULTS, err);
    return status;
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    const char *folder, *flag = "--benchmark_list_tests=true";
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *path = kp_sprintf(arena, "%s/list", folder);
    KP_TRY(command_line_run(arena, target, command_line_open(arena, target->suite->run),
                            (kp_strings){&flag, 1, 1}, path, err));
    kp_str text;
    if (kp_file_read(&text, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err) != KP_OK)
        return KP_NOT_FOUND;
    /* A line that the program prints itself is listed too, and then never gives a result. */
    char *rest = kp_printable(arena, text, true);
    for (const char *name; (name = strsep(&rest, "\n"));)
        if (*name)
            *KP_PUSH(arena, &out->benchmarks) = kp_result_named(name);
    return KP_OK;
}

static const char *const marks[] = {"--zero-before=benchmark::State::StartKeepRunning()",
                                    "--dump-before=benchmark::State::FinishKeepRunning()", NULL};

const tool tool_google_benchmark = {
    "google-benchmark",    run, .list = list, .reports_as_it_goes = true, .callgrind_marks = marks,
    .batches_in_a_mark = 1};
