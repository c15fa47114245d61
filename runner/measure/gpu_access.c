#include "runner/measure/gpu_access.h"

#include "core/base/file.h"
#include "runner/probe/libraries.h"

#include <string.h>

#define TRIAL_REFUSAL "no GPU: "
enum { TRIAL_TIMEOUT_MS = 120000 };

extern const kp_embedded_file cuda_trial_files[];

/* `*out` is NULL unless the trial says why there is no GPU. One that cannot start, as in an image
 * with an older C library, shows nothing. */
static kp_status run_trial(const char **out, kp_arena *scratch, const tool_target *target,
                           kp_error *err)
{
    const char *folder;
    KP_TRY(tool_output_folder(&folder, scratch, target, err));
    const char *path = kp_sprintf(scratch, "%s/cuda-trial", folder);
    if (kp_file_write(path, kp_embedded_find(cuda_trial_files, "cuda-trial"), 0755, err) != KP_OK)
        return KP_UNAVAILABLE;
    child_spec spec = tool_child_spec(target);
    spec.command = child_quote(scratch, tool_path(scratch, target, path));
    child *process;
    KP_TRY(child_start(&process, scratch, &spec, err));
    kp_status status = child_wait(process, TRIAL_TIMEOUT_MS, err);
    if (!child_is_to_blame(status))
        return status;
    const char *refusal = strstr(err->message, TRIAL_REFUSAL);
    *out = refusal ? kp_strdup(scratch, refusal + strlen(TRIAL_REFUSAL)) : NULL;
    return KP_OK;
}

bool gpu_access_ran_on(const kp_results *results, const char *device)
{
    return results->benchmarks.count && kp_equal(results->benchmarks.items[0].device, device);
}

static kp_status find_obstacle(const char **out, scheduler *s, kp_arena *scratch,
                               const tool *driver, const tool_target *target,
                               const kp_results *results, const char *trace_dir, kp_error *err)
{
    *out = kp_properties_get(&results->environment, "cuda.unusable");
    bool says_it_has_the_gpu = driver->speaks_protocol && gpu_access_ran_on(results, "gpu");
    if (*out || says_it_has_the_gpu || !libraries_sought(trace_dir, "libcuda.so"))
        return KP_OK;
    if (!s->cuda_reaches_gpu)
        KP_TRY(run_trial(out, scratch, target, err));
    s->cuda_reaches_gpu = !*out;
    /* Its command may lead it to another libcuda than the trial's, such as the toolkit's stub. */
    bool cuda_program_took_the_cpu = driver->speaks_protocol && gpu_access_ran_on(results, "cpu") &&
                                     kp_properties_get(&results->environment, "compiler.nvcc");
    if (!*out && cuda_program_took_the_cpu)
        *out = "its program found no device or no driver, and took the CPU";
    return KP_OK;
}

kp_status gpu_access_check(scheduler *s, kp_arena *scratch, const tool *driver,
                           const tool_target *target, const kp_results *results,
                           const char *trace_dir, kp_error *err)
{
    const char *obstacle = NULL;
    if (s->gpu && target->suite->device != KP_DEVICE_CPU)
        KP_TRY(find_obstacle(&obstacle, s, scratch, driver, target, results, trace_dir, err));
    if (!obstacle)
        return KP_OK;
    return kp_fail(
        err, KP_FAILED,
        "this machine has a GPU, but the suite %s cannot use it: %s. `kernelpace doctor` "
        "checks the machine; if the suite is meant for the CPU, give it `device: cpu`",
        target->suite->name, obstacle);
}
