#include "server/store/people.h"

#include "server/store/query.h"

#include <inttypes.h>

#define APP_COLUMNS "oauth_app.id, kind, url, client_id, client_secret"

static const char *const access_names[] = {"none", "unconfirmed", "read", "write", NULL};

static void read_app(oauth_app *out, query *q)
{
    out->id = query_int(q);
    out->kind = query_text(q);
    out->url = query_text(q);
    out->client_id = query_text(q);
    out->client_secret = query_text(q);
}

kp_status store_oauth_app_add(oauth_app *record, store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "INSERT INTO oauth_app (kind, url, client_id, client_secret)"
                               " VALUES (:kind, :url, :client, :secret) RETURNING id");
    query_bind_text(&q, ":kind", record->kind);
    query_bind_text(&q, ":url", record->url);
    query_bind_text(&q, ":client", record->client_id);
    query_bind_text(&q, ":secret", record->client_secret);
    if (query_next(&q))
        record->id = query_int(&q);
    kp_status status = query_finish(&q, err);
    if (status == KP_CONFLICT)
        kp_error_set(err, "people already sign in with %s; remove that first", record->url);
    return status;
}

kp_status store_oauth_apps(oauth_apps *out, store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "SELECT " APP_COLUMNS " FROM oauth_app ORDER BY id");
    *out = (oauth_apps){0};
    while (query_next(&q))
        read_app(KP_PUSH(txn->arena, out), &q);
    return query_finish(&q, err);
}

kp_status store_oauth_app_delete(store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM oauth_app WHERE id = :id RETURNING id");
    query_bind_int(&q, ":id", id);
    return query_finish_one(&q, err, "there is no application %" PRId64, id);
}

kp_status store_forge_session_add(store_txn *txn, const forge_session *session, const char *hash,
                                  int64_t now_ms, int64_t expires_ms, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM forge_session WHERE expires_ms <= :now");
    query_bind_int(&q, ":now", now_ms);
    KP_TRY(query_finish(&q, err));
    q = query_start(txn,
                    "INSERT INTO forge_session (hash, app_id, name, account_id, tokens, expires_ms)"
                    " VALUES (:hash, :app, :name, :account, :tokens, :expires)");
    query_bind_text(&q, ":hash", hash);
    query_bind_int(&q, ":app", session->app.id);
    query_bind_text(&q, ":name", session->name);
    query_bind_int(&q, ":account", session->account_id);
    query_bind_blob(&q, ":tokens", session->sealed_tokens);
    query_bind_int(&q, ":expires", expires_ms);
    return query_finish(&q, err);
}

kp_status store_forge_session_get(forge_session *out, store_txn *txn, const char *hash,
                                  int64_t now_ms, kp_error *err)
{
    query q = query_start(txn, "SELECT forge_session.id, name, account_id, tokens, " APP_COLUMNS
                               " FROM forge_session JOIN oauth_app ON oauth_app.id = app_id"
                               " WHERE hash = :hash AND expires_ms > :now");
    query_bind_text(&q, ":hash", hash);
    query_bind_int(&q, ":now", now_ms);
    *out = (forge_session){0};
    if (query_next(&q)) {
        out->id = query_int(&q);
        out->name = query_text(&q);
        out->account_id = query_int(&q);
        kp_str sealed = query_blob(&q);
        out->sealed_tokens = (kp_str){kp_str_copy(txn->arena, sealed), sealed.size};
        read_app(&out->app, &q);
    }
    return query_finish(&q, err);
}

kp_status store_forge_session_set_tokens(store_txn *txn, const forge_session *session,
                                         kp_error *err)
{
    query q = query_start(txn, "UPDATE forge_session SET tokens = :tokens WHERE id = :id");
    query_bind_int(&q, ":id", session->id);
    query_bind_blob(&q, ":tokens", session->sealed_tokens);
    return query_finish(&q, err);
}

kp_status store_forge_session_delete(store_txn *txn, const char *hash, kp_error *err)
{
    query q = query_start(txn, "DELETE FROM forge_session WHERE hash = :hash");
    query_bind_text(&q, ":hash", hash);
    return query_finish(&q, err);
}

kp_status store_forge_access_get(forge_access *out, store_txn *txn, int64_t session_id,
                                 kp_error *err)
{
    query q = query_start(txn, "SELECT access, checked_ms FROM forge_access"
                               " WHERE session_id = :session AND project_id = :project");
    query_bind_int(&q, ":session", session_id);
    query_bind_int(&q, ":project", out->project_id);
    out->access = query_next(&q) ? query_choice(&q, access_names) : PERSON_NONE;
    out->checked_ms = q.rows ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_forge_access_set(store_txn *txn, int64_t session_id, forge_access found,
                                 const forge_settings *asked, kp_error *err)
{
    query q =
        query_start(txn, "REPLACE INTO forge_access"
                         " SELECT forge_session.id, project.id, :access, :now"
                         " FROM forge_session, project"
                         " WHERE forge_session.id = :session AND project.id = :project"
                         " AND (forge_kind, forge_api_url, forge_repo) IS (:kind, :url, :repo)");
    query_bind_int(&q, ":session", session_id);
    query_bind_int(&q, ":project", found.project_id);
    query_bind_text(&q, ":access", access_names[found.access]);
    query_bind_int(&q, ":now", found.checked_ms);
    query_bind_text(&q, ":kind", asked->kind);
    query_bind_text(&q, ":url", asked->api_url);
    query_bind_text(&q, ":repo", asked->repo);
    return query_finish(&q, err);
}
