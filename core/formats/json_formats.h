/* The JSON that other tools write. docs/formats.md says what each reader brings over. */
#pragma once

#include "core/formats/format.h"

extern const kp_format kp_nvbench_format, kp_google_benchmark_format, kp_pytest_benchmark_format,
    kp_hyperfine_format, kp_bencher_format, kp_asv_format, kp_pytest_codspeed_format,
    kp_benchmarktools_format;
/* github-action-benchmark's. The first goes by the unit, and the others must be asked for. */
extern const kp_format kp_action_format, kp_action_smaller_format, kp_action_bigger_format;

/* Sets the group and the parameters from a Google Benchmark name, such as "BM_copy/8/threads:2". */
KP_CHECKED kp_status kp_google_benchmark_split_name(kp_result *row, kp_arena *arena, kp_error *err);
/* Gives the row of one repetition the work in an iteration, by the clock that its rates use. */
void kp_google_benchmark_derive_work(kp_result *row, kp_arena *arena, double real_time_ns);
