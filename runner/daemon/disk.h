/* Bounds what the projects' folders take of the disk. All in them can be fetched or built again. */
#pragma once

#include "core/base/str.h"

/* 0 if there are no inodes left. INT64_MAX if it cannot be told. */
int64_t disk_free_bytes(const char *folder);
/* Gives the project's folder, and keeps it from being emptied while `held` lives. */
KP_CHECKED kp_status disk_use_project(const char **out, kp_arena *held, const char *work_dir,
                                      const char *project_key, kp_error *err);
/* Empties projects' folders, the one used longest ago first, until they hold at most `limit_bytes`
 * and the disk has room to start a job. Fails if it still has none. */
KP_CHECKED kp_status disk_make_room(const char *work_dir, int64_t limit_bytes, kp_error *err);
/* Whether a file of that size fits in the folder now, within any quota. */
bool disk_can_take(const char *folder, int64_t bytes);
