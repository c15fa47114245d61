/* From a sandbox's table of mounts: bwrap's arguments, and paths from one view into the other. */
#include "runner/sandbox/view.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

void view_add(sandbox *box, kp_arena *arena, sandbox_mount_kind kind, const char *outside,
              const char *inside)
{
    *KP_PUSH(arena, &box->mounts) = (sandbox_mount){kind, outside, inside};
}

const char *view_below(const char *path, const char *folder)
{
    const char *rest = kp_after(path, folder);
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

const char *view_real_path(kp_arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? kp_strdup(arena, real) : NULL;
}

const char *view_link_target(kp_arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? kp_str_copy(arena, (kp_str){target, (size_t)size}) : NULL;
}

const char *view_outside(kp_arena *arena, const sandbox *box, const char *path)
{
    for (size_t i = box->mounts.count; i-- > 0;) {
        const sandbox_mount *mount = &box->mounts.items[i];
        const char *rest = view_below(path, mount->inside);
        if (rest)
            return mount->outside ? kp_sprintf(arena, "%s%s", mount->outside, rest) : NULL;
    }
    return NULL;
}

sandbox *sandbox_for_side(kp_arena *arena, const sandbox *common, const char *folder,
                          const char *work_dir, const kp_strings *shared)
{
    /* Each is a mount of its own, so none can be replaced, and the stamp beside them is unseen. */
    static const struct {
        sandbox_mount_kind kind;
        const char *name;
    } parts[] = {{MOUNT_WRITE, "source"},
                 {MOUNT_WRITE, "cache"},
                 {MOUNT_WRITE, "scratch"},
                 {MOUNT_READ, "git"}};
    if (!common)
        return NULL;
    sandbox *box = KP_NEW(arena, sandbox, 1);
    *box = *common;
    box->folder = folder;
    memset(&box->mounts, 0, sizeof box->mounts);
    for (size_t i = 0; i < common->mounts.count; i++)
        *KP_PUSH(arena, &box->mounts) = common->mounts.items[i];
    for (size_t i = 0; i < KP_COUNT(parts); i++)
        view_add(box, arena, parts[i].kind, kp_sprintf(arena, "%s%s", folder, parts[i].name),
                 kp_sprintf(arena, SANDBOX_SIDE "%s", parts[i].name));
    for (size_t i = 0; i < shared->count; i++)
        view_add(box, arena, MOUNT_READ, kp_sprintf(arena, "%s/%s", work_dir, shared->items[i]),
                 kp_sprintf(arena, SANDBOX_TOP "/%s", shared->items[i]));
    sandbox_measure_disk(box);
    return box;
}

void sandbox_share_writable(sandbox *box, kp_arena *arena, const char *work_dir, const char *path)
{
    view_add(box, arena, MOUNT_WRITE, kp_sprintf(arena, "%s/%s", work_dir, path),
             kp_sprintf(arena, SANDBOX_TOP "/%s", path));
}

const char *sandbox_inside(kp_arena *arena, const sandbox *box, const char *path)
{
    for (size_t i = box ? box->mounts.count : 0; i-- > 0;) {
        const sandbox_mount *mount = &box->mounts.items[i];
        const char *rest = mount->outside ? view_below(path, mount->outside) : NULL;
        if (rest)
            return kp_sprintf(arena, "%s%s", mount->inside, rest);
    }
    return path;
}

/* A name at a time, so that this machine never follows a link for us. */
static const char *follow(kp_arena *arena, const sandbox *box, const char *path)
{
    char *reached = kp_strdup(arena, ""), *rest = kp_strdup(arena, path);
    int links = 0;
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (kp_equal(name, "..") && *reached)
            *strrchr(reached, '/') = '\0';
        if (!*name || kp_equal(name, ".") || kp_equal(name, ".."))
            continue;
        char *next = kp_sprintf(arena, "%s/%s", reached, name);
        const char *outside = view_outside(arena, box, next);
        const char *target = outside ? view_link_target(arena, outside) : NULL;
        if (strlen(next) >= PATH_MAX || (target && ++links > MOST_LINKS))
            return NULL;
        if (target)
            rest = kp_sprintf(arena, "%s/%s", target, rest ? rest : "");
        reached = !target ? next : *target == '/' ? kp_strdup(arena, "") : reached;
    }
    return view_outside(arena, box, reached);
}

const char *sandbox_resolve(kp_arena *arena, const sandbox *box, const char *path)
{
    kp_arena scratch = {0};
    const char *found = box ? follow(&scratch, box, path) : view_real_path(&scratch, path);
    struct stat info;
    found =
        found && lstat(found, &info) == 0 && S_ISREG(info.st_mode) ? kp_strdup(arena, found) : NULL;
    kp_arena_free(&scratch);
    return found;
}

static void add_words(kp_strings *argv, kp_arena *arena, const char *const *words)
{
    for (; *words; words++)
        *KP_PUSH(arena, argv) = *words;
}

#define ADD(...) add_words(argv, arena, (const char *const[]){__VA_ARGS__, NULL})

static void add_mount(kp_strings *argv, kp_arena *arena, const sandbox_mount *mount)
{
    /* A side has no checkout before its first build, and a driver need not have every node. */
    static const char *const flags[] = {[MOUNT_READ] = "--ro-bind-try",
                                        [MOUNT_WRITE] = "--bind-try",
                                        [MOUNT_DEVICE] = "--dev-bind-try"};
    if (mount->kind == MOUNT_NO_FOLDER)
        ADD("--tmpfs", mount->inside, "--remount-ro", mount->inside);
    else if (mount->kind == MOUNT_NO_FILE)
        ADD("--ro-bind", "/dev/null", mount->inside);
    else if (mount->kind == MOUNT_LINK)
        ADD("--symlink", view_link_target(arena, mount->outside), mount->inside);
    else
        ADD(flags[mount->kind], mount->outside, mount->inside);
}

kp_strings sandbox_arguments(kp_arena *arena, const sandbox *box, const char *dir, bool network)
{
    kp_strings words = {0}, *argv = &words;
    /* In a user namespace of its own, a process could mount a tmpfs of any size. */
    ADD(box->bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent",
        "--new-session", "--as-pid-1", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev");
    const char *size = kp_sprintf(arena, "%" PRId64, box->limits.tmp_bytes);
    ADD("--size", size, "--tmpfs", "/tmp", "--size", size, "--tmpfs", "/dev/shm");
    for (size_t i = 0; i < box->mounts.count; i++)
        add_mount(argv, arena, &box->mounts.items[i]);
    if (network)
        ADD("--share-net");
    if (network && box->resolver)
        ADD("--ro-bind-try", box->resolver, box->resolver);
    ADD("--remount-ro", "/dev", "--remount-ro", "/");
    ADD("--chdir", dir ? sandbox_inside(arena, box, dir) : "/", VIEW_INIT);
    return words;
}
