#include "server/service/results/announcements.h"

#include "server/store/repository.h"

#include <inttypes.h>

kp_status announcement_of_job(lineage in, const job *done, kp_error *err)
{
    if ((done->origin != ORIGIN_PUSH && done->origin != ORIGIN_DRIFT) ||
        !kp_equal(done->conclusion, kp_conclusion_names[KP_FAIL]))
        return KP_OK;
    if (done->origin ==
        ORIGIN_DRIFT) { /* It fails each time until the tag moves, but is news once. */
        job last;
        kp_status status = store_job_last_drift(&last, in.txn, in.project_id, done->first_id, err);
        if (status != KP_NOT_FOUND)
            KP_TRY(status);
        if (status == KP_OK && kp_equal(last.spec.base, done->spec.base) &&
            kp_equal(last.summary, done->summary))
            return KP_OK;
    }
    return store_outbox_add(in.txn, in.project_id, OUTBOX_ANNOUNCEMENT,
                            kp_sprintf(in.arena, "%" PRId64, done->id), err);
}

/* Only the tip's, so that an upload of past commits wakes nobody. */
kp_status announcement_of_upload(lineage in, const stored_run *run, kp_error *err)
{
    const char *branch, *tip;
    KP_TRY(store_project_default_branch(&branch, in.txn, in.project_id, err));
    KP_TRY(store_ref_get(&tip, in.txn, in.project_id, branch, err));
    if (!kp_equal(run->branch, branch) || !kp_equal(run->sha, tip))
        return KP_OK;
    return store_outbox_add(in.txn, in.project_id, OUTBOX_ANNOUNCEMENT, run->sha, err);
}
