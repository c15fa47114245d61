#include "server/store/projects.h"

#include "server/store/query.h"

#define SETTINGS                                                                            \
    "repository, default_branch, public, webhook_secret, forge_kind, forge_api_url,"        \
    " forge_repo, forge_token, forge_app_id, forge_app_key, measure, label, informational," \
    " build_network, poll_ms, drift_tag, drift_ms, notify_url, runner_labels"
#define SETTING_VALUES                                                                           \
    ":repository, :branch, :public, :secret, :kind, :api_url, :repo, :token, :app_id,"           \
    " :app_key, :measure, :label, :informational, :network, :poll, :drift_tag, :drift, :notify," \
    " :runner_labels"
#define COLUMNS \
    "id, key, name, " SETTINGS ", created_ms, polled_ms, paused_ms, forge_error, notify_error"

const char *const project_measure_names[] = {"all", "ready", "labelled", "none", NULL};

static void read_project(project *out, query *q)
{
    out->id = query_int(q);
    out->key = query_text(q);
    out->name = query_text(q);
    out->repository = query_text(q);
    out->default_branch = query_text(q);
    out->is_public = query_int(q);
    out->webhook_secret = query_text(q);
    out->forge.kind = query_text(q);
    out->forge.api_url = query_text(q);
    out->forge.repo = query_text(q);
    out->forge.token = query_text(q);
    out->forge.app_id = query_text(q);
    out->forge.app_key = query_text(q);
    out->measure = query_choice(q, project_measure_names);
    out->label = query_text(q);
    out->informational = query_int(q);
    out->build_network = query_int(q);
    out->poll_ms = query_int(q);
    out->drift_tag = query_text(q);
    out->drift_ms = query_int(q);
    out->notify_url = query_text(q);
    out->runner_labels = query_strings(q);
    out->created_ms = query_int(q);
    out->polled_ms = query_int(q);
    out->paused_ms = query_int(q);
    out->forge_error = query_text(q);
    out->notify_error = query_text(q);
}

/* No name has a '~', so a key with a suffix cannot be another project's without one. */
static kp_status new_key(const char **out, store_txn *txn, const char *name, kp_error *err)
{
    query q = query_start(txn, "INSERT INTO used_name (name, uses) VALUES (:name, 1)"
                               " ON CONFLICT DO UPDATE SET uses = uses + 1"
                               " RETURNING :name || iif(uses > 1, '~' || uses, '')");
    query_bind_text(&q, ":name", name);
    if (query_next(&q))
        *out = query_text(&q);
    return query_finish(&q, err);
}

kp_status store_project_save(project *record, store_txn *txn, kp_error *err)
{
    if (!record->id)
        KP_TRY(new_key(&record->key, txn, record->name, err));
    query q =
        query_start(txn, "INSERT INTO project (id, key, name, created_ms, " SETTINGS ")"
                         " VALUES (:id, :key, :name, :created, " SETTING_VALUES ")"
                         " ON CONFLICT (id) DO UPDATE SET (" SETTINGS ") = (" SETTING_VALUES "),"
                         " former_name = iif(name = :name, former_name, name), name = :name,"
                         " paused_ms = 0, forge_error = NULL, notify_error = NULL RETURNING id");
    query_bind_id(&q, ":id", record->id);
    query_bind_text(&q, ":key", record->key);
    query_bind_text(&q, ":name", record->name);
    query_bind_text(&q, ":repository", record->repository);
    query_bind_text(&q, ":branch", record->default_branch);
    query_bind_int(&q, ":public", record->is_public);
    query_bind_text(&q, ":secret", record->webhook_secret);
    query_bind_text(&q, ":kind", record->forge.kind);
    query_bind_text(&q, ":api_url", record->forge.api_url);
    query_bind_text(&q, ":repo", record->forge.repo);
    query_bind_text(&q, ":token", record->forge.token);
    query_bind_text(&q, ":app_id", record->forge.app_id);
    query_bind_text(&q, ":app_key", record->forge.app_key);
    query_bind_text(&q, ":measure", project_measure_names[record->measure]);
    query_bind_text(&q, ":label", record->label);
    query_bind_int(&q, ":informational", record->informational);
    query_bind_text(&q, ":drift_tag", record->drift_tag);
    query_bind_int(&q, ":drift", record->drift_ms);
    query_bind_text(&q, ":notify", record->notify_url);
    query_bind_strings(&q, ":runner_labels", &record->runner_labels);
    query_bind_int(&q, ":poll", record->poll_ms);
    query_bind_int(&q, ":network", record->build_network);
    query_bind_int(&q, ":created", record->created_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    kp_status status = query_finish(&q, err);
    if (status == KP_CONFLICT)
        kp_error_set(err, "a project named \"%s\" already exists", record->name);
    KP_TRY(status);
    return query_change(NULL, txn,
                        "UPDATE project SET former_name = NULL FROM project AS own"
                        " WHERE own.id = :id AND project.id != :id"
                        " AND project.former_name IN (own.name, own.former_name)",
                        record->id, err);
}

kp_status store_project_named(project *out, store_txn *txn, const char *name, kp_error *err)
{
    query q =
        query_start(txn, "SELECT " COLUMNS " FROM project WHERE name = :name AND NOT deleted");
    query_bind_text(&q, ":name", name);
    if (query_next(&q))
        read_project(out, &q);
    return query_finish_one(&q, err, "there is no project \"%s\"", name);
}

kp_status store_project_get(project *out, store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS " FROM project WHERE id = :id AND NOT deleted");
    query_bind_int(&q, ":id", id);
    if (query_next(&q))
        read_project(out, &q);
    return query_finish_one(&q, err, "there is no such project");
}

kp_status store_project_note_call(store_txn *txn, int64_t id, const char *error, int64_t paused_ms,
                                  int64_t polled_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE project SET forge_error = :error,"
                               " paused_ms = max(paused_ms, :paused),"
                               " polled_ms = coalesce(:polled, polled_ms) WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_text(&q, ":error", error);
    query_bind_int(&q, ":paused", paused_ms);
    query_bind_id(&q, ":polled", polled_ms);
    return query_finish(&q, err);
}

kp_status store_project_note_announcement(store_txn *txn, int64_t id, const char *error,
                                          kp_error *err)
{
    query q = query_start(txn, "UPDATE project SET notify_error = :error WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_text(&q, ":error", error);
    return query_finish(&q, err);
}

kp_status store_project_once_named(project *out, store_txn *txn, const char *name, kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS " FROM project WHERE former_name = :name");
    query_bind_text(&q, ":name", name);
    if (query_next(&q))
        read_project(out, &q);
    return query_finish_one(&q, err, "there is no project \"%s\"", name);
}

kp_status store_project_list(project_list *out, store_txn *txn, project_scope scope,
                             store_page page, kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS " FROM project WHERE id > :cursor"
                               " AND " IN_SCOPE " ORDER BY id LIMIT :limit");
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":limit", page.limit);
    query_bind_scope(&q, scope);
    *out = (project_list){0};
    while (query_next(&q))
        read_project(KP_PUSH(txn->arena, out), &q);
    return query_finish(&q, err);
}

kp_status store_projects_all(project_list *out, store_txn *txn, kp_error *err)
{
    return store_project_list(out, txn, (project_scope){.with_all = true},
                              (store_page){0, INT64_MAX}, err);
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
