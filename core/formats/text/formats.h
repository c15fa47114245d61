/* The formats that tools print as text, which docs/formats.md describes. */
#pragma once

#include "core/formats/format.h"

extern const kp_format kp_nvbench_csv_format, kp_pytest_console_format, kp_google_console_format,
    kp_timeit_format, kp_go_format, kp_cargo_format, kp_criterion_format;

/* Text copied from a web page has no-break spaces. Gives it with plain ones. */
kp_str kp_plain_spaces(kp_arena *arena, kp_str text);
