/* The peak_memory instrument for harness programs and whole commands, in a fresh process for each
 * benchmark. python_memory.c has it for Python suites. */
#include "core/base/file.h"
#include "core/stats/summary.h"
#include "runner/instruments/collector.h"
#include "runner/trace/tracer.h"
#include "runner/trace/untimed.h"

#include <math.h>

/* The kernel's count of resident pages lags on each core, so it does not quite repeat. */
enum { RUNS_ON_THE_HOST = 3, HOST_RESOLUTION_BYTES = 1 << 20, LARGEST_FIGURE_BYTES = 32 };

extern const kp_embedded_file peak_files[];

static kp_status wrap(const char **out_path, tool_target *target, kp_arena *arena, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_fresh_folder(&folder, arena, target, "peak", err));
    const char *program = kp_sprintf(arena, "%s/peak", folder);
    KP_TRY(kp_file_write(program, kp_embedded_find(peak_files, "peak"), 0755, err));
    *out_path = kp_sprintf(arena, "%s/bytes", folder);
    const char **words = KP_NEW(arena, const char *, 3);
    words[0] = tool_path(arena, target, program);
    words[1] = tool_path(arena, target, *out_path);
    target->wrapper = words;
    return KP_OK;
}

/* Sets the result's value and device, or ends it. */
static kp_status run_once(kp_result *result, kp_arena *arena, const tool *driver,
                          tool_target target, kp_error *err)
{
    const char *path, *traces = NULL;
    untimed_part part = {.benchmark = result};
    target.purpose = FOR_WATCHING;
    KP_TRY(wrap(&path, &target, arena, err));
    if (target.may_use_gpu)
        KP_TRY(tracer_attach(&traces, &target, arena, err));
    KP_TRY(untimed_run(&part, 1, arena, driver, &target, err));
    if (part.failure) {
        kp_result_end(result, part.was_skipped ? KP_RESULT_SKIPPED : KP_RESULT_FAILED,
                      part.failure);
        return KP_OK;
    }
    kp_gpu_trace trace = {0};
    kp_status traced = traces ? tracer_read(&trace, arena, traces, err) : KP_NOT_FOUND;
    kp_str text;
    if (traced != KP_OK && traced != KP_NOT_FOUND)
        kp_result_end(
            result, KP_RESULT_FAILED,
            kp_sprintf(arena, "the GPU's allocations cannot be traced: %s", err->message));
    else if (trace.allocations.count)
        result->figures.value = kp_gpu_trace_peak_bytes(&trace, part.whole);
    else if (kp_file_read(&text, arena, path, LARGEST_FIGURE_BYTES, err) != KP_OK ||
             !kp_parse_number(&result->figures.value, text.data) || result->figures.value <= 0)
        kp_result_end(result, KP_RESULT_FAILED, "its peak of memory could not be read");
    if (result->status == KP_RESULT_OK)
        result->device = trace.allocations.count ? "gpu" : "cpu";
    return KP_OK;
}

static kp_status collect(kp_result *result, kp_arena *arena, const tool *driver,
                         const tool_target *target, kp_error *err)
{
    double peaks[RUNS_ON_THE_HOST], low = INFINITY, high = 0;
    for (size_t i = 0; i < RUNS_ON_THE_HOST; i++) {
        KP_TRY(run_once(result, arena, driver, *target, err));
        if (result->status != KP_RESULT_OK || kp_equal(result->device, "gpu"))
            return KP_OK;
        peaks[i] = result->figures.value;
        low = fmin(low, peaks[i]);
        high = fmax(high, peaks[i]);
    }
    result->figures.value = kp_median(peaks, RUNS_ON_THE_HOST);
    result->figures.low = low;
    result->figures.high = high;
    result->figures.resolution = HOST_RESOLUTION_BYTES;
    return KP_OK;
}

/* The last three never come here, but an error lists them. */
static const char *const tools[] = {"kernelpace", "process", "pytest-benchmark",
                                    "python",     "asv",     NULL};
const collector peak_memory_collector = {tools, .collect = collect};
