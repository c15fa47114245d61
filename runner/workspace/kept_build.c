#include "runner/workspace/kept_build.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "core/base/map.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* A build also reads what no key can list, such as headers in a mount, or the network. */
enum { LONGEST_KEPT_S = 86400, STAMP_LIMIT_BYTES = 1 << 30 };

extern const kp_embedded_file harness_files[];

static const char *stamp_path(kp_arena *arena, const job_side *side)
{
    return kp_sprintf(arena, "%sstamp", side->folder);
}

/* Each changes when a package is installed, which may bring new headers or static libraries. */
static void write_package_times(kp_writer *recipe, kp_arena *arena, const sandbox *box)
{
    static const char *const records[] = {"/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite",
                                          "/etc/ld.so.cache"};
    for (size_t i = 0; i < KP_COUNT(records); i++) {
        struct stat info = {0};
        stat(kp_sprintf(arena, "%s%s", box && box->rootfs ? box->rootfs : "", records[i]), &info);
        kp_write_int(recipe, NULL, info.st_mtime);
    }
}

const char *kept_build_key(kp_arena *arena, const job_side *side, const char *machine,
                           bool with_network)
{
    /* The shell's own notes; and a build serves any GPU of one kind, as on a cluster. */
    static const char *const incidental[] = {"_", "OLDPWD", "SHLVL", "CUDA_VISIBLE_DEVICES", NULL};
    kp_properties env = {0};
    for (size_t i = 0; i < side->env.count; i++)
        if (kp_word_index(side->env.items[i].key, incidental) < 0)
            *KP_PUSH(arena, &env) = side->env.items[i];
    kp_properties_sort(&env);

    kp_writer recipe = kp_writer_new(arena);
    kp_write_string(&recipe, NULL, side->tree);
    kp_write_string(&recipe, NULL, side->config.build);
    kp_properties_write(&recipe, NULL, &env);
    kp_write_string(&recipe, NULL, machine);
    kp_write_bool(&recipe, NULL, with_network);
    kp_write_string(&recipe, NULL, side->box ? side->box->rootfs : NULL);
    write_package_times(&recipe, arena, side->box);
    kp_buf_append(&recipe.text, kp_embedded_find(harness_files, "kernelpace.h"));
    return kp_sha256(arena, kp_buf_str(&recipe.text));
}

typedef struct {
    kp_arena *arena;
    const char *checkout;
    kp_buf listing; /* When saving: each path and its state, with a NUL after either. */
    kp_map states;  /* When restoring: those states, by path. */
    size_t unchanged;
} file_walk;

/* A folder's size and time change with its entries, which are listed themselves. */
static const char *state_of(const file_walk *walk, const char *path)
{
    struct stat info = {0};
    lstat(kp_sprintf(walk->arena, "%s/%s", walk->checkout, path), &info);
    if (S_ISDIR(info.st_mode))
        return "folder";
    return kp_sprintf(walk->arena, "%o %" PRId64 " %" PRId64 ".%ld", info.st_mode,
                      (int64_t)info.st_size, (int64_t)info.st_mtime, info.st_mtim.tv_nsec);
}

static bool list_entry(void *context, const char *path)
{
    file_walk *walk = context;
    const char *state = state_of(walk, path);
    kp_buf_append(&walk->listing, (kp_str){path, strlen(path) + 1});
    kp_buf_append(&walk->listing, (kp_str){state, strlen(state) + 1});
    return false;
}

static bool is_added(void *context, const char *path)
{
    file_walk *walk = context;
    const char *state = kp_map_get(&walk->states, path);
    walk->unchanged += state && kp_equal(state, state_of(walk, path));
    return !state;
}

static bool restore(file_walk *walk, const job_side *side, const char *key)
{
    const char *path = stamp_path(walk->arena, side);
    struct stat info;
    kp_str stamp;
    kp_error unread;
    if (stat(path, &info) != 0 || kp_unix_ms() / 1000 - info.st_mtime > LONGEST_KEPT_S ||
        kp_file_read(&stamp, walk->arena, path, STAMP_LIMIT_BYTES, &unread) != KP_OK ||
        !kp_equal(stamp.data, key))
        return false;
    const char *at = stamp.data + strlen(key) + 1, *end = stamp.data + stamp.size;
    for (const char *state; at < end && (state = at + strlen(at) + 1) < end;
         at = state + strlen(state) + 1)
        kp_map_put(&walk->states, walk->arena, at, (void *)state);
    return sandbox_sweep(side->checkout, is_added, walk) && walk->unchanged == walk->states.count;
}

bool kept_build_restore(const job_side *side, const char *key)
{
    kp_arena scratch = {0};
    bool restored = restore(&(file_walk){&scratch, .checkout = side->checkout}, side, key);
    kp_arena_free(&scratch);
    return restored;
}

void kept_build_save(const job_side *side, const char *key)
{
    kp_arena scratch = {0};
    file_walk walk = {&scratch, side->checkout, .listing = {.arena = &scratch}};
    kp_buf_append(&walk.listing, (kp_str){key, strlen(key) + 1});
    if (sandbox_sweep(side->checkout, list_entry, &walk)) {
        kp_error ignored; /* With no stamp, the next job only builds again. */
        kp_status status =
            kp_file_write(stamp_path(&scratch, side), kp_buf_str(&walk.listing), 0644, &ignored);
        (void)status;
    }
    kp_arena_free(&scratch);
}

kp_status kept_build_remove(const job_side *side, kp_arena *arena, kp_error *err)
{
    KP_TRY(kp_file_remove(stamp_path(arena, side), err));
    KP_TRY(kp_file_remove(side->checkout, err));
    return kp_file_remove(kp_sprintf(arena, "%sgit", side->folder), err);
}
