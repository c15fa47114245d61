/* The kernels in what nvcc built: an executable, shared library, object, static archive, fatbin or
 * cubin. The bytes may be anyone's. Nothing that comes out points into them. */
#pragma once

#include "core/base/map.h"
#include "core/model/kernel.h"

typedef struct {
    kp_kernels kernels; /* By name, then architecture. No two have the same symbol and arch. */
    size_t uncompiled;  /* Pieces of PTX or LTO code, which have no registers yet. */
    size_t unfamiliar;  /* Pieces in a form that we cannot read, whose kernels are missing. */
} kp_binary;

/* Having no kernels is KP_OK. KP_INVALID for another kind of file, or a damaged one; KP_TOO_LARGE
 * for one that would take unreasonable memory or time. */
KP_CHECKED kp_status kp_binary_read(kp_binary *out, kp_arena *arena, kp_str binary, kp_error *err);

/* Where a kernel's code is, in the terms of nvdisasm. */
typedef struct {
    kp_str cubin;       /* Unpacked. Kernels of one cubin share it. Empty if it was not found. */
    const char *symbol; /* As that spells it. */
    size_t symbol_index;
} kp_kernel_code;

/* Sets `out[i]` for each of the binary's `kernels[i]`. It fails as kp_binary_read does. */
KP_CHECKED kp_status kp_binary_extract(kp_kernel_code *out, kp_arena *arena, kp_str binary,
                                       const kp_kernel *const *kernels, size_t count,
                                       kp_error *err);

/* Whether a file that starts with these bytes is of a kind that can hold kernels. */
enum { KP_BINARY_MARK_BYTES = 48 };
bool kp_is_binary(kp_str start);
