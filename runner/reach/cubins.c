#include "runner/reach/cubins.h"

#include "core/base/file.h"

#include <sys/inotify.h>
#include <unistd.h>

struct cache_folder {
    const char *path;
    kp_side side;
};

static void watch_folder(cubin_watch *watch, kp_arena *arena, kp_side side, const char *path)
{
    if (watch->fd < 0 && kp_file_exists(path))
        watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int number = inotify_add_watch(watch->fd, path, IN_OPEN | IN_ONLYDIR | IN_DONT_FOLLOW);
    while (number >= 0 && watch->folders.count <= (size_t)number)
        (void)KP_PUSH(arena, &watch->folders);
    if (number >= 0)
        watch->folders.items[number] = (struct cache_folder){path, side};
}

cubin_watch cubin_watch_start(kp_arena *scratch, const job_side sides[KP_SIDES])
{
    cubin_watch watch = {.fd = -1};
    for (kp_side side = 0; side < KP_SIDES; side++) {
        if (!sides[side].checkout)
            continue;
        /* side_environment names these. Inductor compiles into Triton's. */
        const char *cache = kp_sprintf(scratch, "%scache", sides[side].folder);
        kp_strings entries = kp_folder_entries(scratch, kp_sprintf(scratch, "%s/triton", cache));
        for (size_t i = 0; i < entries.count; i++)
            watch_folder(&watch, scratch, side, entries.items[i]);
        watch_folder(&watch, scratch, side, kp_sprintf(scratch, "%s/cupy", cache));
    }
    return watch;
}

static void take_event(loaded_cubins loaded[KP_SIDES], kp_arena *arena, const cubin_watch *watch,
                       const struct inotify_event *event)
{
    if (event->wd < 0 || (size_t)event->wd >= watch->folders.count || !event->len ||
        !kp_ends_with(event->name, ".cubin"))
        return;
    struct cache_folder folder = watch->folders.items[event->wd];
    loaded_cubins *own = &loaded[folder.side];
    const char *path = kp_sprintf(arena, "%s/%s", folder.path, event->name);
    if (!kp_map_get(&own->known, path))
        kp_map_put(&own->known, arena, *KP_PUSH(arena, &own->paths) = path, own);
}

void cubin_watch_end(loaded_cubins loaded[KP_SIDES], kp_arena *arena, cubin_watch *watch)
{
    if (watch->fd < 0)
        return;
    _Alignas(struct inotify_event) char events[1 << 16];
    for (ssize_t size; (size = read(watch->fd, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_event(loaded, arena, watch, event);
            at += sizeof *event + event->len;
        }
    }
    close(watch->fd);
}
