/* Going on in a new process, which is the only cure for a kernel's fault. The program is started
 * again as it was, with the number of rows that are already written in a variable. */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "outcome.h"
#include "pool.h"

#define KP__ROWS_WRITTEN "KERNELPACE_ROWS_WRITTEN"

/* The words of one of /proc's lists, with `extra` places before them; NULL if it cannot be read. */
static inline char **kp__read_words(kp__pool *pool, const char *path, size_t extra)
{
    const size_t max_bytes = (size_t)8 << 20; /* More than Linux starts a program with. */
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = (char *)kp__pool_alloc(pool, max_bytes + 1);
    size_t bytes = fread(text, 1, max_bytes, file), count = extra;
    fclose(file);
    char **words = (char **)kp__pool_alloc(pool, (extra + bytes + 1) * sizeof *words);
    for (char *word = text; word < text + bytes; word += strlen(word) + 1)
        words[count++] = word;
    return words;
}

/* Returns only if that fails. The arguments and variables are the original ones, since the
 * program's own main may have changed those that we were given. */
static inline void kp__restart(size_t rows_written, kp__outcome *outcome)
{
    kp__pool pool = {NULL};
    char progress[64];
    snprintf(progress, sizeof progress, KP__ROWS_WRITTEN "=%zu", rows_written);
    char **arguments = kp__read_words(&pool, "/proc/self/cmdline", 0);
    char **variables = kp__read_words(&pool, "/proc/self/environ", 1);
    if (arguments && variables) {
        variables[0] = progress; /* getenv finds it before that of an earlier restart. */
        fflush(NULL);
        execve("/proc/self/exe", arguments, variables);
    }
    kp__end_with(outcome, KP__FAILED_ERROR,
                 "an earlier benchmark ruined the GPU's context, and restarting failed: %s",
                 strerror(errno));
    kp__pool_free(&pool);
}
