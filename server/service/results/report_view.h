/* A report as a client asks for it: which one, and which of its rows. */
#pragma once

#include "server/service/results/reports.h"

/* A job's, else a pull request's, else that of two commits. */
typedef struct {
    int64_t project_id, job_id, pull;
    const char *base, *head;
} report_source;

/* Each is compared exactly. NULL fits any. */
typedef struct {
    kp_benchmark_id id;
    const char *testbed;
} row_choice;

bool row_is_chosen(const kp_row *row, row_choice choice);

/* `instead` is as for report_of_pull_in. KP_NOT_FOUND for a job of another project. */
KP_CHECKED kp_status report_of_source_in(kp_report *out, job *instead, lineage in,
                                         report_source source, kp_error *err);

/* Keeps the chosen rows, and of those the first `limit` unless it is 0. The conclusion and the
 * counts stay those of the whole. If the choice has a name, the rows have their samples. */
KP_CHECKED kp_status report_view(kp_report *out, job *instead, const service_call *call,
                                 report_source source, row_choice choice, size_t limit,
                                 kp_error *err);

/* As many as the dashboard asks for at first. */
enum { FIRST_PAGE_ROWS = 50 };

typedef struct {
    kp_str json;    /* Empty while a job keeps the source from having a report. */
    bool is_paired; /* Some of the report is. */
} report_page;

/* A report with its first `limit` rows. They cost as much as all rows, so they are remembered. */
KP_CHECKED kp_status report_first_page(report_page *out, const service_call *call,
                                       report_source source, size_t limit, kp_error *err);
