/* The kernels in what nvcc built: an executable, shared library, object, static archive, fatbin or
 * cubin. The bytes may be anyone's. Nothing that comes out points into them. */
#pragma once

#include "core/model/kernel.h"

typedef struct {
    kp_kernels kernels; /* By name, then architecture. No two have the same symbol and arch. */
    size_t uncompiled;  /* Pieces of PTX or LTO code, which have no registers yet. */
    size_t unfamiliar;  /* Pieces in a form that we cannot read, whose kernels are missing. */
} kp_binary;

/* Having no kernels is KP_OK. KP_INVALID for another kind of file, or a damaged one; KP_TOO_LARGE
 * for one that would take unreasonable memory or time. */
KP_CHECKED kp_status kp_binary_read(kp_binary *out, kp_arena *arena, kp_str binary, kp_error *err);
/* The same, for the kernels alone. */
KP_CHECKED kp_status kp_kernels_read(kp_kernels *out, kp_arena *arena, kp_str binary,
                                     kp_error *err);
