/* What a benchmark had the GPU do in an untimed run: its kernels and copies, summed by name. */
#pragma once

#include "core/base/json_read.h"

enum { KP_MOST_GPU_OPERATIONS = 64, KP_LONGEST_KERNEL_BYTES = 2048 };
/* The sum of those that did not fit the list. */
#define KP_OTHER_KERNELS "(other kernels)"

typedef enum { KP_GPU_KERNEL, KP_GPU_COPY, KP_GPU_MEMSET } kp_gpu_kind;
extern const char *const kp_gpu_kind_names[];

typedef struct {
    const char *name; /* A kernel's, or words such as "copy to the host". */
    kp_gpu_kind kind;
    double count, time_ns, bytes; /* Sums. */
    /* Of a kernel's longest launch; else NULL and 0. */
    const char *grid, *block; /* As in "128×1×1". */
    int64_t block_size, shared_bytes, dynamic_shared_bytes;
} kp_gpu_operation;

typedef struct {
    bool was_traced;
    /* The sums are of a whole process, whose tool chose how often to iterate. Else they are of one
     * iteration. */
    bool is_of_process;
    KP_LIST(kp_gpu_operation) operations; /* Copies, and then kernels, the longest first. */
} kp_gpu_activity;

/* NULL if absent. */
const kp_gpu_operation *kp_gpu_activity_find(const kp_gpu_activity *activity, const char *name);

/* Its figures, as members of an open object. */
void kp_gpu_operation_write(kp_writer *writer, const kp_gpu_operation *operation);
void kp_gpu_activity_write(kp_writer *writer, const char *key, const kp_gpu_activity *activity);
/* Strings are borrowed. */
KP_CHECKED kp_status kp_gpu_activity_read(kp_gpu_activity *out, kp_arena *arena,
                                          const kp_json *object, kp_error *err);
