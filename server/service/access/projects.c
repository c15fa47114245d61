#include "server/service/access/projects.h"

#include "server/forge/forge.h"
#include "server/service/access/access.h"
#include "server/store/outbox.h"

#include <string.h>

/* It would reach every runner's log, and everyone who may read that. */
static bool has_credentials(const char *repository)
{
    const char *host = kp_after(repository, "https://");
    if (!host)
        host = kp_after(repository, "http://");
    return host && host[strcspn(host, "/@")] == '@';
}

static kp_status check_settings(const project *record, kp_arena *arena, kp_error *err)
{
    if (!kp_is_project_name(record->name))
        return kp_fail(err, KP_INVALID,
                       "\"name\" must be up to 100 letters, digits, '.', '_' and '-', starting "
                       "with a letter or a digit");
    if (record->repository && has_credentials(record->repository))
        return kp_fail(err, KP_INVALID,
                       "\"repository\" must be a path, or a URL with no user name or password");
    if (!*record->webhook_secret)
        return kp_fail(err, KP_INVALID, "\"webhook_secret\" is empty");
    if (record->notify_url && !kp_after(record->notify_url, "https://") &&
        !kp_after(record->notify_url, "http://"))
        return kp_fail(err, KP_INVALID, "\"notify_url\" must start with https:// or http://");
    if (!*record->label)
        return kp_fail(err, KP_INVALID, "\"label\" is empty");
    return forge_check_settings(arena, &record->forge, err);
}

project project_defaults(const char *webhook_secret)
{
    return (project){.webhook_secret = webhook_secret,
                     .forge.kind = forge_github.name,
                     .label = "benchmark",
                     .poll_ms = 60000,
                     .drift_ms = 24 * 3600000L};
}

static kp_status save(project *record, store_txn *txn, kp_arena *arena, kp_error *err)
{
    KP_TRY(check_settings(record, arena, err));
    KP_TRY(store_project_save(record, txn, err));
    return store_outbox_restart(txn, record->id, err);
}

kp_status project_create(project *record, const service_call *call, kp_error *err)
{
    record->created_ms = call->now_ms;
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, save(record, txn, call->arena, err), err);
}

static kp_status change(project *record, store_txn *txn, kp_arena *arena, project_edit edit,
                        kp_error *err)
{
    KP_TRY(store_project_get(record, txn, record->id, err));
    KP_TRY(edit.apply(record, edit.context, err));
    return save(record, txn, arena, err);
}

kp_status project_change(project *record, const service_call *call, project_edit edit,
                         kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, change(record, txn, call->arena, edit, err), err));
    queue_announce(&call->service->queue); /* Other runners may now fit its jobs. */
    return KP_OK;
}

kp_status project_page(project_list *out, const service_call *call, project_scope scope,
                       store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_project_list(out, txn, scope, page, err), err);
}

kp_status project_once_named(project *out, const service_call *call, const char *name,
                             kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_project_once_named(out, txn, name, err), err);
}

kp_status project_archive(size_t *out_count, const service_call *call, const project *owner,
                          const char *pattern, int64_t id, bool archived, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status =
        store_benchmark_archive(out_count, txn, owner->id, pattern, id, archived, err);
    if (status == KP_OK)
        status = store_outbox_add_pull(txn, owner->id, 0, err);
    return store_end(txn, status, err);
}

kp_status project_default_branch(const char **out, const service_call *call, int64_t project_id,
                                 kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_project_default_branch(out, txn, project_id, err), err);
}
