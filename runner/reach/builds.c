#include "runner/reach/builds.h"

#include "core/base/crypto.h"
#include "core/binaries/elf_file.h"
#include "core/binaries/essence.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const off_t largest_file_bytes = (off_t)2 << 30;

bool builds_is_compiler_cache(const char *path)
{
    /* side_environment names these folders. */
    static const char *const names[] = {"cuda", "cupy", "jax", "triton", "inductor", "ccache"};
    const char *rest = kp_after(path, "cache/");
    for (size_t i = 0; rest && i < KP_COUNT(names); i++) {
        const char *end = kp_after(rest, names[i]);
        if (end && (!*end || *end == '/'))
            return true;
    }
    return false;
}

const char *builds_shown(const char *path)
{
    const char *in_checkout = kp_after(path, "source/");
    return in_checkout ? in_checkout : path;
}

/* Without a sandbox the sides' folders have different paths, which builds write into their files.
 */
static void blank_folder(char *bytes, size_t size, const char *folder)
{
    size_t length = strlen(folder);
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), folder, length));
         at += length)
        memset(at, '/', length);
}

/* A benchmark may take its size from such a file's, without opening it. */
static bool is_data_file(const char *name)
{
    static const char *const endings[] = {".bin", ".csv", ".dat",         ".data", ".gguf",
                                          ".h5",  ".npy", ".npz",         ".onnx", ".parquet",
                                          ".pt",  ".raw", ".safetensors", NULL};
    const char *ending = strrchr(name, '.');
    return ending && kp_word_index(ending, endings) >= 0;
}

static const char *kind_of(kp_arena *arena, const FTSENT *entry, const char *folder)
{
    if (entry->fts_info == FTS_D)
        return "folder";
    if (entry->fts_info == FTS_F && is_data_file(entry->fts_name))
        return kp_sprintf(arena, "data of %jd bytes", (intmax_t)entry->fts_statp->st_size);
    if (entry->fts_info == FTS_F)
        return entry->fts_statp->st_mode & S_IXUSR ? "program" : "file";
    char target[PATH_MAX] = {0};
    if (readlink(entry->fts_path, target, sizeof target - 1) < 0)
        return "other";
    blank_folder(target, strlen(target), folder);
    return kp_sprintf(arena, "link to %s", target);
}

static bool is_significant(const job_builds *builds, const char *path)
{
    const char *in_checkout = kp_after(path, "source/");
    return in_checkout && !kp_paths_cover(builds->ignore_paths, in_checkout) &&
           !strstr(path, "/__pycache__");
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Gives the significant paths, in order. */
static kp_strings list_side(job_builds *builds, kp_side side)
{
    kp_arena *arena = builds->arena;
    const char *folder = builds->sides[side].folder;
    char *const roots[] = {kp_sprintf(arena, "%ssource", folder),
                           kp_sprintf(arena, "%scache", folder), NULL};
    kp_strings paths = {0};
    kp_buf layout = {.arena = arena};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    builds->whole &= walk != NULL;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        builds->whole &= entry->fts_errno == 0;
        if (entry->fts_info == FTS_DP)
            continue;
        const char *path = kp_strdup(arena, entry->fts_path + strlen(folder));
        const char *kind = kind_of(arena, entry, folder);
        kp_map_put(&builds->kinds[side], arena, path, (void *)kind);
        if (builds_is_compiler_cache(path))
            fts_set(walk, entry, FTS_SKIP);
        if (!is_significant(builds, path))
            continue;
        *KP_PUSH(arena, &paths) = path;
        kp_buf_printf(&layout, "%zu %s %s\n", strlen(path), path, kind);
    }
    builds->whole &= errno == 0; /* Else the walk broke off. */
    if (walk)
        fts_close(walk);
    builds->layouts[side] = kp_sha256(arena, kp_buf_str(&layout));
    return paths;
}

void builds_list(job_builds *out, kp_arena *arena, const job_side sides[KP_SIDES],
                 const kp_strings *ignore_paths)
{
    *out = (job_builds){arena, sides, ignore_paths, .whole = true};
    kp_strings paths[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (sides[side].checkout)
            paths[side] = list_side(out, side);
    for (kp_side side = 0; side < KP_SIDES; side++) {
        for (size_t i = 0; i < paths[side].count; i++) {
            const char *path = paths[side].items[i], *kind = kp_map_get(&out->kinds[side], path);
            const char *other_kind = kp_map_get(&out->kinds[kp_other(side)], path);
            if (kp_equal(kind, other_kind))
                continue;
            *KP_PUSH(arena, &out->unlike) = path;
            if (kp_after(kind, "link to "))
                out->relinked = path;
        }
    }
}

/* -1 if it is not there, or if a link is on the way. */
static int open_plainly(kp_arena *arena, const char *folder, const char *path)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC | O_PATH);
    char *rest = kp_strdup(arena, path);
    for (const char *name; fd >= 0 && (name = strsep(&rest, "/"));) {
        int inner =
            openat(fd, name,
                   O_RDONLY | O_CLOEXEC | O_NOFOLLOW | (rest ? O_PATH | O_DIRECTORY : O_NONBLOCK));
        close(fd);
        fd = inner;
    }
    return fd;
}

bool builds_read(kp_str *out, kp_arena *arena, const job_builds *builds, kp_side side,
                 const char *path)
{
    const char *folder = builds->sides[side].folder;
    int fd = open_plainly(arena, folder, path);
    if (fd < 0)
        return false;
    struct stat info;
    bool fits =
        fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size <= largest_file_bytes;
    size_t size = fits ? (size_t)info.st_size : 0, done = 0;
    char *bytes = KP_NEW(arena, char, size + 1);
    for (ssize_t more; done < size && (more = read(fd, bytes + done, size - done)) > 0;)
        done += (size_t)more;
    close(fd);
    blank_folder(bytes, done, folder);
    *out = (kp_str){bytes, done};
    return fits && done == size;
}

const char *builds_hash(job_builds *builds, kp_side side, const char *path)
{
    const char *hash = kp_map_get(&builds->hashes[side], path);
    kp_arena scratch = {0};
    kp_str contents;
    if (!hash && builds_read(&contents, &scratch, builds, side, path)) {
        hash = kp_essence_hash(builds->arena, contents);
        /* A benchmark may change any other file. */
        if (kp_after(path, "source/") && kp_map_get(&builds->kinds[side], path))
            kp_map_put(&builds->hashes[side], builds->arena, kp_strdup(builds->arena, path),
                       (void *)hash);
    }
    kp_arena_free(&scratch);
    return hash;
}

bool builds_agree_on(job_builds *builds, const char *path)
{
    /* It leads to the repository, in which the two commits always differ. */
    if (kp_ends_with(path, "/.git"))
        return false;
    const char *hash = builds_hash(builds, KP_BASE, path);
    return hash && kp_equal(hash, builds_hash(builds, KP_HEAD, path));
}

const built_program *builds_compare_code(job_builds *builds, const char *path)
{
    built_program *program = kp_map_get(&builds->programs, path);
    if (program)
        return program;
    program = KP_NEW(builds->arena, built_program, 1);
    *program = (built_program){kp_strdup(builds->arena, path), .is_elf = true};
    kp_map_put(&builds->programs, builds->arena, program->path, program);
    kp_arena scratch = {0};
    kp_str files[KP_SIDES];
    for (kp_side side = 0; program->is_elf && side < KP_SIDES; side++)
        program->is_elf =
            builds_read(&files[side], &scratch, builds, side, path) && kp_is_elf(files[side]);
    kp_error why;
    if (program->is_elf && kp_code_compare(program->changed, builds->arena, files, &why) != KP_OK)
        program->doubt = kp_strdup(builds->arena, why.message);
    kp_arena_free(&scratch);
    return program;
}
