/* Child processes. Every one of them starts in child_start, in a sandbox or not. A child leads its
 * own process group, and the whole group ends with it; in a sandbox, every process does. */
#pragma once

#include "core/model/properties.h"
#include "runner/observer.h"
#include "runner/sandbox/sandbox.h"

#include <sys/types.h>

/* This executable, for the work that it does in a process of its own. */
#define CHILD_SELF "/proc/self/exe"
#define CHILD_USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define CHILD_FIRST_CORE (~0U)
enum { CHILD_SOCKET_FD = 3, CHILD_TAIL_BYTES = 16384 };

typedef enum {
    OUTPUT_KEPT,   /* Only its end is kept, to explain a failure. */
    OUTPUT_LOGGED, /* It also goes to the observer. */
    OUTPUT_SHARED, /* It goes to our stderr. For a daemon of ours, which is asked to stop first. */
} child_output;

typedef struct {
    /* A line for sh and its "$@", or else a program's path and its arguments. */
    const char *command;
    const char *const *argv;    /* Ends with NULL. With a command, it may be NULL. */
    const char *const *wrapper; /* With a command: a program that starts its shell. May be NULL. */
    /* The command is a user's, and must stop at its first failure, in a pipe too. */
    bool strict;
    const char *dir; /* NULL: ours. */
    const kp_properties *env;
    child_output output;
    bool with_socket; /* The child gets its end as CHILD_SOCKET_FD. */
    /* 0: any core. N holds it to the Nth of our cores, counting from the last, and
     * CHILD_FIRST_CORE to the one that timings take last. */
    unsigned core_from_last;
    const observer *watcher; /* May be NULL. */
    /* NULL: none. `dir` is a path of ours, but those in the rest must be as it sees them. */
    sandbox *box;
    bool with_network; /* For a sandbox; any other child has ours. */
} child_spec;

/* What a child that failed seems to have lacked. */
typedef enum { LACKED_NOTHING, LACKED_DISK, LACKED_TIME_OR_MEMORY } child_lack;

typedef struct {
    pid_t pid;    /* 0 once it has been stopped. */
    pid_t sender; /* The process that last wrote to the socket, as we know it; 0 if none has. */
    int pid_fd, output_fd, socket_fd, control_fd;
    sandbox *box;
    sandbox_limit passed_limit;
    child_lack lacked; /* Set once it has failed. */
    int64_t output_bytes;
    child_output output;
    const observer *watcher;
    int64_t started_ns, ended_ns; /* Once it has ended, they lack a sandbox's own start. */
    char tail[CHILD_TAIL_BYTES];
    size_t tail_bytes;
} child;

/* Our environment, without our token and whatever would mislead a build or a harness. */
kp_properties child_environment(kp_arena *arena);
/* The path of a program on our own PATH, or NULL. */
const char *child_find_program(kp_arena *arena, const char *name);
/* The text as one word for sh. */
const char *child_quote(kp_arena *arena, const char *text);

/* The child is stopped when `arena` is freed. A failure is this machine's: KP_UNAVAILABLE. */
KP_CHECKED kp_status child_start(child **out, kp_arena *arena, const child_spec *spec,
                                 kp_error *err);

/* Once a side's last sandboxed child has stopped, its scratch folder has only folders and plain
 * files.
 *
 * Waits for the child to end, and stops it. KP_FAILED and KP_TIMEOUT are the child's own fault, and
 * their message says how it ended, followed by the lines of its output that best explain why. */
KP_CHECKED kp_status child_wait(child *process, int64_t timeout_ms, kp_error *err);
/* Waits for bytes on the socket and appends them. If the child ends first, it fails as child_wait
 * does, or with KP_NOT_FOUND where that would succeed. Time is counted from `since_ms`. */
KP_CHECKED kp_status child_receive(kp_buf *into, child *process, int64_t since_ms,
                                   int64_t timeout_ms, kp_error *err);
/* A child that is gone shows in the next child_receive. */
void child_send(child *process, kp_str bytes);
/* Holds the main thread of `sender` to a core, as `core_from_last` in child_spec. */
void child_pin_sender(const child *process, unsigned core_from_last);
/* Stops all threads of `sender`, or lets them go on. */
void child_pause_sender(const child *process, bool paused);
/* Lets the child read the end of its input. */
void child_hang_up(child *process);

/* Whether the end of its output has one of the phrases, which end with NULL. Case is ignored. */
bool child_has_said(const child *process, const char *const *phrases);
/* Whether a message has the system's words for a full disk or a spent quota. */
bool child_blames_disk(const char *message);

bool child_has_ended(const child *process);
/* Does nothing to a child that has been stopped. */
void child_stop(child *process);

static inline bool child_is_to_blame(kp_status status)
{
    return status == KP_FAILED || status == KP_TIMEOUT;
}
