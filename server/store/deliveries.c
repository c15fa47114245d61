#include "server/store/deliveries.h"

#include "server/store/query.h"

kp_status store_delivery_add(store_txn *txn, int64_t project_id, const char *id, int64_t now_ms,
                             kp_error *err)
{
    query q = query_start(txn, "INSERT INTO delivery (project_id, id, received_ms)"
                               " VALUES (:project, :id, :now)");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":id", id);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}

kp_status store_delivery_note(store_txn *txn, int64_t project_id, const delivery_note *note,
                              kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO delivery_log (project_id, event, outcome, reason, job_id,"
                         " received_ms) VALUES (:project, :event, :outcome, :reason, :job, :now)");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":event", note->event);
    query_bind_text(&q, ":outcome", note->outcome);
    query_bind_text(&q, ":reason", note->reason);
    query_bind_id(&q, ":job", note->job_id);
    query_bind_int(&q, ":now", note->received_ms);
    KP_TRY(query_finish(&q, err));
    q = query_start(
        txn, "DELETE FROM delivery_log WHERE project_id = :project AND id <= (SELECT id"
             " FROM delivery_log WHERE project_id = :project ORDER BY id DESC LIMIT 1 OFFSET 200)");
    query_bind_int(&q, ":project", project_id);
    return query_finish(&q, err);
}

kp_status store_delivery_notes(delivery_notes *out, store_txn *txn, int64_t project_id,
                               store_page page, kp_error *err)
{
    query q = query_start(
        txn, "SELECT id, event, outcome, reason, job_id, received_ms FROM delivery_log"
             " WHERE project_id = :project AND id < :cursor ORDER BY id DESC LIMIT :limit");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":cursor", page.cursor ? page.cursor : INT64_MAX);
    query_bind_int(&q, ":limit", page.limit);
    *out = (delivery_notes){0};
    while (query_next(&q)) {
        delivery_note *note = KP_PUSH(txn->arena, out);
        note->id = query_int(&q);
        note->event = query_text(&q);
        note->outcome = query_text(&q);
        note->reason = query_text(&q);
        note->job_id = query_int(&q);
        note->received_ms = query_int(&q);
    }
    return query_finish(&q, err);
}
