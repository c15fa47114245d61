/* The daemons' log: one line a call, on stderr, from any thread. Only the edge logs. */
#pragma once

#include "core/base/error.h"

/* Information is left out when $KERNELPACE_LOG is "warning". */
KP_PRINTF(1) void kp_log_info(const char *format, ...);
KP_PRINTF(1) void kp_log_warning(const char *format, ...);
