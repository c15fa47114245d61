/* A stand-in for libnvidia-ml.so.1. Like an older driver, it has only the old name of the throttle
 * query, and like a consumer card it does not know its ECC mode.
 *
 *   STANDIN_NVML_INIT           the code that nvmlInit gives
 *   STANDIN_NVML_THROTTLE       throttle bits that are always set
 *   STANDIN_NVML_BUSY           the GPU's use, in percent
 *   STANDIN_NVML_PERSISTENT     0 turns persistence mode off
 *   STANDIN_NVML_COMPUTE_MODE   its number; without it, the query is not supported
 *   STANDIN_NVML_NO_TOTALS      1 takes away the running totals of throttling
 *   STANDIN_GPU_LOAD            a file to which programs add the line "BITS MHZ" for each
 *                               millisecond of work. The bits show only in the running totals, as
 *                               they end with the work. The clock stays as the last line left it.
 */
#include <stdio.h>
#include <string.h>

#include <nvml.h>

#include "cards.h"

enum { BOOST_MHZ = 1755, NS_PER_LINE = 1000000 };

static struct {
    unsigned field;
    unsigned long long reason, total_ns;
} totals[] = {
    {NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP, nvmlClocksEventReasonSwPowerCap, 5000},
    {NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, nvmlClocksEventReasonSwThermalSlowdown, 70},
    {NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, nvmlClocksThrottleReasonHwThermalSlowdown,
     0},
    {NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN,
     nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0}};
enum { TOTAL_COUNT = sizeof totals / sizeof *totals };
static unsigned sm_clock_mhz = BOOST_MHZ;

static void read_new_load(void)
{
    static long offset;
    const char *path = getenv("STANDIN_GPU_LOAD");
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return;
    fseek(file, offset, SEEK_SET);
    for (char line[64], *rest; fgets(line, sizeof line, file); offset = ftell(file)) {
        unsigned long long reasons = strtoull(line, &rest, 0);
        sm_clock_mhz = (unsigned)strtoul(rest, NULL, 10);
        for (int i = 0; i < TOTAL_COUNT; i++)
            totals[i].total_ns += reasons & totals[i].reason ? NS_PER_LINE : 0;
    }
    fclose(file);
}

static nvmlReturn_t give(unsigned *out, unsigned long value)
{
    *out = (unsigned)value;
    return NVML_SUCCESS;
}

static nvmlReturn_t give_text(char *out, unsigned size, const char *text)
{
    int length = snprintf(out, size, "%s", text);
    return (unsigned)length < size ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return (nvmlReturn_t)setting("STANDIN_NVML_INIT", NVML_SUCCESS);
}

nvmlReturn_t nvmlShutdown(void)
{
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_ERROR_LIB_RM_VERSION_MISMATCH ? "Driver/library version mismatch"
                                                        : "Not Found";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    return give_text(version, length, "580.1.2");
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *cudaDriverVersion)
{
    *cudaDriverVersion = 13000;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *deviceCount)
{
    return give(deviceCount, CARD_COUNT);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    if (index >= CARD_COUNT)
        return NVML_ERROR_INVALID_ARGUMENT;
    *device = (nvmlDevice_t)&cards[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    for (unsigned i = 0; i < CARD_COUNT; i++)
        if (strcmp(uuid, cards[i].uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index)
{
    return give(index, device->index);
}

/* As on some real hosts, the nodes are not in the order of the indices. */
nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *minorNumber)
{
    return give(minorNumber, 7 - device->index);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    return give_text(uuid, length, device->uuid);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    return give_text(name, length, device->name);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    *pci = (nvmlPciInfo_t){.bus = 0x3b + device->index};
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT,
             NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(pci));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    (void)device;
    *major = 9;
    *minor = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    *memory = (nvmlMemory_t){.total = (80ULL + device->index) << 30};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned *limit)
{
    return give(limit, 700000 + 1000 * device->index);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock)
{
    read_new_load();
    return give(clock, (type == NVML_CLOCK_SM ? sm_clock_mhz : 2600) + device->index);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock)
{
    return give(clock, (type == NVML_CLOCK_SM ? 1980 : 2619) + device->index);
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is NVML's */
nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *current,
                                  nvmlEnableState_t *pending)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)device, (void)current, (void)pending;
    return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    (void)device;
    utilization->memory = 0;
    return give(&utilization->gpu, setting("STANDIN_NVML_BUSY", 0));
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons)
{
    (void)device;
    *clocksThrottleReasons = setting("STANDIN_NVML_THROTTLE", nvmlClocksEventReasonGpuIdle);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount,
                                      nvmlFieldValue_t *values)
{
    static unsigned long long undefined;
    (void)device;
    read_new_load();
    for (nvmlFieldValue_t *value = values; value < values + valuesCount; value++) {
        value->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
        value->value.ullVal = ++undefined;
        for (int i = 0; i < TOTAL_COUNT && !setting("STANDIN_NVML_NO_TOTALS", 0); i++) {
            if (totals[i].field != value->fieldId)
                continue;
            value->nvmlReturn = NVML_SUCCESS;
            value->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
            value->value.ullVal = totals[i].total_ns;
        }
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t *mode)
{
    (void)device;
    *mode = setting("STANDIN_NVML_PERSISTENT", 1) ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t *mode)
{
    (void)device;
    *mode = (nvmlComputeMode_t)setting("STANDIN_NVML_COMPUTE_MODE", NVML_COMPUTEMODE_DEFAULT);
    return getenv("STANDIN_NVML_COMPUTE_MODE") ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}
