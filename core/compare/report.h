/* A report: the verdict on a measurement. It borrows from the measurement. */
#pragma once

#include "core/compare/work.h"

/* In the order of a report's rows. */
typedef enum {
    KP_ROW_FAILED,
    KP_ROW_REGRESSION,
    KP_ROW_IMPROVEMENT,
    KP_ROW_INCONCLUSIVE,
    KP_ROW_NEW,
    KP_ROW_REMOVED,
    KP_ROW_SKIPPED,
    KP_ROW_UNTOUCHED,
    KP_ROW_IGNORED,
    KP_ROW_STATUSES,
} kp_row_status;
extern const char *const kp_row_status_names[];

typedef struct {
    const kp_result *sides[KP_SIDES];  /* NULL where the side lacks the benchmark. */
    const kp_result *benchmark;        /* The head's, else the base's. */
    const kp_measurement *measurement; /* Has its testbed and its evidence. */
    size_t position;                   /* Keeps the tool's order among equals. */

    kp_row_status status;
    kp_cause cause;           /* What keeps it from passing, or would if it were not accepted. */
    kp_conclusion conclusion; /* What this row alone would make of the report. */
    const char *reason;       /* Why it has this status, where the figures do not say. */
    bool unaffected;          /* It is untouched, and has no figures: the change cannot reach it. */

    /* The figures to show. They agree with `change`; NaN unless that side was measured. */
    double values[KP_SIDES];
    kp_work work; /* If it changed, the values are rates. */
    /* Changes in speed: base time / head time - 1, so negative is worse. NaN where unknown. A cost
     * that grows from zero gives -1, and one that falls to zero infinity. */
    double change, low, high;
    double threshold;
    size_t pairs;
    const kp_acknowledgement *acknowledgement; /* NULL unless one holds. */
    bool cut_short;                            /* The budget ended before the rule had settled. */
    bool output_changed;                       /* The output's hash differs, or its error grew. */
    bool batch_changed;                        /* KP_BATCH_TIME_NS moved by the threshold. */
    const kp_metric *grown_memory; /* A metric of the head's that is a size; may be NULL. */
} kp_row;

typedef struct kp_report {
    const kp_measurement *measurement; /* Of several, the first. */
    /* One for each measurement that was joined into this report; else none. */
    KP_LIST(struct kp_report) sections;
    kp_conclusion conclusion;
    kp_cause cause;      /* The gravest that nobody has accepted. */
    const char *summary; /* One line: that cause, what to do about it, and the counts. */
    kp_shortfalls shortfalls;
    size_t acceptable; /* The rows and shortfalls that await acceptance. */
    /* A hash that changes whenever something that can be accepted comes, goes or changes size. */
    const char *fingerprint;
    /* The row that stands for the report, and its change; NULL and 0 if none does. */
    const kp_row *impact_row;
    double impact, geomean;
    size_t counts[KP_ROW_STATUSES];
    size_t unaffected; /* Of the untouched. Their rows come last. */
    kp_warnings warnings;
    KP_LIST(kp_row) rows;
} kp_report;

void kp_report_make(kp_report *out, kp_arena *arena, const kp_measurement *measurement);
/* One report with one conclusion, from at least one measurement: a section for each. */
void kp_report_join(kp_report *out, kp_arena *arena, const kp_measurement *measurements,
                    size_t count);
/* The report's sections, or else the report itself. */
const kp_report *kp_report_sections(size_t *out_count, const kp_report *report);
/* Whether it has unaffected rows, and besides them only ignored ones. */
bool kp_report_is_all_unaffected(const kp_report *report);

/* Whether one job measured both sides with an exact instrument, so the threshold alone judges it.
 */
bool kp_row_is_exact(const kp_row *row);
/* A regression whose evidence is too weak to fail a report. */
bool kp_row_is_doubtful(const kp_row *row);
/* Whether it has something to show beside its verdict, even if that is "untouched". */
bool kp_row_has_news(const kp_row *row);
/* The unit of a side's value in `values`. */
const char *kp_row_unit(const kp_row *row, kp_side side);
double kp_row_metric(const kp_row *row, kp_side side, const char *name);
