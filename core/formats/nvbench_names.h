/* The names of NVBench's states, which its JSON and its CSV share. */
#pragma once

#include "core/model/result.h"

/* The instrument of a state that has a time only for launches back to back, with warm caches. */
#define KP_GPU_BATCH_TIME "gpu_batch_time"
/* The reason of a state that was not skipped, and has no time. */
#define KP_NVBENCH_NO_TIME "NVBench kept no time for it, as when the GPU throttles in every sample"

/* Gives each state from index `first` on, all of one run, a name of its own that does not depend on
 * which of the machine's GPUs the run got. */
void kp_nvbench_name_states(kp_results *results, kp_arena *arena, size_t first);
