/* The one GPU that a runner uses, as NVML sees it. NVML is loaded at run time, so the executable
 * starts with no driver. We only ever read: clocks, power and modes are the operator's. */
#pragma once

#include "core/model/properties.h"

typedef struct gpu gpu;

/* `choice` is nvidia-smi's index or a UUID, which may be shortened. Without one, it is the first
 * of $CUDA_VISIBLE_DEVICES as CUDA reads that, else GPU 0, and `*out` is NULL if there is no GPU.
 * It closes with `arena`. */
KP_CHECKED kp_status gpu_open(gpu **out, kp_arena *arena, const char *choice, kp_error *err);

const char *gpu_uuid(const gpu *device);
unsigned gpu_index(const gpu *device);
/* The device nodes that CUDA needs for this GPU and no other. */
KP_CHECKED kp_status gpu_nodes(kp_strings *out, const gpu *device, kp_arena *arena, kp_error *err);
/* Whether /dev/nvidia-uvm exists. The first CUDA program after a boot makes it, if it may. */
bool gpu_has_memory_node(void);
/* The folders in which the driver's libraries may lie: $LD_LIBRARY_PATH's, and NVML's own. */
kp_strings gpu_driver_folders(const gpu *device, kp_arena *arena);
/* Adds what NVML knows of the card, its driver and its settings. */
void gpu_describe(const gpu *device, kp_properties *environment, kp_arena *arena);

/* A field that the GPU does not report is 0. */
typedef struct {
    unsigned sm_clock_mhz, memory_clock_mhz, temperature_c;
    unsigned reasons;     /* NVML's bits for what sets the clocks now. */
    const char *throttle; /* Why the clocks are being held down, or NULL. */
} gpu_state;

gpu_state gpu_read_state(const gpu *device);

enum { GPU_POWER_CAP = 0x4, GPU_THROTTLE_COUNTERS = 5 };
/* The gravest of the reasons that hold the clocks down, in words; NULL if none does. */
const char *gpu_throttle_cause(unsigned reasons);

/* How long each reason has held the clocks down. Unlike the state, it outlasts the load. */
typedef struct {
    uint64_t ns[GPU_THROTTLE_COUNTERS];
    unsigned counted_reasons; /* Those that this GPU has a total for. */
} gpu_throttle_totals;

gpu_throttle_totals gpu_read_throttle_totals(const gpu *device);
uint64_t gpu_throttled_ns(const gpu_throttle_totals *before, const gpu_throttle_totals *after,
                          unsigned reasons);
/* The reasons whose totals have grown. */
unsigned gpu_throttled_by(const gpu_throttle_totals *before, const gpu_throttle_totals *after);

/* The share of about the last second in which any kernel ran. A desktop alone takes a little. */
enum { GPU_SHARED_FROM_PERCENT = 10 };
unsigned gpu_busy_percent(const gpu *device);
/* Persistence mode is known to be off. */
bool gpu_unloads_when_idle(const gpu *device);
