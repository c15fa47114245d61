/* What a build or a benchmark may see and use; docs/sandbox.md has the whole of it. A child enters
 * a sandbox by naming it in its child_spec. Where a function takes a NULL sandbox, that is none. */
#pragma once

#include "core/model/properties.h"
#include "runner/sandbox/init/report.h"

/* The project's work folder as it is seen from inside, where either side's folder is "side". */
#define SANDBOX_TOP "/kernelpace"
#define SANDBOX_SIDE SANDBOX_TOP "/side/"

typedef struct {
    int64_t memory_bytes, processes, output_bytes; /* For one command, with all that it starts. */
    int64_t tmp_bytes;                             /* For each of its /tmp and /dev/shm. */
    int64_t disk_bytes;                            /* For a side's folder. */
} sandbox_limits;

typedef struct {
    const char *work_dir; /* The runner's, as a real path. It is hidden. */
    const char *rootfs;   /* NULL: this machine's system folders. */
    kp_strings mounts, hidden;
    kp_strings variables;      /* NAME, or NAME=VALUE. */
    kp_strings devices;        /* The GPU's nodes. */
    kp_strings driver_folders; /* Where its libraries may lie. */
    sandbox_limits limits;
} sandbox_options;

typedef enum {
    MOUNT_READ,
    MOUNT_WRITE,
    MOUNT_DEVICE,
    MOUNT_LINK,
    MOUNT_NO_FOLDER,
    MOUNT_NO_FILE,
} sandbox_mount_kind;

typedef struct {
    sandbox_mount_kind kind;
    const char *outside, *inside;
} sandbox_mount;

typedef struct {
    const char *bwrap, *rootfs;
    const char *resolver;          /* The file that a network needs; may be NULL. */
    KP_LIST(sandbox_mount) mounts; /* A later one covers an earlier. */
    kp_properties env;
    sandbox_limits limits;

    /* The rest is set in a side's. */
    const char *folder;             /* Ends with a slash. */
    size_t running;                 /* How many commands are in it now. */
    int64_t used_bytes, free_bytes; /* About what the folder holds, and what its disk had left. */
} sandbox;

/* Makes the sandbox from which each side's is made, and tries it. The error says how to fix it. */
KP_CHECKED kp_status sandbox_open(sandbox *out, kp_arena *arena, const sandbox_options *options,
                                  kp_error *err);
/* Adds a side's folder, and read-only the `shared` paths, which are relative to `work_dir`. */
sandbox *sandbox_for_side(kp_arena *arena, const sandbox *common, const char *folder,
                          const char *work_dir, const kp_strings *shared);
/* Adds one more, which a side can also write. */
void sandbox_share_writable(sandbox *box, kp_arena *arena, const char *work_dir, const char *path);
/* bwrap's arguments, up to those of the first process. `dir` is a path of ours. */
kp_strings sandbox_arguments(kp_arena *arena, const sandbox *box, const char *dir, bool network);

/* What a path of ours is called inside. One that is not there stays as it is. */
const char *sandbox_inside(kp_arena *arena, const sandbox *box, const char *path);
/* Our real path for the regular file that `path` leads to inside, with links followed as they would
 * be there. NULL if there is none. It holds while no process of the sandbox is alive. */
const char *sandbox_resolve(kp_arena *arena, const sandbox *box, const char *path);

/* What a folder takes of its disk. It is not `whole` if some of it could not be read. */
int64_t sandbox_folder_bytes(bool *out_whole, const char *folder);
/* Adds up the side's folder, which takes a while. */
void sandbox_measure_disk(sandbox *box);
/* One system call, unless the disk has filled by as much as the side had left. */
bool sandbox_disk_is_over(sandbox *box);
/* Says what a command did, as in "used more than...", and names the flag. */
const char *sandbox_limit_text(kp_arena *arena, const sandbox *box, sandbox_limit limit);

/* Whether to remove an entry. */
typedef bool sandbox_sweeper(void *context, const char *relative_path);
/* Removes what might mislead us from a folder that a sandbox could write, following no link. With
 * no `unwanted`, that is all but files and folders. False if it could not see or remove everything.
 */
bool sandbox_sweep(const char *folder, sandbox_sweeper *unwanted, void *context);
