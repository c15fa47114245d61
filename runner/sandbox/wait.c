#include "core/base/clock.h"
#include "runner/sandbox/child.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    TICK_WITHOUT_PID_FD_MS = 1,
    GRACE_MS = 20000,
    EXCERPT_LINES = 12,
    EXCERPT_BYTES = 1500,
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* False if there was nothing to read. */
static bool read_output(child *process)
{
    char chunk[CHILD_TAIL_BYTES / 2];
    ssize_t size = process->output_fd < 0 ? -1 : read(process->output_fd, chunk, sizeof chunk);
    if (size == 0)
        close_fd(&process->output_fd);
    if (size <= 0)
        return false;
    process->output_bytes += size;
    if (process->box && process->output_bytes > process->box->limits.output_bytes)
        process->passed_limit = LIMIT_OUTPUT;
    if (process->output == OUTPUT_LOGGED && process->watcher)
        process->watcher->log(process->watcher->context, (kp_str){chunk, (size_t)size});
    size_t room = sizeof process->tail - (size_t)size;
    if (process->tail_bytes > room) {
        memmove(process->tail, process->tail + process->tail_bytes - room, room);
        process->tail_bytes = room;
    }
    memcpy(process->tail + process->tail_bytes, chunk, (size_t)size);
    process->tail_bytes += (size_t)size;
    return true;
}

/* It stays a zombie, so that its id cannot pass to another process before we end its group. */
bool child_has_ended(const child *process)
{
    siginfo_t info = {0};
    return !process->pid ||
           waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static void await_end(const child *process)
{
    int64_t deadline_ms = kp_monotonic_ms() + GRACE_MS;
    while (!child_has_ended(process) && kp_monotonic_ms() < deadline_ms)
        poll(&(struct pollfd){.fd = process->pid_fd, .events = POLLIN}, 1, 10);
}

/* Killing bwrap would end the rest too, but not before we go on to read what they can change. */
static bool empty_sandbox(init_report *report, child *process)
{
    shutdown(process->control_fd, SHUT_WR);
    await_end(process);
    if (--process->box->running == 0 && process->box->folder) {
        kp_arena scratch = {0};
        sandbox_sweep(kp_sprintf(&scratch, "%sscratch", process->box->folder), NULL, NULL);
        kp_arena_free(&scratch);
    }
    return recv(process->control_fd, report, sizeof *report, MSG_DONTWAIT) == sizeof *report;
}

/* Gives the wait status. */
static int reap(child *process)
{
    int status = 0;
    init_report report;
    bool reported = process->pid && process->box && empty_sandbox(&report, process);
    if (process->pid) {
        kill(-process->pid, SIGKILL);
        kill(process->pid, SIGKILL);
        waitpid(process->pid, &status, 0);
        process->pid = 0;
    }
    if (reported) {
        status = report.wait_status;
        process->started_ns = process->ended_ns - report.duration_ns;
        if (report.passed_limit)
            process->passed_limit = (sandbox_limit)report.passed_limit;
    }
    /* Bounded, as a process that left the group may write for ever. */
    for (int i = 0; i < 256 && read_output(process); i++) {
    }
    close_fd(&process->control_fd);
    close_fd(&process->pid_fd);
    close_fd(&process->output_fd);
    close_fd(&process->socket_fd);
    return status;
}

void child_stop(child *process)
{
    if (process->pid && process->output == OUTPUT_SHARED) {
        kill(process->pid, SIGTERM);
        await_end(process);
    }
    reap(process);
}

static const char *line_start(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

/* A compiler's first error says more than the lines with which make then gives up. */
static const char *excerpt(kp_arena *arena, const child *process)
{
    char *text = kp_printable(arena, (kp_str){process->tail, process->tail_bytes}, true);
    char *end = text + strlen(text);
    while (end > text && (end[-1] == '\n' || end[-1] == ' '))
        *--end = '\0';

    const char *first_error = strstr(text, "error:"), *start = end;
    for (int line = 0; line < EXCERPT_LINES && start > text; line++)
        start = line_start(text, start - 1);
    if (end - start > EXCERPT_BYTES)
        start = end - EXCERPT_BYTES;
    if (first_error && first_error < start)
        start = line_start(text, first_error);

    size_t size = 0;
    for (int line = 0; line < EXCERPT_LINES && start[size]; line++)
        size += 1 + strcspn(start + size + 1, "\n");
    return kp_printable(arena, (kp_str){start, size < EXCERPT_BYTES ? size : EXCERPT_BYTES}, true);
}

static const char *signal_text(kp_arena *arena, int number)
{
    const char *name = sigabbrev_np(number);
    if (!name)
        return kp_sprintf(arena, "signal %d", number);
    return kp_sprintf(arena, "SIG%s (%s)", name,
                      number == SIGKILL ? "perhaps out of memory" : sigdescr_np(number));
}

static const char *const disk_phrases[] = {"No space left on device", "Disk quota exceeded", NULL};

static bool has_any(const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strcasestr(text, *phrases))
            return true;
    return false;
}

bool child_has_said(const child *process, const char *const *phrases)
{
    kp_arena scratch = {0};
    bool said = has_any(kp_printable(&scratch, (kp_str){process->tail, process->tail_bytes}, true),
                        phrases);
    kp_arena_free(&scratch);
    return said;
}

bool child_blames_disk(const char *message)
{
    return has_any(message, disk_phrases);
}

static child_lack find_lack(const child *process, int status, bool timed_out)
{
    /* The second is how GCC tells of a compiler that the kernel killed. */
    static const char *const memory_phrases[] = {"Cannot allocate memory", "Killed signal",
                                                 "out of memory", "virtual memory exhausted", NULL};
    bool was_killed = (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) ||
                      (WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGKILL);
    if (process->passed_limit == LIMIT_DISK || child_has_said(process, disk_phrases))
        return LACKED_DISK;
    if (timed_out || was_killed || process->passed_limit || child_has_said(process, memory_phrases))
        return LACKED_TIME_OR_MEMORY;
    return LACKED_NOTHING;
}

/* `timeout_ms` is 0 unless it ran out. */
static kp_status explain(child *process, int64_t timeout_ms, kp_error *err)
{
    int status = reap(process), code = WEXITSTATUS(status);
    if (!timeout_ms && !process->passed_limit && WIFEXITED(status) && code == 0)
        return KP_OK;
    process->lacked = find_lack(process, status, timeout_ms != 0);
    kp_arena scratch = {0};
    const char *how;
    if (process->passed_limit)
        how = sandbox_limit_text(&scratch, process->box, process->passed_limit);
    else if (timeout_ms)
        how = kp_sprintf(&scratch, "timed out after %s", kp_duration_text(&scratch, timeout_ms));
    else if (WIFSIGNALED(status))
        how = kp_sprintf(&scratch, "was killed by %s", signal_text(&scratch, WTERMSIG(status)));
    else if (code > 128 && code <= 128 + SIGSYS) /* As a shell reports a signal. */
        how = kp_sprintf(&scratch, "ended with exit status %d, which stands for %s", code,
                         signal_text(&scratch, code - 128));
    else
        how = kp_sprintf(&scratch, "ended with exit status %d", code);
    const char *output = excerpt(&scratch, process);
    if (process->box && strstr(output, "No space left on device"))
        how = kp_sprintf(&scratch, "%s, perhaps as it filled /tmp (the runner's --tmp-limit)", how);
    kp_error_set(err, "%s%s%s", how, *output ? "\n" : "", output);
    kp_arena_free(&scratch);
    return timeout_ms ? KP_TIMEOUT : KP_FAILED;
}

/* True if bytes came. */
static bool read_socket(kp_buf *into, child *process)
{
    char chunk[16384];
    /* With room for only the credentials, which come first, no descriptor can be passed to us. */
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr message = {.msg_iov = &(struct iovec){chunk, sizeof chunk},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(process->socket_fd, &message, MSG_DONTWAIT);
    const struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_CREDENTIALS)
        process->sender = ((const struct ucred *)CMSG_DATA(header))->pid;
    if (size > 0)
        kp_buf_append(into, (kp_str){chunk, (size_t)size});
    else
        close_fd(&process->socket_fd);
    return size > 0;
}

/* Waits for the child's end or, with `into`, for bytes on its socket. */
static kp_status watch(kp_buf *into, child *process, int64_t since_ms, int64_t timeout_ms,
                       kp_error *err)
{
    for (;;) {
        if (process->watcher)
            KP_TRY(observer_check(process->watcher, err));
        int64_t left_ms = since_ms + timeout_ms - kp_monotonic_ms();
        if (left_ms <= 0)
            return explain(process, timeout_ms, err);

        /* The end is seen before the poll, so that last words on the socket are not missed. */
        bool ended = child_has_ended(process);
        process->ended_ns = kp_monotonic_ns();
        struct pollfd fds[] = {{.fd = into ? process->socket_fd : -1, .events = POLLIN},
                               {.fd = process->output_fd, .events = POLLIN},
                               {.fd = process->pid_fd, .events = POLLIN}};
        int64_t tick_ms = ended ? 0 : process->pid_fd >= 0 ? TICK_MS : TICK_WITHOUT_PID_FD_MS;
        poll(fds, KP_COUNT(fds), (int)(left_ms < tick_ms ? left_ms : tick_ms));
        if (fds[1].revents)
            read_output(process);
        if (into && fds[0].revents && read_socket(into, process))
            return KP_OK;
        if (sandbox_disk_is_over(process->box))
            process->passed_limit = LIMIT_DISK;
        if (ended || process->passed_limit) {
            KP_TRY(explain(process, 0, err));
            return into ? kp_fail(err, KP_NOT_FOUND, "ended with exit status 0") : KP_OK;
        }
    }
}

kp_status child_wait(child *process, int64_t timeout_ms, kp_error *err)
{
    return watch(NULL, process, kp_monotonic_ms(), timeout_ms, err);
}

kp_status child_receive(kp_buf *into, child *process, int64_t since_ms, int64_t timeout_ms,
                        kp_error *err)
{
    return watch(into, process, since_ms, timeout_ms, err);
}

/* Requests are far smaller than the socket's buffer, and each awaits its reply. */
void child_send(child *process, kp_str bytes)
{
    if (process->socket_fd >= 0)
        send(process->socket_fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void child_hang_up(child *process)
{
    if (process->socket_fd >= 0)
        shutdown(process->socket_fd, SHUT_WR);
}
