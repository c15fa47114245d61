#include "cli/draft.h"
#include "cli/settings.h"
#include "cli/signals.h"
#include "core/base/file.h"
#include "server/store/snapshot.h"

#include <stdio.h>

static kp_status check_target(kp_arena *arena, const char *path, kp_error *err)
{
    /* SQLite would apply that log to the backup. */
    if (kp_file_exists(kp_sprintf(arena, "%s-wal", path)))
        return kp_fail(err, KP_INVALID, "%s is a database in use, since %s-wal is there", path,
                       path);
    return KP_OK;
}

static kp_status take(kp_arena *arena, kp_client *client, const char *target, kp_error *err)
{
    draft *copy;
    KP_TRY(draft_start(&copy, arena, target, err));
    kp_reply reply;
    kp_request request = {"GET", "/backup", .cancelled = signals_interrupted, .sink = copy->file};
    KP_TRY(kp_client_send(&reply, arena, client, &request, err));
    KP_TRY(draft_flush(copy, err));
    kp_status status = store_snapshot_check(arena, copy->path, signals_interrupted, err);
    if (status != KP_OK)
        return status == KP_CANCELLED ? status : kp_context(err, status, "the copy is not sound");
    return kp_file_rename(copy->path, target, err);
}

kp_status cli_backup(cli_call *call, kp_error *err)
{
    const char *url = NULL;
    const cli_flag flags[] = {SERVER_FLAG(url), {0}};
    KP_TRY(cli_parse(call, flags, 1, 1, err));
    const char *target = call->operands.items[0];
    KP_TRY(check_target(call->arena, target, err));
    signals_hold();
    kp_client *client;
    KP_TRY(settings_client(&client, call->arena, url, err));
    kp_status status = take(call->arena, client, target, err);
    if (status != KP_OK)
        return kp_context(err, status, "no backup was made");
    printf("wrote %s\n", target);
    return KP_OK;
}
