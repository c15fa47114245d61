/* The kernels that changed, as each form of a report shows them. */
#pragma once

#include "core/compare/report.h"

/* "2 of 14 kernels changed"; NULL if the builds have none. */
const char *kp_kernels_headline(kp_arena *arena, const kp_kernel_findings *findings);
/* Without its return type, parameters and anonymous namespaces, and cut if it is still long. */
const char *kp_kernel_brief_name(kp_arena *arena, const char *name);
const char *kp_changed_kernel_name(kp_arena *arena, const kp_changed_kernel *changed);
/* What it fails on, its likely cause of slowness, and then all that changed. */
const char *kp_changed_kernel_text(kp_arena *arena, const kp_changed_kernel *changed);
/* The benchmarks and programs that have changed kernels, if nothing was timed; else NULL. */
const char *kp_worth_running_text(kp_arena *arena, const kp_kernel_findings *findings);
/* "gaussian, blur*", or "". */
const char *kp_launchers_text(kp_arena *arena, const kp_changed_kernel *changed);
/* "kernel blur: registers 32 → 72 (and 2 more)"; NULL if the row launches none that changed. */
const char *kp_row_kernels_text(kp_arena *arena, const kp_row *row);

/* At most `most` of them, as a table. */
void kp_kernels_markdown(kp_buf *out, const kp_kernel_findings *findings, size_t most);

/* The members `kernels` and `kernel_counts` of a report, over all its sections. */
void kp_report_kernels_write(kp_writer *writer, const kp_report *report);
/* A row's member `kernels`, which has places in the report's. It is left out if empty. */
void kp_row_kernels_write(kp_writer *writer, const kp_report *report, const kp_row *row);
