/* Which GPU is CUDA's first. Only CUDA knows, as it ranks them by a guess of their speed. */
#pragma once

#include "core/base/error.h"
#include "core/base/str.h"

/* As NVML spells it. It starts the driver in this process, but makes no context. */
KP_CHECKED kp_status cuda_first_uuid(const char **out, kp_arena *arena, kp_error *err);
