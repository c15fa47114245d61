#include "runner/daemon/disk.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "runner/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* This file marks a folder as a project's, so that nothing else under --work is ever removed. Its
 * time is that of the last use. It holds the folder's size, or nothing if that is not known. A job
 * locks it throughout, since a bisection lets go of the work folder's own lock between its steps.
 */
#define MARK "used"
#define LOCK "lock"

enum { ROOM_TO_START_BYTES = 64 << 20, LEAST_INODES = 100 };

typedef struct {
    const char *path;
    int64_t bytes, used_ns;
} project_folder;

typedef KP_LIST(project_folder) project_folders;

int64_t disk_free_bytes(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0)
        return INT64_MAX;
    return disk.f_files && disk.f_favail < LEAST_INODES ? 0
                                                        : (int64_t)(disk.f_bavail * disk.f_frsize);
}

bool disk_can_take(const char *folder, int64_t bytes)
{
    kp_arena scratch = {0};
    char *path = kp_sprintf(&scratch, "%s/.room-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC), code = errno;
    if (fd >= 0) {
        unlink(path);
        code = posix_fallocate(fd, 0, bytes);
        close(fd);
    }
    kp_arena_free(&scratch);
    return code != ENOSPC && code != EDQUOT;
}

/* In place, as its lock must stay with it. If that fails, the folder is only added up again. */
static void write_mark(kp_arena *arena, const char *folder, const char *text)
{
    FILE *mark = fopen(kp_sprintf(arena, "%s/" MARK, folder), "we");
    if (!mark)
        return;
    fputs(text, mark);
    fclose(mark);
}

static kp_status lock(kp_arena *held, const char *folder, const char *name, kp_error *err)
{
    return kp_file_lock(held, kp_sprintf(held, "%s/%s", folder, name), err);
}

kp_status disk_use_project(const char **out, kp_arena *held, const char *work_dir,
                           const char *project_key, kp_error *err)
{
    KP_TRY(kp_folder_make(out, held, kp_sprintf(held, "%s/%s", work_dir, project_key), 0700, err));
    if (kp_folder_entries(held, *out).count && !kp_file_exists(kp_sprintf(held, "%s/" MARK, *out)))
        return kp_fail(err, KP_FAILED,
                       "%s has files that are not the runner's, so it leaves them alone; give "
                       "--work a folder of its own",
                       *out);
    kp_status status = lock(held, *out, MARK, err);
    write_mark(held, *out, "");
    return status == KP_CONFLICT ? KP_OK : status; /* Another runner has it: we will take turns. */
}

static int64_t size_of(kp_arena *arena, const char *folder, const char *noted)
{
    int64_t bytes;
    if (kp_parse_int(&bytes, noted))
        return bytes;
    kp_arena held = {0};
    kp_error in_use;
    bool whole, at_rest = lock(&held, folder, MARK, &in_use) == KP_OK;
    bytes = sandbox_folder_bytes(&whole, folder);
    if (at_rest)
        write_mark(arena, folder, kp_sprintf(arena, "%" PRId64, bytes));
    kp_arena_free(&held);
    return bytes;
}

static int by_last_use(const void *left, const void *right)
{
    const project_folder *a = left, *b = right;
    return (a->used_ns > b->used_ns) - (a->used_ns < b->used_ns);
}

static project_folders find_projects(kp_arena *arena, const char *work_dir)
{
    project_folders found = {0};
    kp_strings paths = kp_folder_entries(arena, work_dir);
    for (size_t i = 0; i < paths.count; i++) {
        const char *mark = kp_sprintf(arena, "%s/" MARK, paths.items[i]);
        struct stat info;
        kp_str noted;
        kp_error not_ours;
        if (lstat(mark, &info) != 0 || kp_file_read(&noted, arena, mark, 32, &not_ours) != KP_OK ||
            !kp_file_exists(kp_sprintf(arena, "%s/" LOCK, paths.items[i])))
            continue;
        *KP_PUSH(arena, &found) =
            (project_folder){paths.items[i], size_of(arena, paths.items[i], noted.data),
                             info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec};
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_last_use);
    return found;
}

/* KP_CONFLICT if a job is using it. */
static kp_status empty(kp_arena *held, const char *folder, kp_error *err)
{
    KP_TRY(lock(held, folder, MARK, err));
    KP_TRY(lock(held, folder, LOCK, err));
    /* If we are cut short, no half of a mirror or a build may stay under its own name. */
    const char *bin = kp_sprintf(held, "%s/removed", folder);
    KP_TRY(kp_file_remove(bin, err));
    kp_strings paths = kp_folder_entries(held, folder);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!kp_ends_with(path, "/" MARK) && !kp_ends_with(path, "/" LOCK))
            KP_TRY(kp_file_remove(rename(path, bin) == 0 ? bin : path, err));
    }
    write_mark(held, folder, "0");
    return KP_OK;
}

kp_status disk_make_room(const char *work_dir, int64_t limit_bytes, kp_error *err)
{
    kp_arena scratch = {0};
    project_folders found = find_projects(&scratch, work_dir);
    int64_t total_bytes = 0;
    for (size_t i = 0; i < found.count; i++)
        total_bytes += found.items[i].bytes;
    for (size_t i = 0; i < found.count; i++) {
        const project_folder *oldest = &found.items[i];
        if (!oldest->bytes ||
            (total_bytes <= limit_bytes && disk_free_bytes(work_dir) >= ROOM_TO_START_BYTES))
            continue;
        kp_arena held = {0};
        kp_status status = empty(&held, oldest->path, err);
        kp_arena_free(&held);
        if (status == KP_OK) {
            total_bytes -= oldest->bytes;
            kp_log_info("emptied %s, of %" PRId64 " MiB, to make room", oldest->path,
                        oldest->bytes >> 20);
        } else if (status != KP_CONFLICT) {
            kp_log_warning("%s", err->message);
        }
    }
    kp_arena_free(&scratch);
    int64_t free_bytes = disk_free_bytes(work_dir);
    if (free_bytes >= ROOM_TO_START_BYTES)
        return KP_OK;
    return kp_fail(err, KP_UNAVAILABLE,
                   "the runner's disk is full: %s has %" PRId64
                   " MiB free, and a job needs %d to start",
                   work_dir, free_bytes >> 20, ROOM_TO_START_BYTES >> 20);
}
