#include "server/store/projects.h"

#include "server/store/query.h"

#define COLUMNS                                                                                \
    "id, name, repository, default_branch, public, webhook_secret, forge_kind, forge_api_url," \
    " forge_repo, forge_token, build_network, created_ms"

static void read_project(project *out, query *q)
{
    out->id = query_int(q);
    out->name = query_text(q);
    out->repository = query_text(q);
    out->default_branch = query_text(q);
    out->is_public = query_int(q);
    out->webhook_secret = query_text(q);
    out->forge.kind = query_text(q);
    out->forge.api_url = query_text(q);
    out->forge.repo = query_text(q);
    out->forge.token = query_text(q);
    out->build_network = query_int(q);
    out->created_ms = query_int(q);
}

kp_status store_project_save(project *record, store_txn *txn, kp_error *err)
{
    query q = query_start(
        txn, "INSERT INTO project (" COLUMNS ") VALUES (:id, :name, :repository, :branch, :public,"
             " :secret, :kind, :api_url, :repo, :token, :network, :created)"
             " ON CONFLICT (id) DO UPDATE SET repository = :repository, default_branch = :branch,"
             " public = :public, webhook_secret = :secret, forge_kind = :kind,"
             " forge_api_url = :api_url, forge_repo = :repo, forge_token = :token,"
             " build_network = :network RETURNING id");
    query_bind_id(&q, ":id", record->id);
    query_bind_text(&q, ":name", record->name);
    query_bind_text(&q, ":repository", record->repository);
    query_bind_text(&q, ":branch", record->default_branch);
    query_bind_int(&q, ":public", record->is_public);
    query_bind_text(&q, ":secret", record->webhook_secret);
    query_bind_text(&q, ":kind", record->forge.kind);
    query_bind_text(&q, ":api_url", record->forge.api_url);
    query_bind_text(&q, ":repo", record->forge.repo);
    query_bind_text(&q, ":token", record->forge.token);
    query_bind_int(&q, ":network", record->build_network);
    query_bind_int(&q, ":created", record->created_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    kp_status status = query_finish(&q, err);
    if (status == KP_CONFLICT)
        kp_error_set(err, "a project named \"%s\" already exists", record->name);
    return status;
}

kp_status store_project_named(project *out, store_txn *txn, const char *name, kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS " FROM project WHERE name = :name");
    query_bind_text(&q, ":name", name);
    if (query_next(&q))
        read_project(out, &q);
    return query_finish_one(&q, err, "there is no project \"%s\"", name);
}

kp_status store_project_list(project_list *out, store_txn *txn, bool all, int64_t also_id,
                             store_page page, kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS " FROM project WHERE id > :cursor"
                               " AND (public OR :all OR id = :also) ORDER BY id LIMIT :limit");
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":limit", page.limit);
    query_bind_int(&q, ":all", all);
    query_bind_int(&q, ":also", also_id);
    *out = (project_list){0};
    while (query_next(&q))
        read_project(KP_PUSH(txn->arena, out), &q);
    return query_finish(&q, err);
}

kp_status store_project_default_branch(const char **out, store_txn *txn, int64_t project_id,
                                       kp_error *err)
{
    query q =
        query_start(txn, "SELECT coalesce(default_branch, (SELECT min(name) FROM ref"
                         " WHERE project_id = :project AND name IN ('main', 'master')), 'main')"
                         " FROM project WHERE id = :project");
    query_bind_int(&q, ":project", project_id);
    *out = query_next(&q) ? query_text(&q) : "main";
    return query_finish(&q, err);
}
