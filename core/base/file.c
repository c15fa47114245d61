#include "core/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static kp_status cannot_open(const char *path, kp_error *err)
{
    kp_status status = errno == ENOENT ? KP_NOT_FOUND : KP_FAILED;
    kp_error_errno(err, "cannot read %s", path);
    return status;
}

/* Closes `fd`, which is negative if opening failed. */
static kp_status read_all(kp_str *out, kp_arena *arena, int fd, const char *path,
                          size_t limit_bytes, kp_error *err)
{
    if (fd < 0)
        return cannot_open(path, err);
    kp_buf contents = {.arena = arena};
    struct stat facts;
    if (fstat(fd, &facts) == 0 && (size_t)facts.st_size <= limit_bytes)
        kp_buf_reserve(&contents, (size_t)facts.st_size);
    char chunk[16384];
    ssize_t size;
    while ((size = read(fd, chunk, sizeof chunk)) > 0 && contents.size <= limit_bytes)
        kp_buf_append(&contents, (kp_str){chunk, (size_t)size});

    kp_status status = KP_OK;
    if (size < 0)
        status = kp_fail_errno(err, "cannot read %s", path);
    else if (contents.size > limit_bytes)
        status = kp_fail(err, KP_TOO_LARGE, "%s is larger than %zu bytes", path, limit_bytes);
    close(fd);
    *out = kp_buf_str(&contents);
    return status;
}

kp_status kp_file_read(kp_str *out, kp_arena *arena, const char *path, size_t limit_bytes,
                       kp_error *err)
{
    /* Without O_NONBLOCK, a named pipe in the file's place would hold us for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return read_all(out, arena, fd, path, limit_bytes, err);
}

kp_status kp_file_read_stream(kp_str *out, kp_arena *arena, const char *path, size_t limit_bytes,
                              kp_error *err)
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    return read_all(out, arena, fd, path ? path : "standard input", limit_bytes, err);
}

static void unmap(void *object)
{
    const kp_str *mapping = object;
    munmap((void *)mapping->data, mapping->size);
}

static kp_status map_open_file(kp_str *out, kp_arena *arena, int fd, const char *path,
                               kp_error *err)
{
    struct stat facts;
    if (fstat(fd, &facts) != 0 || !S_ISREG(facts.st_mode))
        return kp_fail(err, KP_INVALID, "%s is not a regular file", path);
    *out = kp_str_of("");
    if (!facts.st_size)
        return KP_OK;
    const char *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return kp_fail_errno(err, "cannot read %s", path);
    kp_str *mapping = KP_NEW(arena, kp_str, 1);
    *out = *mapping = (kp_str){data, (size_t)facts.st_size};
    kp_arena_defer(arena, unmap, mapping);
    return KP_OK;
}

kp_status kp_file_map(kp_str *out, kp_arena *arena, const char *path, kp_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return cannot_open(path, err);
    kp_status status = map_open_file(out, arena, fd, path, err);
    close(fd);
    return status;
}

static bool write_all(int fd, kp_str bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = write(fd, bytes.data + done, bytes.size - done);
        if (size < 0)
            return false;
        done += (size_t)size;
    }
    return true;
}

/* A name is in its folder, so syncing the file does not keep it through a power cut. */
static bool sync_name(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == EACCES; /* One may write to a folder that one may not read. */
    bool synced = fsync(fd) == 0 || errno == EINVAL; /* Not every file system can. */
    close(fd);
    return synced;
}

kp_status kp_file_rename(const char *from, const char *to, kp_error *err)
{
    return rename(from, to) == 0 && sync_name(to) ? KP_OK
                                                  : kp_fail_errno(err, "cannot write %s", to);
}

static kp_status replace(const char *path, kp_str contents, mode_t mode, bool durably,
                         kp_error *err)
{
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return kp_fail_errno(err, "cannot write %s", path);
    kp_status status = KP_OK;
    if (!write_all(fd, contents) || fchmod(fd, mode) != 0 || (durably && fsync(fd) != 0) ||
        rename(draft, path) != 0 || (durably && !sync_name(path))) {
        status = kp_fail_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    close(fd);
    return status;
}

kp_status kp_file_write(const char *path, kp_str contents, mode_t mode, kp_error *err)
{
    return replace(path, contents, mode, true, err);
}

kp_status kp_file_write_scratch(const char *path, kp_str contents, kp_error *err)
{
    return replace(path, contents, 0644, false, err);
}

bool kp_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Some build tools leave read-only folders, whose entries could not be removed. */
static int make_writable(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)place;
    if ((type == FTW_D || type == FTW_DNR) && (info->st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

kp_status kp_file_remove(const char *path, kp_error *err)
{
    enum { OPEN_FOLDERS = 32 };
    nftw(path, make_writable, OPEN_FOLDERS, FTW_PHYS);
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH) != 0 && errno != ENOENT)
        return kp_fail_errno(err, "cannot remove %s", path);
    return KP_OK;
}

kp_status kp_folder_make(const char **out, kp_arena *arena, const char *path, mode_t mode,
                         kp_error *err)
{
    char *parent = kp_strdup(arena, path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
        *slash = '\0';
        mkdir(parent, 0777); /* A failure that matters shows below. */
        *slash = '/';
    }
    char absolute[PATH_MAX];
    if ((mkdir(path, mode) != 0 && errno != EEXIST) ||
        !realpath(kp_sprintf(arena, "%s/.", path), absolute))
        return kp_fail_errno(err, "cannot make the folder %s", path);
    *out = kp_strdup(arena, absolute);
    return KP_OK;
}

kp_strings kp_folder_entries(kp_arena *arena, const char *folder)
{
    kp_strings paths = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return paths;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!kp_equal(entry->d_name, ".") && !kp_equal(entry->d_name, ".."))
            *KP_PUSH(arena, &paths) = kp_sprintf(arena, "%s/%s", folder, entry->d_name);
    closedir(listing);
    return paths;
}

static void close_lock(void *fd)
{
    close(*(int *)fd);
}

kp_status kp_file_lock(kp_arena *arena, const char *path, kp_error *err)
{
    /* In a shared folder, O_CREAT on another user's file is refused even if it exists. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0644);
    if (fd >= 0)
        fchmod(fd, 0644); /* Whatever the umask, other users must be able to queue for it. */
    else if (errno == EEXIST)
        fd = open(path, flags);
    if (fd < 0)
        return kp_fail_errno(err, "cannot open the lock %s", path);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        kp_status status = errno == EWOULDBLOCK ? KP_CONFLICT : KP_FAILED;
        kp_error_errno(err, "cannot lock %s", path);
        close(fd);
        return status;
    }
    int *held = KP_NEW(arena, int, 1);
    *held = fd;
    kp_arena_defer(arena, close_lock, held);
    return KP_OK;
}

kp_str kp_embedded_find(const kp_embedded_file *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return (kp_str){table->start, (size_t)(table->end - table->start)};
    return (kp_str){0};
}
