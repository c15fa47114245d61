#include "cli/settings.h"
#include "cli/signals.h"
#include "core/base/file.h"
#include "server/store/snapshot.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the copy grows. It gets the user's name for it only once it is whole, and checked. */
typedef struct {
    char *path;
    FILE *file;
} draft;

static kp_status check_target(kp_arena *arena, const char *path, kp_error *err)
{
    struct stat facts;
    if (kp_equal(path, "-") || (lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode)))
        return kp_fail(err, KP_INVALID, "%s is not a regular file; name one for the backup", path);
    /* SQLite would apply that log to the backup. */
    if (kp_file_exists(kp_sprintf(arena, "%s-wal", path)))
        return kp_fail(err, KP_INVALID, "%s is a database in use, since %s-wal is there", path,
                       path);
    return KP_OK;
}

static void discard(void *object)
{
    draft *copy = object;
    fclose(copy->file);
    unlink(copy->path);
}

/* Only its owner can read it, as it holds secrets. */
static kp_status start_draft(draft **out, kp_arena *arena, const char *target, kp_error *err)
{
    draft *copy = *out = KP_NEW(arena, draft, 1);
    copy->path = kp_sprintf(arena, "%s.partial-XXXXXX", target);
    int fd = mkostemp(copy->path, O_CLOEXEC);
    copy->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!copy->file)
        return kp_fail_errno(err, "cannot write %s", target);
    kp_arena_defer(arena, discard, copy);
    return KP_OK;
}

static kp_status take(kp_arena *arena, kp_client *client, const char *target, kp_error *err)
{
    draft *copy;
    KP_TRY(start_draft(&copy, arena, target, err));
    kp_reply reply;
    kp_request request = {"GET", "/backup", .cancelled = signals_interrupted, .sink = copy->file};
    KP_TRY(kp_client_send(&reply, arena, client, &request, err));
    if (fflush(copy->file) != 0 || fsync(fileno(copy->file)) != 0)
        return kp_fail_errno(err, "cannot write the copy");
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
