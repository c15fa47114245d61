#include "server/store/tokens.h"

#include "server/store/query.h"

#include <inttypes.h>

#define SELECT_TOKEN                                                                           \
    "SELECT token.id, token.name, role, project_id, project.name, temporary, token.created_ms" \
    " FROM token LEFT JOIN project ON project.id = project_id"

const char *const token_role_names[] = {"admin", "runner", "upload", "read", NULL};

static void read_token(token *out, query *q)
{
    out->id = query_int(q);
    out->name = query_text(q);
    out->role = query_choice(q, token_role_names);
    out->project_id = query_int(q);
    out->project = query_text(q);
    out->temporary = query_int(q);
    out->created_ms = query_int(q);
}

kp_status store_token_add(token *record, store_txn *txn, const char *hash, kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO token (hash, name, role, project_id, temporary, created_ms)"
                         " VALUES (:hash, :name, :role, :project, :temporary, :now) RETURNING id");
    query_bind_text(&q, ":hash", hash);
    query_bind_text(&q, ":name", record->name);
    query_bind_text(&q, ":role", token_role_names[record->role]);
    query_bind_id(&q, ":project", record->project_id);
    query_bind_int(&q, ":temporary", record->temporary);
    query_bind_int(&q, ":now", record->created_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    return query_finish(&q, err);
}

kp_status store_token_with_hash(token *out, store_txn *txn, const char *hash, kp_error *err)
{
    query q = query_start(txn, SELECT_TOKEN " WHERE hash = :hash");
    query_bind_text(&q, ":hash", hash);
    if (query_next(&q))
        read_token(out, &q);
    return query_finish_one(&q, err, "the token is unknown or revoked");
}

kp_status store_token_list(token_list *out, store_txn *txn, store_page page, kp_error *err)
{
    query q =
        query_start(txn, SELECT_TOKEN " WHERE token.id > :cursor ORDER BY token.id LIMIT :limit");
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":limit", page.limit);
    *out = (token_list){0};
    while (query_next(&q))
        read_token(KP_PUSH(txn->arena, out), &q);
    return query_finish(&q, err);
}

kp_status store_token_delete(store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(
        txn, "DELETE FROM token WHERE id = :id RETURNING temporary AND role = 'runner'");
    query_bind_int(&q, ":id", id);
    bool is_own_runners = query_next(&q) && query_int(&q);
    KP_TRY(query_finish_one(&q, err, "there is no token %" PRId64, id));
    if (is_own_runners)
        return kp_fail(
            err, KP_CONFLICT,
            "the server's own runner needs that token; it ends when the server is next started");
    return KP_OK;
}

kp_status store_token_delete_temporary(store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM token WHERE temporary");
    return query_finish(&q, err);
}

kp_status store_session_add(store_txn *txn, const char *hash, int64_t token_id, int64_t now_ms,
                            int64_t expires_ms, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM session WHERE expires_ms <= :now");
    query_bind_int(&q, ":now", now_ms);
    KP_TRY(query_finish(&q, err));
    q = query_start(txn, "INSERT INTO session (hash, token_id, expires_ms)"
                         " VALUES (:hash, :token, :expires)");
    query_bind_text(&q, ":hash", hash);
    query_bind_int(&q, ":token", token_id);
    query_bind_int(&q, ":expires", expires_ms);
    return query_finish(&q, err);
}

kp_status store_session_token(token *out, store_txn *txn, const char *hash, int64_t now_ms,
                              kp_error *err)
{
    query q = query_start(txn, SELECT_TOKEN " JOIN session ON token_id = token.id"
                                            " WHERE session.hash = :hash AND expires_ms > :now");
    query_bind_text(&q, ":hash", hash);
    query_bind_int(&q, ":now", now_ms);
    if (query_next(&q))
        read_token(out, &q);
    return query_finish(&q, err);
}

kp_status store_session_delete(store_txn *txn, const char *hash, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM session WHERE hash = :hash");
    query_bind_text(&q, ":hash", hash);
    return query_finish(&q, err);
}
