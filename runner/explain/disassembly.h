/* The instructions of kernels that changed, by the toolkit's nvdisasm. */
#pragma once

#include "core/model/measurement.h"
#include "runner/sandbox/child.h"

/* Where a shell finds it. */
#define NVDISASM_PATH "PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/local/cuda/bin"
#define NVDISASM_ADVICE "install cuda-nvdisasm, of the CUDA Toolkit or from conda-forge"

/* Where it runs for one side. */
typedef struct {
    const char *folder; /* One that it may write to. */
    const kp_properties *env;
    sandbox *box;            /* May be NULL. */
    const observer *watcher; /* May be NULL. */
} disassembler;

/* Gives each its diff, and replaces its kernels by copies with their `instructions`. It goes in
 * their order, and on an error those before it keep theirs. Kernels with no `file` are passed over.
 */
KP_CHECKED kp_status disassembly_compare(kp_changed_kernel *const *changed, size_t count,
                                         kp_arena *arena, const disassembler sides[KP_SIDES],
                                         kp_error *err);
