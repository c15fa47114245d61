/* What only an export or an import asks of a project's rows. */
#pragma once

#include "server/store/acknowledgements.h"
#include "server/store/jobs.h"
#include "server/store/runs.h"
#include "server/store/uploads.h"

/* The next commits by their ids. */
KP_CHECKED kp_status store_commits_after(kp_strings *out, store_txn *txn, int64_t project_id,
                                         const char *sha, int64_t limit, kp_error *err);

/* The next run that is no job's base, with the job whose head it is, or 0. KP_NOT_FOUND at the end.
 */
KP_CHECKED kp_status store_run_after(int64_t *out_id, int64_t *out_job_id, store_txn *txn,
                                     int64_t project_id, int64_t id, kp_error *err);

typedef KP_LIST(upload_record) upload_records;
KP_CHECKED kp_status store_uploads_of_run(upload_records *out, store_txn *txn, int64_t run_id,
                                          kp_error *err);

KP_CHECKED kp_status store_pull_numbers(store_ids *out, store_txn *txn, int64_t project_id,
                                        kp_error *err);

typedef struct {
    acknowledgement_place place;
    kp_acknowledgement given;
} placed_acknowledgement;

typedef KP_LIST(placed_acknowledgement) placed_acknowledgements;
KP_CHECKED kp_status store_acknowledgements_all(placed_acknowledgements *out, store_txn *txn,
                                                int64_t project_id, kp_error *err);

/* These say whether the like is there, so that an import can be repeated. */
KP_CHECKED kp_status store_has_run(bool *out, store_txn *txn, const stored_run *run, kp_error *err);
KP_CHECKED kp_status store_has_job(bool *out, store_txn *txn, const job *done, const char *testbed,
                                   kp_error *err);
KP_CHECKED kp_status store_has_acknowledgement(bool *out, store_txn *txn, int64_t project_id,
                                               const placed_acknowledgement *one, kp_error *err);

/* Adds a job that is done, in the group of those that its event queued. Sets the id. */
KP_CHECKED kp_status store_job_add_done(job *done, store_txn *txn, kp_error *err);

/* Has a pull request's report start at its head's newest whole job. */
KP_CHECKED kp_status store_pull_find_job(store_txn *txn, const pull_request *pull, kp_error *err);
