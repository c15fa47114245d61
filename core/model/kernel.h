/* What the compiler made of a GPU kernel, for one architecture. */
#pragma once

#include "core/base/json_read.h"
#include "core/base/json_write.h"

/* A number that is unknown is -1. */
typedef struct {
    const char *name;   /* Demangled. */
    const char *symbol; /* Mangled, without what depends on the build's folder. With `arch`, its
                           identity. */
    const char *arch;   /* Such as "sm_90". */
    const char *hash;   /* Of its code. */
    int64_t registers, shared_bytes, stack_bytes, code_bytes;
    int64_t spill_bytes; /* Stored by spills, as ptxas counts. 0 if it surely has none. */
    int64_t barriers;    /* Named barriers of a block; __syncthreads() uses the first. */
    int64_t block_size;  /* Threads, where the binary or a benchmark tells. */
} kp_kernel;

typedef KP_LIST(kp_kernel) kp_kernels;

/* A side is NULL where the kernel was added or removed. */
typedef struct {
    const kp_kernel *base, *head;
} kp_kernel_change;

typedef KP_LIST(kp_kernel_change) kp_kernel_changes;

/* Those that differ, the likeliest to matter first. It borrows from both lists. */
kp_kernel_changes kp_kernels_compare(kp_arena *arena, const kp_kernels *base,
                                     const kp_kernels *head);
/* The theoretical share of an SM's warps, from 0 to 1; NaN if the block size or the architecture is
 * unknown. An unknown number of barriers sets no limit. */
double kp_kernel_occupancy(const kp_kernel *kernel);
/* "registers 32 → 72, occupancy 100% → 38%, now spills" */
const char *kp_kernel_change_text(kp_arena *arena, kp_kernel_change change);

void kp_kernel_write(kp_writer *writer, const char *key, const kp_kernel *kernel);
KP_CHECKED kp_status kp_kernel_read(kp_kernel *out, const kp_json *object, kp_error *err);
