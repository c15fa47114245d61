#include "server/store/outbox.h"

#include "server/store/query.h"

static const char *const kind_names[] = {"status", "comment", "command", "announcement", NULL};

static query about_subject(store_txn *txn, const char *sql, int64_t project_id, outbox_kind kind,
                           const char *subject)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":kind", kind_names[kind]);
    query_bind_text(&q, ":subject", subject);
    return q;
}

kp_status store_outbox_add(store_txn *txn, int64_t project_id, outbox_kind kind,
                           const char *subject, kp_error *err)
{
    query q = about_subject(txn, "INSERT INTO outbox_slot VALUES (:project, :kind, :subject)",
                            project_id, kind, subject);
    return query_finish(&q, err);
}

kp_status store_outbox_add_pull(store_txn *txn, int64_t project_id, int64_t number, kp_error *err)
{
    query q = query_start(
        txn, "WITH chosen AS (SELECT head, number, merge_commit FROM pull"
             "  WHERE project_id = :project AND iif(:number, number = :number, NOT closed))"
             " INSERT INTO outbox_slot SELECT :project, 'status', head FROM chosen"
             " UNION ALL SELECT :project, 'comment', number FROM chosen"
             " UNION ALL SELECT :project, 'status', merge_commit FROM chosen");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":number", number);
    return query_finish(&q, err);
}

kp_status store_outbox_restart(store_txn *txn, int64_t project_id, kp_error *err)
{
    query q = query_start(txn, "UPDATE outbox SET due_ms = 0, attempts = min(attempts, 1)"
                               " WHERE project_id = :project");
    query_bind_int(&q, ":project", project_id);
    KP_TRY(query_finish(&q, err));
    return store_outbox_add_pull(txn, project_id, 0, err);
}

kp_status store_outbox_next(outbox_entry *out, store_txn *txn, int64_t now_ms, kp_error *err)
{
    query q = query_start(
        txn, "SELECT outbox.id, project_id, kind, subject, version, attempts, hash, comment_id"
             " FROM outbox JOIN project ON project.id = project_id"
             " LEFT JOIN posted USING (project_id, kind, subject)"
             " WHERE due_ms <= :now AND (kind = 'announcement' OR posts AND paused_ms <= :now)"
             " ORDER BY outbox.id LIMIT 1");
    query_bind_int(&q, ":now", now_ms);
    if (query_next(&q)) {
        out->id = query_int(&q);
        out->project_id = query_int(&q);
        out->kind = query_choice(&q, kind_names);
        out->subject = query_text(&q);
        out->version = query_int(&q);
        out->attempts = query_int(&q);
        out->posted_hash = query_text(&q);
        out->comment_id = query_int(&q);
    }
    return query_finish_one(&q, err, "nothing is due");
}

static query about_entry(store_txn *txn, const char *sql, const outbox_entry *entry)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":id", entry->id);
    query_bind_int(&q, ":version", entry->version);
    return q;
}

kp_status store_outbox_defer(store_txn *txn, const outbox_entry *entry, int64_t due_ms,
                             kp_error *err)
{
    query q = about_entry(txn,
                          "UPDATE outbox SET attempts = :attempts,"
                          " due_ms = iif(version = :version, :due, 0) WHERE id = :id",
                          entry);
    query_bind_int(&q, ":attempts", entry->attempts);
    query_bind_int(&q, ":due", due_ms);
    return query_finish(&q, err);
}

kp_status store_outbox_finish(store_txn *txn, const outbox_entry *entry, kp_error *err)
{
    if (entry->posted_hash) {
        query q = about_subject(txn,
                                "REPLACE INTO posted (project_id, kind, subject, hash, comment_id)"
                                " VALUES (:project, :kind, :subject, :hash, :id)",
                                entry->project_id, entry->kind, entry->subject);
        query_bind_text(&q, ":hash", entry->posted_hash);
        query_bind_id(&q, ":id", entry->comment_id);
        KP_TRY(query_finish(&q, err));
    }
    query q = about_entry(txn, "DELETE FROM outbox WHERE id = :id AND version = :version", entry);
    KP_TRY(query_finish(&q, err));
    outbox_entry again = *entry;
    again.attempts = 0;
    return store_outbox_defer(txn, &again, 0, err);
}
