/* A report's figures in words, shared by the forms that people read. Nothing here is escaped.
 * What is unknown is "". */
#pragma once

#include "core/compare/report.h"
#include "core/report/values.h"

/* How many characters UTF-8 text has, for aligning columns. */
size_t kp_characters(const char *text);

/* People read every change as a factor: "1.044× slower", "976× faster" or "4.00× worse". */
const char *kp_change_text(kp_arena *arena, double change, const char *unit);

const char *kp_impact_text(kp_arena *arena, const kp_report *report);

/* " · impact 1.044× slower · geomean 1.003× slower", or nothing if it has no impact. */
const char *kp_totals_text(kp_arena *arena, const kp_report *report);

/* "NAME acknowledged that a job gave no results: REASON", for one that is acknowledged. */
const char *kp_accepted_text(kp_arena *arena, const kp_shortfall *shortfall);
/* "main (7c78574)" */
const char *kp_run_text(kp_arena *arena, const kp_run *run);
/* "Add a blur (its author)", without the id. */
const char *kp_commit_text(kp_arena *arena, const kp_commit *commit);
/* "paired" or "unpaired" */
const char *kp_evidence_name(const kp_measurement *measurement);
/* The same, "unaffected", or the word of its exact instrument. */
const char *kp_row_evidence_name(const kp_row *row);
/* An instrument's word, if all the benchmarks that a job measured share it; else NULL. */
const char *kp_exact_evidence_name(const kp_measurement *measurement);
/* "Paired on NVIDIA H100, in 41 s" */
const char *kp_setting_text(kp_arena *arena, const kp_report *report);

/* The suite, the group unless the name shows it, the instrument and the device: "filters · gpu_time
 * · gpu". */
const char *kp_label_text(kp_arena *arena, const kp_row *row);
/* The label of all rows but the unaffected, or NULL if they differ. */
const char *kp_shared_label(kp_arena *arena, const kp_report *report);

typedef enum {
    KP_CELL_STATUS,
    KP_CELL_NAME,
    KP_CELL_BASE,
    KP_CELL_HEAD,
    KP_CELL_CHANGE,
    KP_CELL_INTERVAL,
    KP_CELL_PAIRS,
    KP_CELL_NOTE, /* The reason, and what became of the output. May have several lines. */
    KP_CELLS,
} kp_cell;

typedef struct {
    const char *text[KP_CELLS];
} kp_cells;

extern const kp_cells kp_headings;
kp_cells kp_row_cells(kp_arena *arena, const kp_row *row);
