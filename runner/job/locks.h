/* Locks between processes. Each waits its turn, and is held until `arena` is freed or the process
 * ends, however that happens. */
#pragma once

#include "runner/observer.h"
#include "runner/probe/gpu.h"

/* One measurement at a time on each GPU, or on a machine with none (`device` is NULL). */
KP_CHECKED kp_status lock_device(kp_arena *arena, const gpu *device, const observer *watcher,
                                 kp_error *err);
/* KP_CONFLICT, where lock_device would wait. */
KP_CHECKED kp_status lock_device_if_free(kp_arena *arena, const gpu *device, kp_error *err);
KP_CHECKED kp_status lock_work_dir(kp_arena *arena, const char *work_dir, const observer *watcher,
                                   kp_error *err);
/* Pauses for long enough that a process which waits for a released lock takes it. */
void lock_give_way(void);
