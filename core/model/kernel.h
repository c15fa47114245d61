/* What the compiler made of a GPU kernel, for one architecture. */
#pragma once

#include "core/base/json_write.h"
#include "core/model/instructions.h"

/* A number that is unknown is -1. */
typedef struct {
    const char *name;   /* Demangled. */
    const char *symbol; /* Mangled, without what depends on the build's folder. A namesake with
                           other code has a space and its number after it. */
    const char *arch;   /* Such as "sm_90". */
    const char *hash;   /* Of its code. */
    int64_t registers, shared_bytes, stack_bytes, code_bytes;
    int64_t spill_bytes; /* Stored by spills, as ptxas counts. 0 if it surely has none. */
    int64_t barriers;    /* Named barriers of a block; __syncthreads() uses the first. */
    int64_t block_size;  /* Threads, where the binary or a benchmark tells. */
    const kp_instructions *instructions; /* NULL unless it was disassembled. */
    const char *file;                    /* Where this process has read it from; may be NULL. */
} kp_kernel;

typedef KP_LIST(kp_kernel) kp_kernels;

/* A side is NULL where the kernel was added or removed. */
typedef struct {
    const kp_kernel *base, *head;
} kp_kernel_change;

typedef KP_LIST(kp_kernel_change) kp_kernel_changes;

/* Equal for two kernels with the same architecture, symbol and code. */
const char *kp_kernel_identity(kp_arena *arena, const kp_kernel *kernel);
/* A name without its return type, parameters and anonymous namespaces. */
const char *kp_kernel_short_name(kp_arena *arena, const char *name);
/* Whether they differ in their code, their symbol, or a figure that both have. */
bool kp_kernel_has_changed(kp_kernel_change change);

/* Those that differ, the likeliest to matter first. A kernel is matched even if its parameters or
 * its name have changed, and namesakes are matched in their order. It borrows from both lists. */
kp_kernel_changes kp_kernels_compare(kp_arena *arena, const kp_kernels *base,
                                     const kp_kernels *head);
/* The theoretical share of an SM's warps, from 0 to 1; NaN if the block size or the architecture is
 * unknown. An unknown number of barriers sets no limit. */
double kp_kernel_occupancy(const kp_kernel *kernel);
/* "registers 32 → 72, occupancy 100% → 38%, now spills" */
const char *kp_kernel_change_text(kp_arena *arena, kp_kernel_change change);

/* What in the change is known to make kernels slow, as in "it now has 11 FP64 instructions
 * (blur.cu:52)". NULL if there is nothing of the kind. */
const char *kp_kernel_change_cause(kp_arena *arena, kp_kernel_change change);

/* What a suite's `fail_on` can name; ends with NULL. */
extern const char *const kp_forbiddable_names[];
typedef enum { KP_NOT_GAINED, KP_GAINED, KP_GAIN_UNKNOWN } kp_gain;
/* Whether the head's kernel has one of those, and the base's has none or does not exist. */
kp_gain kp_kernel_gain(kp_kernel_change change, const char *forbidden);

void kp_kernel_write(kp_writer *writer, const char *key, const kp_kernel *kernel);
KP_CHECKED kp_status kp_kernel_read(kp_kernel *out, kp_arena *arena, const kp_json *object,
                                    kp_error *err);
