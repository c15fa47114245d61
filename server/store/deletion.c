#include "server/store/deletion.h"

#include "server/store/query.h"

static kp_status change_all(store_txn *txn, const char *const *statements, int64_t id,
                            kp_error *err)
{
    for (; *statements; statements++)
        KP_TRY(query_change(NULL, txn, *statements, id, err));
    return KP_OK;
}

kp_status store_project_mark_deleted(store_txn *txn, int64_t id, kp_error *err)
{
    /* No name has a '~'. */
    static const char *const statements[] = {
        ("UPDATE project SET deleted = 1, name = '~' || id, former_name = NULL, public = 0,"
         " webhook_secret = '', forge_token = NULL, forge_app_key = NULL, notify_url = NULL,"
         " forge_error = NULL, notify_error = NULL WHERE id = :id"),
        ("UPDATE job SET state = 'cancelled', reason = 'the project was deleted',"
         " lease_until_ms = NULL, stranded_ms = NULL"
         " WHERE project_id = :id AND state IN ('held', 'queued', 'running')"),
        "DELETE FROM token WHERE project_id = :id", "DELETE FROM outbox WHERE project_id = :id",
        NULL};
    return change_all(txn, statements, id, err);
}

kp_status store_purge_some(store_txn *txn, kp_error *err)
{
    /* The first that finds anything is the piece. Results go before their runs, as one run can have
     * very many. The project's own row takes the small tables with it. */
    static const char *const pieces[] = {
        ("DELETE FROM result WHERE id IN (SELECT id FROM result"
         " WHERE run_id = (SELECT id FROM run WHERE project_id = :id LIMIT 1) LIMIT 2000)"),
        "DELETE FROM run WHERE id = (SELECT id FROM run WHERE project_id = :id LIMIT 1)",
        "DELETE FROM job WHERE id IN (SELECT id FROM job WHERE project_id = :id LIMIT 10)",
        ("DELETE FROM benchmark WHERE id IN (SELECT id FROM benchmark WHERE project_id = :id"
         " LIMIT max(1, 20000 / (1 + (SELECT count(*) FROM run))))"),
        ("DELETE FROM git_commit WHERE project_id = :id"
         " AND sha IN (SELECT sha FROM git_commit WHERE project_id = :id LIMIT 2000)"),
        "DELETE FROM project WHERE id = :id"};
    query q = query_start(txn, "SELECT id FROM project WHERE deleted LIMIT 1");
    int64_t id = query_next(&q) ? query_int(&q) : 0, changed = 0;
    KP_TRY(query_finish_one(&q, err, "no project is being deleted"));
    for (size_t i = 0; changed == 0 && i < KP_COUNT(pieces); i++)
        KP_TRY(query_change(&changed, txn, pieces[i], id, err));
    return KP_OK;
}

kp_status store_run_delete(store_txn *txn, int64_t id, kp_error *err)
{
    static const char *const statements[] = {
        ("UPDATE job SET state = 'cancelled', reason = 'its results were deleted',"
         " conclusion = NULL, summary = NULL"
         " WHERE id = (SELECT job_id FROM measurement WHERE head_run_id = :id)"),
        ("DELETE FROM run WHERE detached"
         " AND id = (SELECT base_run_id FROM measurement WHERE head_run_id = :id)"),
        "UPDATE run SET detached = 1, force_pushed = 1 WHERE id = :id",
        ("DELETE FROM run WHERE id = :id"
         " AND NOT EXISTS (SELECT 1 FROM measurement WHERE base_run_id = :id)"),
        NULL};
    return change_all(txn, statements, id, err);
}
