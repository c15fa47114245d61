/* Where a project stands now. A verdict costs a report unless it is remembered, so the lists are
 * short. */
#pragma once

#include "core/compare/report.h"
#include "server/service/service.h"
#include "server/store/jobs.h"
#include "server/store/overview.h"
#include "server/store/projects.h"
#include "server/store/pulls.h"

enum { MOST_VERDICTS = 25 };

/* What is left of a head's state once its report has been freed. It points to nothing that can go,
 * so its bytes can be kept. */
typedef struct {
    const char *state; /* A conclusion, or the state of the job that keeps it from one. */
    char summary[1000];
    int64_t job_id; /* That job, or 0. */
    bool has_report;
    double impact;
    char impact_unit[100];
    size_t counts[KP_ROW_STATUSES], unaffected;
} verdict;

typedef struct {
    pull_request pull;
    verdict now;
} pull_verdict;

typedef struct {
    branch_commit commit;
    verdict now;
} commit_verdict;

typedef KP_LIST(pull_verdict) pull_verdicts;
typedef KP_LIST(commit_verdict) commit_verdicts;

/* The open pull requests, highest number first. The page's last, which only shows that there are
 * more, is not judged. */
KP_CHECKED kp_status overview_pulls(pull_verdicts *out, const service_call *call,
                                    const project *owner, store_page page, kp_error *err);
/* Newest first. */
KP_CHECKED kp_status overview_branch(commit_verdicts *out, const service_call *call,
                                     const project *owner, const char *branch, int64_t limit,
                                     kp_error *err);
KP_CHECKED kp_status overview_refs(kp_properties *out, const service_call *call, int64_t project_id,
                                   const char *prefix, int64_t limit, kp_error *err);

typedef struct {
    const char *why_none; /* NULL if there is a report. */
    bool paired;          /* Some of it is. */
    job asked;            /* The job that was queued for these very names; its id is 0 if none. */
} comparison;

/* What a comparison of the two would have to go on. `base` may be NULL. */
KP_CHECKED kp_status overview_comparison(comparison *out, const service_call *call,
                                         int64_t project_id, const char *base, const char *head,
                                         kp_error *err);

/* Of the branch's newest commit, as its status has it. KP_NOT_FOUND if the branch is unknown. */
KP_CHECKED kp_status overview_tip(verdict *out, const service_call *call, const project *owner,
                                  const char *branch, kp_error *err);
