/* A GPU's clocks, and what holds them down. */
#include "runner/probe/nvml.h"

enum { SOFTWARE_HEAT = 0x20, HARDWARE_HEAT = 0x40, POWER_BRAKE = 0x80, HARDWARE_SLOWDOWN = 0x8 };

typedef struct {
    unsigned field, scope;
    long long timestamp, latency_us;
    int value_type, code;
    unsigned long long value;
} nvml_field_value;

/* Older drivers have only the first two. */
static const struct {
    unsigned field, reason;
} counters[GPU_THROTTLE_COUNTERS] = {{74, GPU_POWER_CAP},
                                     {75, SOFTWARE_HEAT},
                                     {269, SOFTWARE_HEAT},
                                     {270, HARDWARE_HEAT},
                                     {271, POWER_BRAKE}};

const char *gpu_throttle_cause(unsigned reasons)
{
    /* The other bits say that it is idle, or that the operator has set the clocks. */
    static const struct {
        unsigned reasons;
        const char *cause;
    } causes[] = {{SOFTWARE_HEAT | HARDWARE_HEAT, "heat"},
                  {POWER_BRAKE, "the power brake"},
                  {HARDWARE_SLOWDOWN, "a hardware slowdown"},
                  {GPU_POWER_CAP, "the power cap"}};
    for (size_t i = 0; i < KP_COUNT(causes); i++)
        if (reasons & causes[i].reasons)
            return causes[i].cause;
    return NULL;
}

gpu_state gpu_read_state(const gpu *device)
{
    unsigned long long reasons = 0;
    if (!nvml_read(device, "nvmlDeviceGetCurrentClocksEventReasons", &reasons))
        nvml_read(device, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons);
    return (gpu_state){nvml_read_kind(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM),
                       nvml_read_kind(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEMORY),
                       nvml_read_kind(device, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU),
                       (unsigned)reasons, gpu_throttle_cause((unsigned)reasons)};
}

gpu_throttle_totals gpu_read_throttle_totals(const gpu *device)
{
    gpu_throttle_totals totals = {0};
    nvml_field_value values[GPU_THROTTLE_COUNTERS] = {0};
    for (size_t i = 0; i < GPU_THROTTLE_COUNTERS; i++)
        values[i].field = counters[i].field;
    if (NVML(device, "nvmlDeviceGetFieldValues", (void *, int, nvml_field_value *), device->handle,
             GPU_THROTTLE_COUNTERS, values) != 0)
        return totals;
    for (size_t i = 0; i < GPU_THROTTLE_COUNTERS; i++) {
        if (values[i].code == 0) {
            totals.ns[i] = values[i].value;
            totals.counted_reasons |= counters[i].reason;
        }
    }
    return totals;
}

uint64_t gpu_throttled_ns(const gpu_throttle_totals *before, const gpu_throttle_totals *after,
                          unsigned reasons)
{
    uint64_t sum_ns = 0;
    reasons &= before->counted_reasons & after->counted_reasons;
    for (size_t i = 0; i < GPU_THROTTLE_COUNTERS; i++)
        if (counters[i].reason & reasons && after->ns[i] > before->ns[i])
            sum_ns += after->ns[i] - before->ns[i];
    return sum_ns;
}

unsigned gpu_throttled_by(const gpu_throttle_totals *before, const gpu_throttle_totals *after)
{
    unsigned reasons = 0;
    for (size_t i = 0; i < GPU_THROTTLE_COUNTERS; i++)
        if (gpu_throttled_ns(before, after, counters[i].reason))
            reasons |= counters[i].reason;
    return reasons;
}
