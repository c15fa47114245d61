/* A stand-in for libnvidia-ml.so.1, with two GPUs. Like an older driver, it has only the old name
 * of the throttle query, and like a consumer card it does not know its ECC mode.
 *
 *   STANDIN_NVML_INIT       the code that nvmlInit gives
 *   STANDIN_NVML_THROTTLE   the throttle bits
 *   STANDIN_NVML_THROTTLED_READS   those bits last for only this many queries
 *   STANDIN_NVML_BUSY       the GPU's use, in percent
 *   STANDIN_NVML_PERSISTENT   0 turns persistence mode off
 *   STANDIN_NVML_COMPUTE_MODE   its number; without it, the query is not supported
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SUCCESS, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, GPUS = 2 };

typedef struct {
    unsigned index;
    const char *uuid, *name;
} device;

static const device devices[GPUS] = {{0, "GPU-00000000-stand-in", "Stand-in GPU"},
                                     {1, "GPU-11111111-stand-in", "Second stand-in GPU"}};

static unsigned long setting(const char *name, unsigned long fallback)
{
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 0) : fallback;
}

static int give(unsigned *out, unsigned long value)
{
    *out = (unsigned)value;
    return SUCCESS;
}

static int give_text(char *out, unsigned size, const char *text)
{
    snprintf(out, size, "%s", text);
    return SUCCESS;
}

int nvmlInit_v2(void)
{
    return (int)setting("STANDIN_NVML_INIT", SUCCESS);
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int code)
{
    return code == 18 ? "Driver/library version mismatch" : "Not Found";
}

int nvmlSystemGetDriverVersion(char *out, unsigned size)
{
    return give_text(out, size, "580.1.2");
}

int nvmlSystemGetCudaDriverVersion_v2(unsigned *out)
{
    return give(out, 13000);
}

int nvmlDeviceGetCount_v2(unsigned *out)
{
    return give(out, GPUS);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const device **out)
{
    if (index >= GPUS)
        return INVALID_ARGUMENT;
    *out = &devices[index];
    return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const device **out)
{
    for (unsigned i = 0; i < GPUS; i++)
        if (strcmp(uuid, devices[i].uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, out);
    return NOT_FOUND;
}

int nvmlDeviceGetIndex(const device *gpu, unsigned *out)
{
    return give(out, gpu->index);
}

/* As on some real hosts, the nodes are not in the order of the indices. */
int nvmlDeviceGetMinorNumber(const device *gpu, unsigned *out)
{
    return give(out, 7 - gpu->index);
}

int nvmlDeviceGetUUID(const device *gpu, char *out, unsigned size)
{
    return give_text(out, size, gpu->uuid);
}

int nvmlDeviceGetName(const device *gpu, char *out, unsigned size)
{
    return give_text(out, size, gpu->name);
}

int nvmlDeviceGetCudaComputeCapability(const device *gpu, int *major, int *minor)
{
    (void)gpu;
    *major = 9;
    *minor = 0;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(const device *gpu, unsigned long long out[3])
{
    out[0] = (80ULL + gpu->index) << 30;
    return SUCCESS;
}

int nvmlDeviceGetPowerManagementLimit(const device *gpu, unsigned *out)
{
    return give(out, 700000 + 1000 * gpu->index);
}

int nvmlDeviceGetClockInfo(const device *gpu, int clock, unsigned *out)
{
    return give(out, (clock == 1 ? 1755 : 2600) + gpu->index);
}

int nvmlDeviceGetMaxClockInfo(const device *gpu, int clock, unsigned *out)
{
    return give(out, (clock == 1 ? 1980 : 2619) + gpu->index);
}

int nvmlDeviceGetEccMode(const device *gpu, const unsigned *current, const unsigned *pending)
{
    (void)gpu, (void)current, (void)pending;
    return NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(const device *gpu, unsigned out[2])
{
    (void)gpu;
    return give(out, setting("STANDIN_NVML_BUSY", 0));
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const device *gpu, unsigned long long *out)
{
    static unsigned long reads;
    (void)gpu;
    *out = reads++ < setting("STANDIN_NVML_THROTTLED_READS", ~0UL)
               ? setting("STANDIN_NVML_THROTTLE", 0x1)
               : 0;
    return SUCCESS;
}

int nvmlDeviceGetPersistenceMode(const device *gpu, unsigned *out)
{
    (void)gpu;
    return give(out, setting("STANDIN_NVML_PERSISTENT", 1));
}

int nvmlDeviceGetComputeMode(const device *gpu, unsigned *out)
{
    (void)gpu;
    give(out, setting("STANDIN_NVML_COMPUTE_MODE", 0));
    return getenv("STANDIN_NVML_COMPUTE_MODE") ? SUCCESS : NOT_SUPPORTED;
}
