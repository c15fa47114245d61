#include "core/files/kernel_files.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_METADATA_BYTES = 1 << 20 };

bool kp_file_can_hold_kernels(const char *path)
{
    char start[KP_BINARY_MARK_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return true; /* Reading it will say why not. */
    ssize_t size = read(fd, start, sizeof start);
    close(fd);
    return size > 0 && kp_is_binary((kp_str){start, (size_t)size});
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

kp_strings kp_kernel_files_in(kp_arena *arena, const char *folder)
{
    char *const roots[] = {kp_strdup(arena, folder), NULL};
    kp_strings paths = {0};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        bool is_left_out = *entry->fts_name == '.' || kp_equal(entry->fts_name, "CMakeFiles");
        if (entry->fts_info == FTS_D && entry->fts_level && is_left_out)
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info == FTS_F && kp_file_can_hold_kernels(entry->fts_path))
            *KP_PUSH(arena, &paths) = kp_strdup(arena, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return paths;
}

/* 0 unless NAME.cubin has a NAME.json of Triton's beside it. */
static int64_t dynamic_shared_bytes(kp_arena *scratch, const char *path)
{
    if (!kp_ends_with(path, ".cubin"))
        return 0;
    path = kp_sprintf(scratch, "%.*s.json", (int)(strlen(path) - strlen(".cubin")), path);
    struct stat info;
    kp_str text;
    const kp_json *metadata;
    kp_error unread;
    double bytes;
    bool is_read = lstat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                   kp_file_read(&text, scratch, path, LARGEST_METADATA_BYTES, &unread) == KP_OK &&
                   kp_json_parse(&metadata, scratch, text, &unread) == KP_OK &&
                   kp_json_as_number(&bytes, kp_json_at(metadata, "shared"));
    return is_read && bytes > 0 && bytes < INT32_MAX ? (int64_t)bytes : 0;
}

kp_status kp_kernel_file_read(kp_binary *out, kp_arena *arena, const char *path, kp_error *err)
{
    kp_arena scratch = {0};
    kp_str bytes;
    *out = (kp_binary){0};
    kp_status status = kp_file_map(&bytes, &scratch, path, err);
    if (status == KP_OK && (status = kp_binary_read(out, arena, bytes, err)) != KP_OK)
        kp_error_prefix(err, "%s", path);
    int64_t dynamic_bytes = dynamic_shared_bytes(&scratch, path);
    path = kp_strdup(arena, path);
    for (size_t i = 0; i < out->kernels.count; i++) {
        kp_kernel *kernel = &out->kernels.items[i];
        kernel->file = path;
        kernel->shared_bytes += kernel->shared_bytes < 0 ? 0 : dynamic_bytes;
    }
    kp_arena_free(&scratch);
    return status;
}
