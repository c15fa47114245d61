/* Chooses what every sandbox of a runner sees, and proves that one starts. */
#include "core/base/file.h"
#include "runner/sandbox/child.h"
#include "runner/sandbox/view.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRIVER_FOLDER SANDBOX_TOP "/driver"
#define RESOLVER "/etc/resolv.conf"
enum { TRIAL_TIMEOUT_MS = 60000 };

extern const kp_embedded_file sandbox_files[];

/* A runner that is root owns /etc's secrets even with no capabilities, so only these are shown. */
static const char etc_names[] =
    "{alternatives,ld.so.cache,ld.so.conf,ld.so.conf.d,passwd,group,nsswitch.conf,hosts,localtime,"
    "os-release,debian_version,protocols,services,ssl/certs,ssl/openssl.cnf,pki/tls/certs,"
    "pki/ca-trust,python3*,java-*,OpenCL,vulkan}";
static const char sys_names[] = "{devices,bus,class,module,kernel/mm}";
static const char driver_names[] = "{libcuda.so,libcudadebugger.so,libnvcuvid.so,libnvidia-}*";

/* The paths in `folder` that fit `names`. */
static kp_strings find(kp_arena *arena, const char *folder, const char *names)
{
    kp_buf pattern = {.arena = arena};
    for (const char *c = folder; *c; c++)
        kp_buf_printf(&pattern, "%s%c", strchr("*?[{\\", *c) ? "\\" : "", *c);
    kp_buf_printf(&pattern, "/%s", names);
    kp_strings paths = {0};
    glob_t found = {0};
    bool any = glob(kp_buf_text(&pattern), GLOB_BRACE, NULL, &found) == 0;
    for (size_t i = 0; any && i < found.gl_pathc; i++)
        *KP_PUSH(arena, &paths) = kp_strdup(arena, found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

static void show(sandbox *box, kp_arena *arena, const char *path, const char *inside)
{
    const char *real = view_real_path(arena, path);
    if (real)
        view_add(box, arena, MOUNT_READ, real, inside);
}

static void show_all(sandbox *box, kp_arena *arena, const char *folder, const char *names)
{
    kp_strings paths = find(arena, folder, names);
    for (size_t i = 0; i < paths.count; i++)
        show(box, arena, paths.items[i], paths.items[i]);
}

/* An empty folder is left out, so that the operator can mount something under its name. */
static void show_root(sandbox *box, kp_arena *arena, const char *root, const char *names)
{
    static const char *const ours[] = {"/dev", "/proc", "/sys", "/tmp", "/run", SANDBOX_TOP, NULL};
    kp_strings paths = find(arena, root, names);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *inside = path + strlen(root);
        if (kp_word_index(inside, ours) >= 0)
            continue;
        if (view_link_target(arena, path))
            view_add(box, arena, MOUNT_LINK, path, inside);
        else if (find(arena, path, "*").count)
            show(box, arena, path, inside);
    }
}

static kp_status show_system(sandbox *box, kp_arena *arena, const char *rootfs, kp_error *err)
{
    show_all(box, arena, "/sys", sys_names);
    if (rootfs) {
        box->rootfs = view_real_path(arena, rootfs);
        if (!box->rootfs || kp_equal(box->rootfs, "/"))
            return kp_fail(err, KP_INVALID, "--rootfs %s is not the folder of an image", rootfs);
        show_root(box, arena, box->rootfs, "*");
        if (!sandbox_resolve(arena, box, "/bin/sh"))
            return kp_fail(err, KP_INVALID, "--rootfs %s has no /bin/sh", rootfs);
        box->resolver = sandbox_resolve(arena, box, RESOLVER) ? RESOLVER : NULL;
        return KP_OK;
    }
    show_root(box, arena, "", "{usr,bin,sbin,lib,lib32,lib64,libx32}");
    show_all(box, arena, "/etc", etc_names);
    const char *cuda = view_real_path(arena, "/usr/local/cuda");
    if (cuda && !view_outside(arena, box, cuda))
        show(box, arena, cuda, cuda);
    box->resolver = RESOLVER;
    return KP_OK;
}

static kp_status show_mount(sandbox *box, kp_arena *arena, const char *path, kp_error *err)
{
    const char *real = view_real_path(arena, path);
    if (!real)
        return kp_error_errno(err, "--mount %s", path), KP_INVALID;
    if (kp_equal(real, "/") || kp_equal(real, "/tmp") || view_below(real, "/proc") ||
        view_below(real, "/dev") || view_below(real, SANDBOX_TOP))
        return kp_fail(err, KP_INVALID, "--mount %s would cover the sandbox's own", path);
    show(box, arena, real, real);
    if (*path == '/' && !strstr(path, "/.") && !view_outside(arena, box, path))
        show(box, arena, real, path);
    return KP_OK;
}

/* Wherever a mount would show it. */
static kp_status hide(sandbox *box, kp_arena *arena, const char *path, kp_error *err)
{
    const char *real = view_real_path(arena, path);
    struct stat info;
    if (!real || stat(real, &info) != 0)
        return kp_error_errno(err, "cannot hide %s", path), KP_INVALID;
    for (size_t i = box->mounts.count; i-- > 0;) {
        sandbox_mount mount = box->mounts.items[i];
        if (mount.kind != MOUNT_READ)
            continue;
        if (view_below(mount.outside, real))
            return kp_fail(err, KP_INVALID, "%s cannot be mounted, since builds must not see %s",
                           mount.outside, real);
        const char *rest = view_below(real, mount.outside);
        const char *inside = rest ? kp_sprintf(arena, "%s%s", mount.inside, rest) : NULL;
        if (inside && view_outside(arena, box, inside))
            view_add(box, arena, S_ISDIR(info.st_mode) ? MOUNT_NO_FOLDER : MOUNT_NO_FILE, NULL,
                     inside);
    }
    return KP_OK;
}

/* Only the driver's own files: their folder may hold anything, or another system's libc. */
static void show_driver(sandbox *box, kp_arena *arena, const kp_strings *folders)
{
    size_t before = box->mounts.count;
    for (size_t i = 0; i < folders->count; i++) {
        kp_strings paths = find(arena, folders->items[i], driver_names);
        for (size_t j = 0; j < paths.count; j++) {
            const char *path = paths.items[j];
            const char *inside = kp_sprintf(arena, DRIVER_FOLDER "%s", strrchr(path, '/'));
            if ((box->rootfs || !sandbox_resolve(arena, box, path)) &&
                !view_outside(arena, box, inside))
                show(box, arena, path, inside);
        }
    }
    const char *others = kp_properties_get(&box->env, "LD_LIBRARY_PATH");
    if (box->mounts.count > before)
        kp_properties_set(&box->env, arena, "LD_LIBRARY_PATH",
                          others && *others ? kp_sprintf(arena, "%s:" DRIVER_FOLDER, others)
                                            : DRIVER_FOLDER);
}

static kp_status choose_variables(sandbox *box, kp_arena *arena, const kp_strings *named,
                                  kp_error *err)
{
    static const char *const passed[] = {"PATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "TZ"};
    kp_properties_set(&box->env, arena, "PATH", CHILD_USUAL_PATH ":/usr/local/cuda/bin");
    kp_properties_set(&box->env, arena, "HOME", SANDBOX_SIDE "cache");
    for (size_t i = 0; !box->rootfs && i < KP_COUNT(passed); i++)
        kp_properties_set(&box->env, arena, passed[i], getenv(passed[i]));
    kp_properties allowed = child_environment(arena);
    for (size_t i = 0; i < named->count; i++) {
        const char *given = named->items[i], *equals = strchr(given, '=');
        const char *name = kp_str_copy(arena, (kp_str){given, strcspn(given, "=")});
        const char *value = equals ? equals + 1 : kp_properties_get(&allowed, name);
        if (!value || !*name)
            return kp_fail(err, KP_INVALID, "--env %s: %s", name,
                           getenv(name) ? "builds never get that variable" : "it is not set");
        kp_properties_set(&box->env, arena, name, value);
    }
    return KP_OK;
}

static kp_status try_out(sandbox *box, kp_arena *arena, kp_error *err)
{
    child *process;
    child_spec spec = {.command = "true", .env = &box->env, .box = box};
    KP_TRY(child_start(&process, arena, &spec, err));
    if (child_wait(process, TRIAL_TIMEOUT_MS, err) == KP_OK)
        return KP_OK;
    return kp_fail(err, KP_FAILED,
                   "a trial of the sandbox %s\nIt needs bubblewrap 0.8 or later, and user "
                   "namespaces. On Ubuntu "
                   "24.04 give bwrap an AppArmor profile, and in a container allow namespaces; "
                   "docs/sandbox.md shows how. Or give --no-sandbox, if you trust all the code",
                   kp_strdup(arena, err->message));
}

/* The one that the release archive, or the quick start, has put beside the executable; or NULL. */
static const char *own_bwrap(kp_arena *arena)
{
    char self[PATH_MAX];
    const char *path =
        realpath("/proc/self/exe", self) ? kp_sprintf(arena, "%s-bwrap", self) : NULL;
    return path && access(path, X_OK) == 0 ? path : NULL;
}

kp_status sandbox_open(sandbox *out, kp_arena *arena, const sandbox_options *options, kp_error *err)
{
    const char *hosts = child_find_program(arena, "bwrap"), *ours = own_bwrap(arena);
    *out = (sandbox){.bwrap = hosts ? hosts : ours, .limits = options->limits};
    if (!out->bwrap)
        return kp_fail(err, KP_FAILED,
                       "the sandbox needs bwrap, which is not on $PATH; install it (apt install "
                       "bubblewrap), or give --no-sandbox, if you trust all the code");
    KP_TRY(show_system(out, arena, options->rootfs, err));
    for (size_t i = 0; i < options->mounts.count; i++)
        KP_TRY(show_mount(out, arena, options->mounts.items[i], err));
    KP_TRY(hide(out, arena, options->work_dir, err));
    for (size_t i = 0; i < options->hidden.count; i++)
        KP_TRY(hide(out, arena, options->hidden.items[i], err));
    KP_TRY(choose_variables(out, arena, &options->variables, err));
    show_driver(out, arena, &options->driver_folders);
    for (size_t i = 0; i < options->devices.count; i++)
        view_add(out, arena, MOUNT_DEVICE, options->devices.items[i], options->devices.items[i]);

    /* No project's name starts with a dot. */
    const char *init = kp_sprintf(arena, "%s/.sandbox-init", options->work_dir);
    KP_TRY(kp_file_write(init, kp_embedded_find(sandbox_files, "init"), 0755, err));
    view_add(out, arena, MOUNT_READ, init, VIEW_INIT);
    /* The host's comes first, as AppArmor may allow namespaces to that alone. It may be too old. */
    kp_status status = try_out(out, arena, err);
    if (status == KP_OK || !hosts || !ours)
        return status;
    out->bwrap = ours;
    return try_out(out, arena, err);
}
