/* The cpu_simulation instrument: a suite's command under Callgrind, in one fresh process for each
 * benchmark, so that no count depends on which others there are. */
#include "core/formats/callgrind.h"
#include "runner/instruments/callgrind.h"

#include "core/base/file.h"
#include "runner/instruments/collector.h"
#include "runner/tools/protocol.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT_LIMIT_BYTES = 256 << 20, LOG_LIMIT_BYTES = 16 << 20, VERSION_TIMEOUT_MS = 60000 };

/* The shell finds valgrind by the benchmark's own PATH. */
static const char *const valgrind[] = {
    "/bin/sh", "-c", "exec valgrind \"$@\"", "sh", "--command-line-only=yes", "--tool=callgrind",
    "--quiet", "--vgdb=no", "--sigill-diagnostics=yes", "--trace-children=yes",
    /* The cache model of docs/cpu-simulation.md. Left alone, it would be this machine's. */
    "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64",
    "--separate-callers=32", "--separate-recs=1"};

/* What valgrind's log says when it is at fault. The first that is found counts. */
static const struct {
    const char *sign, *meaning;
    bool fails; /* Even if the command ends well, as a script may when a program of its dies. */
} symptoms[] = {
    {"Unrecognised instruction",
     "valgrind cannot run one of its instructions; it has no AVX-512, so build without that and "
     "without -march=native",
     true},
    {"debuginfo reader",
     "valgrind cannot read its debug information, as with DWARF 5 from clang; build with -gdwarf-4",
     true},
    {"Process terminating with default action of signal", "a program crashed under valgrind", true},
    {"unhandled dwarf2",
     "valgrind does not know its debug information, DWARF 5 from clang; build with -gdwarf-4",
     false},
    {"the 'impossible' happened", "valgrind itself failed", true},
};

static kp_status describe(kp_properties *environment, kp_arena *arena, const tool_target *target,
                          kp_error *err)
{
    child *process;
    child_spec spec = tool_child_spec(target);
    spec.command = "valgrind --command-line-only=yes --version";
    KP_TRY(child_start(&process, arena, &spec, err));
    kp_status status = child_wait(process, VERSION_TIMEOUT_MS, err);
    if (child_is_to_blame(status))
        return kp_fail(err, KP_FAILED,
                       "cpu_simulation needs valgrind; install it where the benchmarks run "
                       "(\"valgrind --version\" %s)",
                       kp_strdup(arena, err->message));
    KP_TRY(status);
    char *version = kp_printable(arena, (kp_str){process->tail, process->tail_bytes}, true);
    version[strcspn(version, "\n")] = '\0';
    kp_properties_set(environment, arena, "cpu.simulator", version);
    return KP_OK;
}

/* An option that names one file for each process. In it, a percent sign is special. */
static const char *file_option(kp_arena *arena, const char *option, const char *folder,
                               const char *name)
{
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "%s=", option);
    for (; *folder; folder++)
        kp_buf_append(&text, *folder == '%' ? kp_str_of("%%") : (kp_str){folder, 1});
    kp_buf_printf(&text, "/%s.%%p", name);
    return kp_buf_text(&text);
}

static const char *const *wrapper_for(kp_arena *arena, const tool *driver, const char *folder)
{
    kp_strings words = {0};
    for (size_t i = 0; i < KP_COUNT(valgrind); i++)
        *KP_PUSH(arena, &words) = valgrind[i];
    for (const char *const *mark = driver->callgrind_marks; mark && *mark; mark++)
        *KP_PUSH(arena, &words) = *mark;
    /* A forked process inherits its parent's counts, unless those were just written. */
    if (!driver->callgrind_marks)
        *KP_PUSH(arena, &words) =
            driver->speaks_protocol ? "--instr-atstart=no" : "--dump-before=fork";
    *KP_PUSH(arena, &words) = file_option(arena, "--callgrind-out-file", folder, "counts");
    *KP_PUSH(arena, &words) = file_option(arena, "--log-file", folder, "log");
    *KP_PUSH(arena, &words) = NULL;
    return words.items;
}

static kp_status run_process(kp_arena *arena, const tool_target *target, kp_error *err)
{
    child *process;
    child_spec spec = tool_child_spec(target);
    return tool_run_child(&process, arena, target, &spec, err);
}

/* Which of Callgrind's files count. */
typedef struct {
    double iterations;
    size_t later_marks; /* Those of other benchmarks that followed the wanted one's last. */
} counted_loop;

static kp_status run_tool(counted_loop *out, const kp_result *wanted, kp_arena *arena,
                          const tool *driver, const tool_target *target, kp_error *err)
{
    kp_results given = {0};
    tool_selection all = {.policy = &(kp_policy){0}};
    KP_TRY(driver->run(&given, arena, &(tool_request){target, &all, wanted, 1}, err));
    for (size_t i = 0; i < given.benchmarks.count; i++) {
        const kp_result *result = &given.benchmarks.items[i];
        if (!kp_equal(result->id.name, wanted->id.name) || result->status != KP_RESULT_OK)
            continue;
        if (driver->callgrind_marks)
            *out =
                (counted_loop){fmax(1, (double)result->figures.batch) * driver->batches_in_a_mark,
                               given.benchmarks.count - 1 - i};
        return KP_OK;
    }
    return kp_fail(err, KP_FAILED, "it gave no result");
}

static kp_status run_benchmark(kp_result *result, kp_arena *arena, const tool_target *target,
                               kp_error *err)
{
    harness_process harness;
    KP_TRY(protocol_open(&harness, arena, target, err));
    KP_TRY(protocol_setup(&harness, result, true, err));
    KP_TRY(protocol_visit(&harness, result, SAMPLES_PER_VISIT, err));
    KP_TRY(protocol_finish(&harness, result, err));
    result->figures.samples.count = 0;
    return protocol_close(&harness, err);
}

static kp_strings files_in(kp_arena *arena, const char *folder, const char *pattern)
{
    kp_strings paths = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (kp_glob_match(pattern, entry->d_name))
            *KP_PUSH(arena, &paths) = kp_sprintf(arena, "%s/%s", folder, entry->d_name);
    if (listing)
        closedir(listing);
    return paths;
}

/* Fails the result for what valgrind has logged, or adds that to why it has failed. */
static void diagnose(kp_result *result, kp_arena *arena, const char *folder)
{
    bool failed = result->status == KP_RESULT_FAILED;
    kp_strings logs = files_in(arena, folder, "log.*");
    size_t first = KP_COUNT(symptoms);
    for (size_t i = 0; i < logs.count; i++) {
        kp_arena scratch = {0};
        kp_str log;
        kp_error unread;
        if (kp_file_read(&log, &scratch, logs.items[i], LOG_LIMIT_BYTES, &unread) == KP_OK)
            for (size_t j = 0; j < first; j++)
                if ((failed || symptoms[j].fails) && strstr(log.data, symptoms[j].sign))
                    first = j;
        kp_arena_free(&scratch);
    }
    if (first < KP_COUNT(symptoms))
        kp_result_end(result, KP_RESULT_FAILED,
                      kp_sprintf(arena, "%s%s%s", symptoms[first].meaning, failed ? ": " : "",
                                 failed ? result->reason : ""));
}

static int by_number(const void *first, const void *second)
{
    return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

/* A harness has each sample written to a numbered file. The one at its exit has the rest. */
static kp_status read_counts(kp_result *result, kp_arena *arena, const tool *driver,
                             const char *folder, counted_loop loop, kp_error *err)
{
    bool shows_loop = driver->speaks_protocol || driver->callgrind_marks;
    kp_strings paths = files_in(arena, folder, shows_loop ? "counts.*.*" : "counts.*");
    if (driver->callgrind_marks) {
        if (paths.count <= loop.later_marks)
            return kp_fail(err, KP_FAILED, "its loop was not found, as in a stripped program");
        qsort(paths.items, paths.count, sizeof *paths.items, by_number);
        paths = (kp_strings){paths.items + paths.count - 1 - loop.later_marks, 1, 1};
    }
    if (driver->speaks_protocol && paths.count != SAMPLES_PER_VISIT)
        return kp_fail(err, KP_FAILED, "there are %zu for %d iterations", paths.count,
                       SAMPLES_PER_VISIT);
    kp_callgrind sum = {0};
    size_t left_bytes = OUTPUT_LIMIT_BYTES;
    for (size_t i = 0; i < paths.count; i++) {
        kp_str text;
        kp_status status = kp_file_read(&text, arena, paths.items[i], left_bytes, err);
        if (status == KP_TOO_LARGE)
            return kp_fail(err, status, "they take over %d MiB", OUTPUT_LIMIT_BYTES >> 20);
        KP_TRY(status);
        if (text.size == 0)
            return kp_fail(err, KP_FAILED, "a program was killed, or outlived the command");
        left_bytes -= text.size;
        KP_TRY(kp_callgrind_add(&sum, arena, text, err));
    }
    if (sum.counts[KP_INSTRUCTIONS] == 0)
        return kp_fail(err, KP_FAILED, "no instruction was counted");
    kp_callgrind_fill(result, arena, &sum, loop.iterations);
    return KP_OK;
}

kp_status callgrind_run(kp_result *result, kp_arena *arena, const tool *driver,
                        const tool_target *target, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_fresh_folder(&folder, arena, target, "callgrind", err));
    tool_target wrapped = *target;
    wrapped.wrapper = wrapper_for(arena, driver, tool_path(arena, target, folder));
    counted_loop loop = {.iterations = driver->speaks_protocol ? SAMPLES_PER_VISIT : 1};
    kp_status status = driver->times_process ? run_process(arena, &wrapped, err)
                       : driver->speaks_protocol
                           ? run_benchmark(result, arena, &wrapped, err)
                           : run_tool(&loop, result, arena, driver, &wrapped, err);
    if (child_is_to_blame(status) && strstr(err->message, "valgrind: not found"))
        kp_result_end(result, KP_RESULT_FAILED, "install valgrind, to have it profiled");
    else if (child_is_to_blame(status))
        kp_result_end(result, KP_RESULT_FAILED,
                      kp_sprintf(arena, "under valgrind, %s", err->message));
    else
        KP_TRY(status);
    diagnose(result, arena, folder);
    if (result->status == KP_RESULT_OK &&
        read_counts(result, arena, driver, folder, loop, err) != KP_OK)
        kp_result_end(result, KP_RESULT_FAILED,
                      kp_sprintf(arena, "Callgrind's counts cannot be used: %s", err->message));
    return KP_OK;
}

static const char *const tools[] = {"kernelpace", "process", NULL};
const collector callgrind_collector = {tools, callgrind_run, describe};
