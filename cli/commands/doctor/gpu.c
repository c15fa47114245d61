/* The GPU, its driver, and whether a build's CUDA reaches them. */
#include "cli/commands/doctor/checks.h"
#include "runner/job/locks.h"

#include <stdlib.h>

/* The last line shows that the kernel ran, and not only that nothing failed. */
static const char cuda_trial[] =
    "d=$(mktemp -d) && trap 'rm -rf \"$d\"' EXIT && cd \"$d\" && cat >trial.cu <<'END' &&\n"
    "#include <cstdio>\n"
    "__device__ int mark;\n"
    "__global__ void set_mark() { mark = 1; }\n"
    "int main() {\n"
    "    int seen = 0;\n"
    "    set_mark<<<1, 1>>>();\n"
    "    cudaError_t error = cudaGetLastError();\n"
    "    if (!error) error = cudaMemcpyFromSymbol(&seen, mark, sizeof seen);\n"
    "    if (error) std::printf(\"error: %s\\n\", cudaGetErrorString(error));\n"
    "    return seen != 1;\n"
    "}\n"
    "END\n"
    "PATH=$PATH:/usr/local/cuda/bin ${CUDACXX:-nvcc} -arch=native trial.cu -o trial && ./trial";

static void check_settings(checkup *self, const gpu *device, const kp_properties *facts)
{
    const char *smi = kp_sprintf(self->arena, "sudo nvidia-smi -i %u", gpu_index(device));
    const char *mode = kp_properties_get(facts, "gpu.compute_mode");
    const char *share = kp_sprintf(self->arena, "%s -c DEFAULT", smi);
    if (kp_equal(mode, "prohibited"))
        found(self, FINDING_PROBLEM, share, "its compute mode admits no process");
    else if (mode && !kp_equal(mode, "default"))
        found(self, FINDING_WARNING, share,
              "its compute mode is %s, so base and head must alternate, which finds less", mode);
    if (gpu_unloads_when_idle(device))
        found(self, FINDING_WARNING,
              kp_sprintf(self->arena, "start nvidia-persistenced, or: %s -pm 1", smi),
              "persistence mode is off, so each process waits for the driver to start");
    if (!self->chosen.no_sandbox && !gpu_has_memory_node())
        found(self, FINDING_WARNING, "sudo nvidia-modprobe -u -c 0, at every boot",
              "there is no /dev/nvidia-uvm, and CUDA cannot make it from inside the sandbox");
}

static void check_state(checkup *self, const gpu *device)
{
    unsigned busy_percent = gpu_busy_percent(device);
    if (self->has_device && busy_percent >= GPU_SHARED_FROM_PERCENT)
        found(self, FINDING_WARNING,
              "stop what nvidia-smi lists on it, or choose another with --gpu",
              "another process keeps it %u%% busy", busy_percent);
    gpu_state state = gpu_read_state(device);
    if (state.throttle)
        found(self, FINDING_WARNING,
              kp_sprintf(self->arena,
                         "see to its cooling and power, or lock a clock that it can hold: "
                         "sudo nvidia-smi -i %u -lgc MHZ",
                         gpu_index(device)),
              "its clock is held down by %s, at %u MHz", state.throttle, state.sm_clock_mhz);
}

/* Our trials must not disturb a job, nor may a job pass for someone else's load. */
static void take_device(checkup *self)
{
    kp_error err;
    kp_status status = lock_device_if_free(self->arena, self->runner.gpu, &err);
    self->has_device = status == KP_OK;
    if (status == KP_CONFLICT)
        found(self, FINDING_WARNING, "run this again when no job is measuring",
              "a job is measuring, so load, CUDA and noise were not checked");
    else if (status != KP_OK)
        found(self, FINDING_PROBLEM, "set KERNELPACE_LOCK_DIR to a folder that all runners share",
              "%s", err.message);
}

static const char *fact(const kp_properties *facts, const char *key)
{
    return kp_properties_get(facts, key) ? kp_properties_get(facts, key) : "unknown";
}

void check_gpu(checkup *self)
{
    gpu *device;
    kp_error err;
    kp_status status = gpu_open(&device, self->arena, self->chosen.gpu, &err);
    if (status != KP_OK) {
        found(self, FINDING_PROBLEM,
              status == KP_INVALID ? "give --gpu an index or a UUID from nvidia-smi -L"
                                   : "reboot if the driver was updated; else install it again, "
                                     "until nvidia-smi works",
              "%s", err.message);
        return;
    }
    self->runner.gpu = device;
    take_device(self);
    if (!device) {
        found(self, FINDING_WARNING,
              getenv("CUDA_VISIBLE_DEVICES")
                  ? "unset CUDA_VISIBLE_DEVICES, or give --gpu"
                  : "install NVIDIA's driver, until nvidia-smi works; give a container --gpus",
              "there is no GPU, so only CPU code is measured, and a suite with device: gpu fails");
        return;
    }
    kp_properties facts = {0};
    gpu_describe(device, &facts, self->arena);
    found_ok(self, "%s (%s), driver %s, for CUDA %s", fact(&facts, "gpu.name"), gpu_uuid(device),
             fact(&facts, "gpu.driver"), fact(&facts, "cuda.driver"));
    check_settings(self, device, &facts);
    check_state(self, device);
}

void check_cuda(checkup *self)
{
    if (!self->runner.gpu || !self->has_nvcc || !self->has_device)
        return;
    const char *printed;
    kp_error err;
    if (checkup_run(&printed, self, cuda_trial, &err) == KP_OK)
        found_ok(self, "nvcc built a kernel, and it ran on the GPU%s",
                 self->runner.sandbox ? " from the sandbox" : "");
    else
        found(self, FINDING_PROBLEM,
              "use a CUDA toolkit that knows this GPU and is no newer than the driver's CUDA, or "
              "update the driver; if it works with --no-sandbox, --mount what the sandbox lacks",
              "building and running a trial kernel %s", err.message);
}
