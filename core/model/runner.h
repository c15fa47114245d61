/* What a runner says of itself. What it does not know is NULL or 0. */
#pragma once

#include "core/base/json_read.h"

typedef struct {
    int64_t sm_clock_mhz, memory_clock_mhz, temperature_c;
    const char *throttle; /* Why the clocks are being held down. */
} kp_health;

typedef struct {
    const char *name, *testbed;
    kp_strings labels;
    const char *gpu, *gpu_uuid, *driver, *cpu;
    kp_health health;
} kp_runner;

/* A runner has labels, and a project may require some. KP_INVALID unless there are at most 32, each
 * spelled like a project's name. */
KP_CHECKED kp_status kp_labels_check(const kp_strings *labels, kp_error *err);
/* Leaves `labels` alone if the field is absent. */
void kp_labels_read(kp_strings *labels, kp_arena *arena, kp_fields *fields, const char *key);
/* Adds those of "a,b". */
void kp_labels_split(kp_strings *labels, kp_arena *arena, const char *text);

/* These write and read members of an object that the caller has opened. */
void kp_health_write(kp_writer *writer, const kp_health *health);
kp_health kp_health_read(kp_fields *fields);
void kp_runner_write(kp_writer *writer, const kp_runner *runner);
kp_runner kp_runner_read(kp_arena *arena, kp_fields *fields);
