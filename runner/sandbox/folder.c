/* The folders that a sandbox writes: how much they hold, and what must not stay in them. */
#include "core/base/file.h"
#include "runner/sandbox/sandbox.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* An empty file still takes an inode, of which a disk has only so many. */
enum { LEAST_ENTRY_BYTES = 4096 };

static FTS *walk(const char *folder)
{
    char *const roots[] = {(char *)folder, NULL};
    return fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static bool is_unseen(const FTSENT *entry)
{
    return (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
            entry->fts_info == FTS_NS) &&
           entry->fts_errno != ENOENT;
}

static int64_t free_bytes(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (int64_t)(disk.f_bfree * disk.f_frsize) : 0;
}

int64_t sandbox_folder_bytes(bool *out_whole, const char *folder)
{
    FTS *all = walk(folder);
    *out_whole = all != NULL;
    if (!all)
        return 0;
    int64_t bytes = 0;
    for (const FTSENT *entry; (entry = fts_read(all));) {
        *out_whole &= !is_unseen(entry);
        if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            continue;
        const struct stat *info = entry->fts_statp;
        int64_t names = S_ISREG(info->st_mode) && info->st_nlink ? (int64_t)info->st_nlink : 1;
        int64_t share = info->st_blocks * 512 / names;
        bytes += share > LEAST_ENTRY_BYTES ? share : LEAST_ENTRY_BYTES;
    }
    fts_close(all);
    return bytes;
}

void sandbox_measure_disk(sandbox *box)
{
    box->free_bytes = free_bytes(box->folder);
    bool whole;
    int64_t bytes = sandbox_folder_bytes(&whole, box->folder);
    /* What a folder that we cannot read holds is known only from how the disk has filled. */
    if (whole || bytes > box->used_bytes)
        box->used_bytes = bytes;
}

bool sandbox_disk_is_over(sandbox *box)
{
    if (!box || !box->folder)
        return false;
    int64_t now_free = free_bytes(box->folder);
    if (now_free < box->free_bytes)
        box->used_bytes += box->free_bytes - now_free;
    box->free_bytes = now_free;
    if (box->used_bytes > box->limits.disk_bytes) /* It may have been another's writing. */
        sandbox_measure_disk(box);
    return box->used_bytes > box->limits.disk_bytes;
}

bool sandbox_sweep(const char *folder, sandbox_sweeper *unwanted, void *context)
{
    FTS *all = walk(folder);
    if (!all)
        return false;
    bool whole = true;
    for (FTSENT *entry; (entry = fts_read(all));) {
        whole &= !is_unseen(entry);
        if (entry->fts_info == FTS_DP || is_unseen(entry))
            continue;
        if (entry->fts_info == FTS_D && (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
            chmod(entry->fts_path, entry->fts_statp->st_mode | S_IRWXU);
        bool is_plain = entry->fts_info == FTS_D || entry->fts_info == FTS_F;
        if (entry->fts_level > FTS_ROOTLEVEL &&
            (unwanted ? unwanted(context, entry->fts_path + strlen(folder) + 1) : !is_plain)) {
            kp_error ignored;
            fts_set(all, entry, FTS_SKIP);
            whole &= kp_file_remove(entry->fts_path, &ignored) == KP_OK;
        }
    }
    whole &= errno == 0; /* Else the walk broke off. */
    fts_close(all);
    return whole;
}
