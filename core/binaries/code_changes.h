/* Which functions differ between two builds of a program or a shared library. A run that enters
 * none of them does the same with both. */
#pragma once

#include "core/model/measurement.h"

typedef struct {
    uint64_t address; /* From where the file is loaded. */
    const char *name;
} kp_changed_function;

typedef KP_LIST(kp_changed_function) kp_changed_functions;

/* Beside those whose own code or constants differ, it gives those that name a changed kernel, that
 * jump into the middle of a changed function, or that may keep what one returned.
 *
 * KP_INVALID or KP_TOO_LARGE says why the difference cannot be laid on functions, in words that
 * start with "it" or "its". The bytes may be anyone's, and nothing that comes out points into them.
 */
KP_CHECKED kp_status kp_code_compare(kp_changed_functions out[KP_SIDES], kp_arena *arena,
                                     const kp_str files[KP_SIDES], kp_error *err);

/* Adds the normalised symbols of the kernels that differ, if nothing else does. It fails as the
 * above does, and also where a function of the host differs. */
KP_CHECKED kp_status kp_code_compare_kernels(kp_strings *symbols, kp_arena *arena,
                                             const kp_str files[KP_SIDES], kp_error *err);
