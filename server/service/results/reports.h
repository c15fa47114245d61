/* Reports are judged afresh each time that they are asked for, so acknowledging, archiving and
 * later uploads show at once. A report has a section for each testbed. */
#pragma once

#include "core/compare/report.h"
#include "server/service/history/lineage.h"
#include "server/service/service.h"
#include "server/store/jobs.h"

/* One side's results, with their raw samples. */
KP_CHECKED kp_status results_of_job(kp_results *out, const service_call *call, int64_t job_id,
                                    kp_side side, kp_error *err);

/* These take a transaction that the caller has. A job that is not done is KP_NOT_FOUND. */
KP_CHECKED kp_status report_of_job_in(kp_report *out, lineage in, int64_t job_id, kp_error *err);
/* Of what the job measured and nothing else, so a backfill's has no base. */
KP_CHECKED kp_status report_of_job_alone_in(kp_report *out, lineage in, int64_t job_id,
                                            kp_error *err);
/* `base` and `head` are as users name commits. With no base, it is the head's own report. */
KP_CHECKED kp_status report_of_commits_in(kp_report *out, lineage in, const char *base,
                                          const char *head, kp_error *err);
/* While there is no report, `instead` is the job that says why; else its id is 0. */
KP_CHECKED kp_status report_of_pull_in(kp_report *out, job *instead, lineage in, int64_t number,
                                       kp_error *err);

/* Of these jobs for one head, newest first, and of its uploads. KP_NOT_FOUND if there are neither.
 */
KP_CHECKED kp_status report_of_jobs_in(kp_report *out, job *instead, lineage in,
                                       const job_list *jobs, const char *head_sha, kp_error *err);

/* Where an acknowledgement of this head holds: its pull request, else its branch. On the default
 * branch it is the commit alone, since the next one has this as its base. */
KP_CHECKED kp_status report_scope(const char **out, lineage in, const char *head_sha,
                                  kp_error *err);
