#include "runner/reach/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

struct watched_folder {
    const char *path;
    kp_side side;
};

static const char unreadable[] = "a folder of the checkout cannot be read";

static void close_watch(void *object)
{
    close(((input_watch *)object)->fd);
}

/* True if it was not watched yet. */
static bool watch_folder(input_watch *watch, kp_side side, const char *whole, const char *path)
{
    kp_arena *arena = watch->builds->arena;
    uint32_t events = IN_CREATE | IN_MOVED_TO;
    if (!builds_is_compiler_cache(path))
        events |= IN_OPEN | IN_MOVED_FROM | IN_CLOSE_WRITE;
    int number = inotify_add_watch(watch->fd, whole, events | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (number < 0) {
        watch->trouble = "not every folder can be watched; raise fs.inotify.max_user_watches";
        return false;
    }
    while (watch->folders.count <= (size_t)number)
        (void)KP_PUSH(arena, &watch->folders);
    bool is_new = !kp_equal(watch->folders.items[number].path, path);
    if (is_new)
        watch->folders.items[number] = (struct watched_folder){kp_strdup(arena, path), side};
    return is_new;
}

static void note_made(input_watch *watch, kp_side side, const char *path)
{
    kp_map *made = &watch->listener->made[side];
    kp_arena *arena = watch->builds->arena;
    if (!kp_map_get(&watch->builds->kinds[side], path) && !kp_map_get(made, path))
        kp_map_put(made, arena, kp_strdup(arena, path), made);
}

static void watch_side(input_watch *watch, kp_side side)
{
    enum { WATCHED_LEVELS_OF_A_COMPILER_CACHE = 2 };
    kp_arena scratch = {0};
    const char *folder = watch->builds->sides[side].folder;
    char *const roots[] = {kp_sprintf(&scratch, "%ssource", folder),
                           kp_sprintf(&scratch, "%scache", folder), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    bool whole = walk != NULL;
    for (FTSENT *entry; walk && !watch->trouble && (entry = fts_read(walk));) {
        whole &= entry->fts_errno == 0;
        const char *path = entry->fts_path + strlen(folder);
        bool is_in_a_new_folder = entry->fts_level > 0 && entry->fts_parent->fts_number;
        if (is_in_a_new_folder && watch->listener)
            note_made(watch, side, path);
        if (entry->fts_info != FTS_D)
            continue;
        entry->fts_number = watch_folder(watch, side, entry->fts_path, path);
        if (entry->fts_level == WATCHED_LEVELS_OF_A_COMPILER_CACHE &&
            builds_is_compiler_cache(path))
            fts_set(walk, entry, FTS_SKIP);
    }
    if (!watch->trouble && (!whole || errno != 0))
        watch->trouble = unreadable;
    if (walk)
        fts_close(walk);
    kp_arena_free(&scratch);
}

/* One suite may leave a folder, such as __pycache__, whose files the next opens in place of those
 * that they were made from. What is in such a folder now, the listener has made. */
static void watch_new_folders(input_watch *watch)
{
    if (!watch->lacks_folders || watch->trouble)
        return;
    watch->lacks_folders = false;
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (watch->builds->sides[side].checkout)
            watch_side(watch, side);
    watch->listener = NULL;
    input_watch_poll(watch); /* Drops the walk's own opens. */
}

/* Some file systems take a watch, and then report nothing. */
static bool sees_an_open(input_watch *watch)
{
    suite_inputs trial = {0};
    input_watch_listen(watch, &trial);
    const job_side *sides = watch->builds->sides;
    const char *checkout =
        sides[KP_HEAD].checkout ? sides[KP_HEAD].checkout : sides[KP_BASE].checkout;
    close(open(checkout, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    input_watch_listen(watch, NULL);
    return trial.all.count;
}

void input_watch_open(input_watch *out, job_builds *builds)
{
    *out =
        (input_watch){builds, .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .lacks_folders = true};
    if (out->fd < 0) {
        out->trouble = "inotify cannot start; raise fs.inotify.max_user_instances";
        return;
    }
    kp_arena_defer(builds->arena, close_watch, out);
    if (!builds->whole)
        out->trouble = unreadable;
    else if (!sees_an_open(out) && !out->trouble)
        out->trouble = "inotify sees nothing on the work folder's file system";
}

/* Python opens a module's bytecode in place of its source. NULL for any other file. */
static const char *source_of_bytecode(kp_arena *arena, const char *folder, const char *name)
{
    static const char cache[] = "/__pycache__";
    if (!kp_ends_with(folder, cache) || !strstr(name, ".pyc"))
        return NULL;
    return kp_sprintf(arena, "%.*s/%.*s.py", (int)(strlen(folder) - strlen(cache)), folder,
                      (int)strcspn(name, "."), name);
}

static suite_input *input_at(suite_inputs *inputs, kp_arena *arena, const char *path,
                             bool is_folder)
{
    suite_input *input = kp_map_get(&inputs->by_path, path);
    if (input)
        return input;
    input = KP_NEW(arena, suite_input, 1);
    *input = (suite_input){kp_strdup(arena, path), .is_folder = is_folder};
    *KP_PUSH(arena, &inputs->all) = input;
    kp_map_put(&inputs->by_path, arena, input->path, input);
    inputs->files += !is_folder;
    return input;
}

static void take_event(input_watch *watch, kp_arena *scratch, const struct inotify_event *event)
{
    suite_inputs *inputs = watch->listener;
    kp_arena *arena = watch->builds->arena;
    if (event->mask & IN_Q_OVERFLOW)
        inputs->unseen = "it opens files faster than they can be followed";
    if (event->wd < 0 || (size_t)event->wd >= watch->folders.count || event->mask & IN_IGNORED)
        return;
    struct watched_folder folder = watch->folders.items[event->wd];
    const char *path =
        event->len ? kp_sprintf(scratch, "%s/%s", folder.path, event->name) : folder.path;
    const char *source = event->len ? source_of_bytecode(scratch, folder.path, event->name) : NULL;
    if (event->mask & (IN_CREATE | IN_MOVED_TO)) {
        inputs->made_files = true;
        note_made(watch, folder.side, path);
        return;
    }
    if (kp_map_get(&inputs->made[folder.side], source ? source : path) ||
        builds_is_compiler_cache(path) || strstr(path, "/.pytest_cache"))
        return;
    suite_input *input = input_at(inputs, arena, source ? source : path, event->mask & IN_ISDIR);
    input->opened_on[folder.side] = true;
    if (event->mask & (IN_CLOSE_WRITE | IN_MOVED_FROM) && !source)
        inputs->written = input->path;
}

void input_watch_poll(input_watch *watch)
{
    /* A benchmark that opens files in a loop must not keep us here. */
    enum { MOST_READS = 64 };
    _Alignas(struct inotify_event) char events[1 << 16];
    ssize_t size;
    for (int i = 0; i < MOST_READS && (size = read(watch->fd, events, sizeof events)) > 0; i++) {
        kp_arena scratch = {0};
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            bool is_new_folder = event->mask & IN_ISDIR && event->mask & (IN_CREATE | IN_MOVED_TO);
            watch->lacks_folders |= is_new_folder || event->mask & IN_Q_OVERFLOW;
            if (watch->listener)
                take_event(watch, &scratch, event);
            at += sizeof *event + event->len;
        }
        kp_arena_free(&scratch);
    }
}

void input_watch_listen(input_watch *watch, suite_inputs *listener)
{
    input_watch_poll(watch);
    watch_new_folders(watch);
    watch->listener = listener;
    if (listener && watch->trouble)
        listener->unseen = watch->trouble;
}

/* Python lists each folder that it imports from, and a module that it then takes is seen opening.
 */
static bool matters_in_a_listing(const job_builds *builds, const char *path)
{
    bool is_folder = false;
    for (kp_side side = 0; side < KP_SIDES; side++)
        is_folder |= kp_equal(kp_map_get(&builds->kinds[side], path), "folder");
    return !is_folder && !kp_ends_with(path, ".py");
}

/* It has the version, and with that often the commit. */
static bool is_package_metadata(const char *path)
{
    return strstr(path, ".dist-info") || strstr(path, ".egg-info");
}

static bool listing_differs(const job_builds *builds, const char *folder)
{
    for (size_t i = 0; i < builds->unlike.count; i++) {
        const char *path = builds->unlike.items[i], *name = kp_after(path, folder);
        if (name && *name == '/' && !strchr(name + 1, '/') && matters_in_a_listing(builds, path))
            return true;
    }
    return false;
}

const suite_input *inputs_next_difference(suite_inputs *inputs, job_builds *builds)
{
    while (inputs->compared < inputs->all.count) {
        const suite_input *input = inputs->all.items[inputs->compared++];
        if (is_package_metadata(input->path))
            continue;
        if (input->is_folder ? listing_differs(builds, input->path)
                             : !builds_agree_on(builds, input->path))
            return input;
    }
    return NULL;
}
