#include "runner/job/locks.h"

#include "core/base/clock.h"
#include "core/base/file.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { RETRY_MS = 100 };

static kp_status wait_for(kp_arena *arena, const char *path, const char *what, double fraction,
                          const observer *watcher, kp_error *err)
{
    kp_status status = kp_file_lock(arena, path, err);
    if (status == KP_CONFLICT)
        observer_note(watcher, "waiting for %s, which another job is using", what);
    while (status == KP_CONFLICT) {
        observer_phase(watcher, fraction, "waiting for %s", what);
        KP_TRY(observer_check(watcher, err));
        kp_sleep_ms(RETRY_MS);
        status = kp_file_lock(arena, path, err);
    }
    return status;
}

/* Every user of the machine must come to the same folder, so this asks whether all of them can
 * write there, and not whether we can. systemd gives a service its own /tmp, hence /run/lock first.
 */
static const char *lock_folder(void)
{
    const char *chosen = getenv("KERNELPACE_LOCK_DIR");
    if (chosen && *chosen)
        return chosen;
    struct stat info;
    return stat("/run/lock", &info) == 0 && info.st_mode & S_IWOTH ? "/run/lock" : "/tmp";
}

static const char *device_path(kp_arena *arena, const gpu *device)
{
    return kp_sprintf(arena, "%s/kernelpace-%s.lock", lock_folder(),
                      device ? gpu_uuid(device) : "cpu");
}

kp_status lock_device(kp_arena *arena, const gpu *device, const observer *watcher, kp_error *err)
{
    return wait_for(arena, device_path(arena, device), device ? "the GPU" : "the CPU", 0.25,
                    watcher, err);
}

kp_status lock_device_if_free(kp_arena *arena, const gpu *device, kp_error *err)
{
    return kp_file_lock(arena, device_path(arena, device), err);
}

kp_status lock_work_dir(kp_arena *arena, const char *work_dir, const observer *watcher,
                        kp_error *err)
{
    return wait_for(arena, kp_sprintf(arena, "%s/lock", work_dir), "the work folder", 0, watcher,
                    err);
}

void lock_give_way(void)
{
    kp_sleep_ms(RETRY_MS + RETRY_MS / 5);
}
