/* Whole files and folders. Every error names the path. */
#pragma once

#include "core/base/str.h"

#include <sys/types.h>

/* A file that the build put into the executable. A table of them ends with a NULL name. */
typedef struct {
    const char *name;
    const char *start, *end;
} kp_embedded_file;

/* The contents end in a NUL. KP_NOT_FOUND if there is no such file, KP_TOO_LARGE past the limit. */
KP_CHECKED kp_status kp_file_read(kp_str *out, kp_arena *arena, const char *path,
                                  size_t limit_bytes, kp_error *err);
/* The same for a file that the user names, which may be a pipe. NULL is standard input. */
KP_CHECKED kp_status kp_file_read_stream(kp_str *out, kp_arena *arena, const char *path,
                                         size_t limit_bytes, kp_error *err);
/* Maps a regular file of any size for as long as `arena` lives. Nothing may shorten it meanwhile.
 */
KP_CHECKED kp_status kp_file_map(kp_str *out, kp_arena *arena, const char *path, kp_error *err);
/* Replaces the file in one step, and has it on disk before returning. */
KP_CHECKED kp_status kp_file_write(const char *path, kp_str contents, mode_t mode, kp_error *err);
/* Replaces `to` in one step, and has the new name on disk before returning. */
KP_CHECKED kp_status kp_file_rename(const char *from, const char *to, kp_error *err);
/* For a file that need not outlive a crash. It does not wait for the disk. */
KP_CHECKED kp_status kp_file_write_scratch(const char *path, kp_str contents, kp_error *err);
bool kp_file_exists(const char *path);
/* Removes a file or a folder with all in it, following no link. Absence is no error. */
KP_CHECKED kp_status kp_file_remove(const char *path, kp_error *err);

/* Makes the folder with `mode`, and its missing parents, and gives its absolute path. */
KP_CHECKED kp_status kp_folder_make(const char **out, kp_arena *arena, const char *path,
                                    mode_t mode, kp_error *err);

/* The path of each entry, in no order; none if the folder cannot be read. */
kp_strings kp_folder_entries(kp_arena *arena, const char *folder);

/* Takes the exclusive lock of a file that is created if need be, for as long as `arena` lives or
 * until the process ends. KP_CONFLICT if another holds it. Children do not inherit it. */
KP_CHECKED kp_status kp_file_lock(kp_arena *arena, const char *path, kp_error *err);

/* The contents of the file of that name; `data` is NULL if there is none. */
kp_str kp_embedded_find(const kp_embedded_file *table, const char *name);
