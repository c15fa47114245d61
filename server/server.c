#include "server/server.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "server/http/listener.h"
#include "server/service/access/access.h"
#include "server/service/health.h"
#include "server/service/housekeeping/deletion.h"
#include "server/service/memo.h"
#include "server/service/outbox/sender.h"
#include "server/service/pulls/warming.h"
#include "server/service/queue/drift.h"
#include "server/service/queue/leases.h"
#include "server/service/results/retention.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RETENTION_SHARE_MS = 500, RETENTION_PAUSE_MS = 2, LEAST_CLOCK_STEP_MS = 2000 };

struct server {
    service service;
    http_listener *listener;
    const char *folder;
    retention keep;
    unsigned disk_failures;  /* Those that the leases have been extended for. */
    int64_t clock_offset_ms; /* The wall clock's lead on the monotonic one, at the last tick. */
};

static kp_status lock_folder(kp_arena *arena, const char *folder, const char *lock, kp_error *err)
{
    kp_status status = kp_file_lock(arena, lock, err);
    if (status != KP_CONFLICT)
        return status;
    kp_str holder;
    if (kp_file_read(&holder, arena, lock, 1024, err) != KP_OK || !holder.size)
        return kp_fail(err, KP_FAILED, "another server is using %s", folder);
    holder.size--; /* Its line end. */
    return kp_fail(err, KP_FAILED, "another server is using %s: %s", folder,
                   kp_printable(arena, holder, false));
}

/* In place, since a new file would not be the locked one. It only serves the message above, so a
 * failure is none of ours. */
static void sign_lock(const char *lock, const char *doing, const char *url)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    FILE *file = fopen(lock, "we");
    if (!file)
        return;
    fprintf(file, "process %d on %s, %s%s\n", (int)getpid(), host, doing, url);
    fclose(file);
}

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

/* glibc would make up to eight heaps for each core, each of which keeps the most that it has held,
 * and would move ever larger blocks into them. */
static void bound_heaps(void)
{
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
}

kp_status server_start(server **out, kp_arena *arena, const server_options *options, kp_error *err)
{
    bound_heaps();
    const char *folder;
    KP_TRY(kp_folder_make(&folder, arena, options->data_dir, 0700, err));
    const char *lock = kp_sprintf(arena, "%s/lock", folder);
    KP_TRY(lock_folder(arena, folder, lock, err));
    sign_lock(lock, "starting", "");

    store *db;
    KP_TRY(store_open(&db, arena, kp_sprintf(arena, "%s/kernelpace.db", folder), err));
    server *running = KP_NEW(arena, server, 1);
    running->folder = folder;
    running->clock_offset_ms = kp_unix_ms() - kp_monotonic_ms();
    running->keep = (retention){options->keep_samples_ms, options->keep_logs_ms};
    service_init(&running->service, db, options->lease_ms,
                 options->runner_wait_ms ? options->runner_wait_ms : SERVER_DEFAULT_RUNNER_WAIT_MS);
    running->service.memo = memo_new(arena);
    running->service.warming = warming_new(arena);
    service_call call = {&running->service, arena, .now_ms = kp_unix_ms()};
    KP_TRY(provide_admin_token(&call, kp_sprintf(arena, "%s/admin.token", folder), err));
    KP_TRY(lease_renew_all(&call, err));
    health_note_tick(&call);
    *out = running;
    KP_TRY(warming_start(arena, &running->service, err));
    KP_TRY(http_listen(&running->listener, arena, &running->service, options->listen,
                       options->public_url, folder, err));
    sign_lock(lock, "listening on ", server_url(running));
    return outbox_sender_start(arena, &running->service,
                               options->public_url ? options->public_url : server_url(running),
                               err);
}

const char *server_url(const server *running)
{
    return http_listener_url(running->listener);
}

/* Runners whose heartbeats could not be stored are not to blame, and keep their jobs. */
static kp_status excuse_runners(server *running, const service_call *call, kp_error *err)
{
    unsigned failures = store_disk_failures(running->service.db);
    if (failures == running->disk_failures)
        return KP_OK;
    kp_log_warning("writes are being refused, as the disk of %s is full or faulty",
                   running->folder);
    KP_TRY(lease_renew_all(call, err));
    running->disk_failures = failures;
    return KP_OK;
}

static kp_status follow_clock(server *running, const service_call *call, kp_error *err)
{
    int64_t offset_ms = kp_unix_ms() - kp_monotonic_ms();
    int64_t step_ms = offset_ms - running->clock_offset_ms;
    if (llabs(step_ms) >= LEAST_CLOCK_STEP_MS)
        KP_TRY(lease_follow_clock(call, step_ms, err));
    running->clock_offset_ms = offset_ms;
    return KP_OK;
}

static kp_status drop_some(const server *running, const service_call *call, kp_error *err)
{
    kp_status status = purge_step(call, err);
    return status == KP_NOT_FOUND ? retention_step(call, running->keep, err) : status;
}

/* The pauses let waiting writers in, as a mutex is not fair. */
static kp_status drop_what_is_due(const server *running, const service_call *call, kp_error *err)
{
    int64_t deadline_ms = kp_monotonic_ms() + RETENTION_SHARE_MS;
    kp_status status;
    while ((status = drop_some(running, call, err)) == KP_OK && kp_monotonic_ms() < deadline_ms)
        kp_sleep_ms(RETENTION_PAUSE_MS);
    return status == KP_NOT_FOUND ? KP_OK : status;
}

kp_status server_tick(server *running, kp_error *err)
{
    kp_arena scratch = {0};
    service_call call = {&running->service, &scratch, .now_ms = kp_unix_ms()};
    kp_status status = excuse_runners(running, &call, err);
    if (status == KP_OK)
        status = follow_clock(running, &call, err);
    if (status == KP_OK)
        status = lease_sweep(&call, err);
    if (status == KP_OK)
        status = drift_schedule(&call, err);
    if (status == KP_OK)
        status = drop_what_is_due(running, &call, err);
    if (status == KP_OK)
        health_note_tick(&call);
    kp_arena_free(&scratch);
    return status;
}

kp_status server_temporary_token(const char **out, server *running, kp_arena *arena,
                                 const char *role, kp_error *err)
{
    int index;
    KP_TRY(kp_word_choose(&index, "the role", role, token_role_names, err));
    token record = {.name = "started with the server", .role = index, .temporary = true};
    return token_issue(out, &record,
                       &(service_call){&running->service, arena, .now_ms = kp_unix_ms()}, err);
}
