/* The second level of docs/reach.md: which files of their sides' folders a suite's processes open.
 * inotify sees that for any tool, in a sandbox too, and needs nothing of the processes. */
#pragma once

#include "runner/reach/builds.h"

typedef struct {
    const char *path;
    bool is_folder;
    bool opened_on[KP_SIDES];
} suite_input;

/* One suite's. Start it zeroed. */
typedef struct {
    KP_LIST(suite_input *) all;
    kp_map by_path;
    kp_map made[KP_SIDES]; /* What its own processes created, which is no input. */
    size_t compared;       /* How many of `all` inputs_next_difference has been through. */
    size_t files;
    const char *unseen;  /* Why some of what it opened may be missing; else NULL. */
    const char *written; /* An input that it changed; else NULL. */
    bool made_files;     /* As when it compiles, or fills a cache. */
} suite_inputs;

typedef struct {
    job_builds *builds;
    int fd;
    KP_LIST(struct watched_folder) folders; /* By their watch descriptors. */
    bool lacks_folders;                     /* Some may have been made since the last walk. */
    const char *trouble;
    suite_inputs *listener;
} input_watch;

/* It lasts as long as the builds' arena. It cannot fail: trouble makes every suite's inputs unseen.
 */
void input_watch_open(input_watch *out, job_builds *builds);
/* From now on what is opened goes to `listener`, or if that is NULL, nowhere. */
void input_watch_listen(input_watch *watch, suite_inputs *listener);
/* Takes in what has been opened. Call it several times a second, as the kernel holds only so much.
 */
void input_watch_poll(input_watch *watch);

/* The next input that differs between the sides, or NULL if there is no other so far. */
const suite_input *inputs_next_difference(suite_inputs *inputs, job_builds *builds);
