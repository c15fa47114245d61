#include "server/server.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "server/http/listener.h"
#include "server/service/access.h"
#include "server/service/courier.h"
#include "server/service/drift.h"
#include "server/service/leases.h"

struct server {
    service service;
    http_listener *listener;
};

/* Deleting the file and starting again is the way back in for someone who lost every token. */
static kp_status provide_admin_token(const service_call *call, const char *path, kp_error *err)
{
    bool any_token;
    KP_TRY(token_start_up(&any_token, call, err));
    if (any_token && kp_file_exists(path))
        return KP_OK;
    const char *secret;
    token admin = {.name = "admin.token", .role = ROLE_ADMIN};
    KP_TRY(token_issue(&secret, &admin, call, err));
    KP_TRY(kp_file_write(path, kp_str_of(kp_sprintf(call->arena, "%s\n", secret)), 0600, err));
    kp_log_info("wrote an administrator's token to %s", path);
    return KP_OK;
}

kp_status server_start(server **out, kp_arena *arena, const server_options *options, kp_error *err)
{
    const char *folder;
    KP_TRY(kp_folder_make(&folder, arena, options->data_dir, 0700, err));
    kp_status status = kp_file_lock(arena, kp_sprintf(arena, "%s/lock", folder), err);
    if (status == KP_CONFLICT)
        return kp_fail(err, KP_FAILED, "another server is using %s", folder);
    KP_TRY(status);

    store *db;
    KP_TRY(store_open(&db, arena, kp_sprintf(arena, "%s/kernelpace.db", folder), err));
    server *running = KP_NEW(arena, server, 1);
    service_init(&running->service, db, options->lease_ms,
                 options->runner_wait_ms ? options->runner_wait_ms : SERVER_DEFAULT_RUNNER_WAIT_MS);
    service_call call = {&running->service, arena, kp_unix_ms()};
    KP_TRY(provide_admin_token(&call, kp_sprintf(arena, "%s/admin.token", folder), err));
    KP_TRY(lease_renew_all(&call, err));
    *out = running;
    KP_TRY(http_listen(&running->listener, arena, &running->service, options->listen,
                       options->public_url, folder, err));
    return courier_start(arena, &running->service,
                         options->public_url ? options->public_url : server_url(running), err);
}

const char *server_url(const server *running)
{
    return http_listener_url(running->listener);
}

kp_status server_tick(server *running, kp_error *err)
{
    kp_arena scratch = {0};
    service_call call = {&running->service, &scratch, kp_unix_ms()};
    kp_status status = lease_sweep(&call, err);
    if (status == KP_OK)
        status = drift_schedule(&call, err);
    kp_arena_free(&scratch);
    return status;
}

kp_status server_temporary_token(const char **out, server *running, kp_arena *arena,
                                 const char *role, kp_error *err)
{
    int index;
    KP_TRY(kp_word_choose(&index, "the role", role, token_role_names, err));
    token record = {.name = "started with the server", .role = index, .temporary = true};
    return token_issue(out, &record, &(service_call){&running->service, arena, kp_unix_ms()}, err);
}
