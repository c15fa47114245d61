#include "server/service/queue/check.h"

#include "core/formats/measurement_json.h"
#include "server/store/repository.h"

kp_status check_aim(job *check, store_txn *txn, kp_error *err)
{
    project owner;
    KP_TRY(store_project_get(&owner, txn, check->project_id, err));
    check->title = "Check the repository";
    check->spec.head_branch = owner.default_branch;
    return store_project_default_branch(&check->spec.head, txn, owner.id, err);
}

static kp_status keep_ref(store_txn *txn, kp_arena *arena, int64_t project_id, const kp_json *ref,
                          kp_error *err)
{
    kp_commit commit = {0};
    kp_fields fields = kp_fields_of(ref, err);
    const char *name = kp_field_required(&fields, "name");
    kp_commit_read(&commit, arena, &fields);
    KP_TRY(fields.status);
    KP_TRY(store_commit_add(txn, project_id, &commit, err));
    return store_ref_set(txn, project_id, name, commit.sha, err);
}

kp_status check_take_outcome(job *check, store_txn *txn, kp_arena *arena, const kp_json *outcome,
                             kp_error *err)
{
    kp_fields fields = kp_fields_of(outcome, err);
    check->summary = kp_field_required(&fields, "summary");
    const char *branch = kp_field_required(&fields, "branch"), *assumed;
    const kp_json *refs = kp_field_array(&fields, "refs");
    KP_TRY(fields.status);
    KP_JSON_EACH (ref, refs)
        KP_TRY(keep_ref(txn, arena, check->project_id, ref, err));

    project owner;
    KP_TRY(store_project_get(&owner, txn, check->project_id, err));
    KP_TRY(store_project_default_branch(&assumed, txn, owner.id, err));
    if (owner.default_branch || kp_equal(assumed, branch))
        return KP_OK;
    owner.default_branch = branch;
    return store_project_save(&owner, txn, err);
}
