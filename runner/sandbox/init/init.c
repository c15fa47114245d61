/* A sandbox's first process. From outside, a signal looks like an exit status and bwrap's start
 * like the command's time, so this runs the command and reports on it. It is a static program of
 * its own, since it must start in any image. Nothing in the sandbox can signal or trace it. */
#include "runner/sandbox/init/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 200, FIRST_COMMAND_WORD = 5, TEXT_BYTES = 8192 };

typedef struct {
    long long core, memory_bytes, processes, file_bytes;
} orders;

static int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool read_proc(char text[TEXT_BYTES], const char *pid, const char *name)
{
    char path[320];
    snprintf(path, sizeof path, "/proc/%s/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, TEXT_BYTES - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    return true;
}

static long long figure(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

/* The quick count takes a page for each process that shares it. The exact one walks page tables. */
static sandbox_limit look(const orders *given, bool exactly)
{
    DIR *all = opendir("/proc");
    if (!all)
        return LIMIT_UNWATCHABLE;
    long long kib = 0, threads = 0;
    bool blind = false;
    char text[TEXT_BYTES];
    for (const struct dirent *entry; threads <= given->processes && (entry = readdir(all));) {
        if (strtol(entry->d_name, NULL, 10) <= 1)
            continue;
        if (!read_proc(text, entry->d_name, "status")) {
            blind |= errno != ENOENT && errno != ESRCH;
            continue;
        }
        threads += figure(text, "\nThreads:");
        long long own_kib = figure(text, "\nRssAnon:") + figure(text, "\nRssShmem:");
        kib += figure(text, "\nVmSwap:");
        if (exactly && read_proc(text, entry->d_name, "smaps_rollup"))
            own_kib = figure(text, "\nPss_Anon:") + figure(text, "\nPss_Shmem:");
        kib += own_kib;
    }
    closedir(all);
    if (threads > given->processes)
        return LIMIT_PROCESSES;
    if (kib > given->memory_bytes / 1024)
        return exactly ? LIMIT_MEMORY : look(given, true);
    return blind ? LIMIT_UNWATCHABLE : LIMIT_NONE;
}

static void unwrap_variables(void)
{
    size_t kept = 0, size = strlen(INIT_VARIABLE_PREFIX);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, INIT_VARIABLE_PREFIX, size) == 0)
            environ[kept++] = *entry + size;
    environ[kept] = NULL;
}

static void set_limit(int resource, long long value)
{
    setrlimit(resource, &(struct rlimit){(rlim_t)value, (rlim_t)value});
}

static _Noreturn void become_command(const orders *given, char **argv)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (given->core >= 0) {
        cpu_set_t cores;
        CPU_ZERO(&cores);
        CPU_SET(given->core, &cores);
        sched_setaffinity(0, sizeof cores, &cores);
    }
    /* These hold between two looks, and leave room for a look to name the limit. */
    set_limit(RLIMIT_NPROC, 2 * given->processes + 64);
    set_limit(RLIMIT_FSIZE, 2 * given->file_bytes);
    execve(argv[0], argv, environ);
    fprintf(stderr, "cannot start %s: %s\n", argv[0], strerror(errno));
    _exit(127);
}

static void prepare(void)
{
    /* If memory runs out between two looks, the kernel takes us and not the host's services. */
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0) {
        dprintf(score, "1000");
        close(score);
    }
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL); /* No namespace leaves that behind. */
    prctl(PR_SET_DUMPABLE, 0);
    fcntl(INIT_CONTROL_FD, F_SETFD, FD_CLOEXEC);
    unwrap_variables();
}

/* Returns when the command ends, a limit is passed or the runner hangs up. */
static void supervise(init_report *report, const orders *given, pid_t command, int endings)
{
    for (int64_t looked_ns = now_ns(); !report->passed_limit;) {
        struct pollfd fds[] = {{.fd = endings, .events = POLLIN},
                               {.fd = INIT_CONTROL_FD, .events = POLLIN}};
        if (poll(fds, 2, LOOK_EVERY_MS) < 0 || fds[1].revents)
            return;
        struct signalfd_siginfo ending;
        if (fds[0].revents && read(endings, &ending, sizeof ending) < 0)
            return;
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
            if (ended == command) {
                report->wait_status = status;
                return;
            }
        }
        if (now_ns() - looked_ns >= LOOK_EVERY_MS * INT64_C(1000000)) {
            looked_ns = now_ns();
            report->passed_limit = (int32_t)look(given, false);
        }
    }
}

int main(int argc, char **argv)
{
    /* Anywhere else, ending every process would end the user's. */
    if (getpid() != 1 || argc <= FIRST_COMMAND_WORD)
        return 2;
    orders given = {strtoll(argv[1], NULL, 10), strtoll(argv[2], NULL, 10),
                    strtoll(argv[3], NULL, 10), strtoll(argv[4], NULL, 10)};
    prepare();
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    int endings = signalfd(-1, &child_ended, SFD_CLOEXEC);

    int64_t started_ns = now_ns();
    pid_t command = endings < 0 ? -1 : fork();
    if (command == 0)
        become_command(&given, argv + FIRST_COMMAND_WORD);
    if (command < 0) {
        perror("cannot start a process");
        return 1;
    }
    init_report report = {.wait_status = SIGKILL};
    supervise(&report, &given, command, endings);
    report.duration_ns = now_ns() - started_ns;

    do
        kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0);
    return write(INIT_CONTROL_FD, &report, sizeof report) == sizeof report ? 0 : 1;
}
