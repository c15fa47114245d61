/* Runs a whole harness program inside a cmocka test, from C or C++.
 *
 * The harness comes from its parts, so that the linter and the sanitizers name those files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "main.h"

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

typedef struct {
    int status;
    char out[65536]; /* Standard output; or, from `serve`, what the runner received. */
    char err[2048];
} program_result;

/* Each test file scripts its own clock. */
static int64_t scripted_now_ns(void);

/* A real one would start the test program again. */
static inline void refuse_restart(size_t rows_written, kp__outcome *outcome)
{
    kp__end_with(outcome, KP__FAILED_ERROR, "no restart after row %zu", rows_written);
}

/* `flags` are separated by spaces. The result lasts until the next run. */
static inline program_result *run(void (*define)(kp_suite *), const char *flags)
{
    static program_result result;
    char line[512], *argv[16];
    int argc = 0;
    memset(&result, 0, sizeof result);
    snprintf(line, sizeof line, "bench %s", flags);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;

    FILE *out = fmemopen(result.out, sizeof result.out, "w");
    FILE *err = fmemopen(result.err, sizeof result.err, "w");
    kp__process process = {argc, argv, out, err, {scripted_now_ns, 1}, refuse_restart};
    result.status = kp__main(&process, define);
    fclose(out);
    fclose(err);
    return &result;
}

/* Plays a runner that sends all of `requests` and then closes its end. */
static inline program_result *serve(void (*define)(kp_suite *), const char *requests)
{
    int sockets[2];
    char number[16];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    assert_int_equal(write(sockets[0], requests, strlen(requests)), strlen(requests));
    shutdown(sockets[0], SHUT_WR);
    snprintf(number, sizeof number, "%d", sockets[1]);
    setenv("KERNELPACE_FD", number, 1);
    program_result *result = run(define, "");
    unsetenv("KERNELPACE_FD");

    assert_string_equal(result->out, "");
    shutdown(sockets[1], SHUT_WR);
    assert_true(recv(sockets[0], result->out, sizeof result->out - 1, MSG_WAITALL) > 0);
    close(sockets[0]);
    close(sockets[1]);
    return result;
}

/* What followed the `ready` line. */
static inline const char *replies(const program_result *result)
{
    const char *ready = strstr(result->out, "\nready\t");
    return ready ? ready + strlen("\nready\tcpu\n") : result->out;
}

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)

static inline void check_contains(const char *text, const char *part, bool wanted, const char *file,
                                  int line)
{
    if ((strstr(text, part) != NULL) == wanted)
        return;
    print_error("%s \"%s\" in:\n%s\n", wanted ? "no" : "unwanted", part, text);
    _fail(file, line);
}

/* A set-up function: no test sees the variables of another, or of whoever runs it. */
static inline int clear_variables(void **unused)
{
    (void)unused;
    return clearenv();
}
