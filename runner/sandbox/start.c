#include "core/base/clock.h"
#include "runner/sandbox/child.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

kp_properties child_environment(kp_arena *arena)
{
    /* Git sets its three in a hook, where they would lead a build to the user's repository.
     * With Python's, a suite would open a changed module's bytecode where that is not seen. */
    static const char *const withheld[] = {"KERNELPACE_TOKEN",
                                           "KERNELPACE_FORGE_TOKEN",
                                           "KERNELPACE_FD",
                                           "KERNELPACE_OUTPUT",
                                           "KERNELPACE_BENCHMARKS",
                                           "KERNELPACE_FILTER",
                                           "GIT_DIR",
                                           "GIT_WORK_TREE",
                                           "GIT_INDEX_FILE",
                                           "PYTHONPYCACHEPREFIX",
                                           NULL};
    kp_properties env = {0};
    for (char **entry = environ; *entry; entry++) {
        size_t size = strcspn(*entry, "=");
        const char *name = kp_str_copy(arena, (kp_str){*entry, size});
        if ((*entry)[size] && kp_word_index(name, withheld) < 0)
            kp_properties_set(&env, arena, name, *entry + size + 1);
    }
    return env;
}

const char *child_find_program(kp_arena *arena, const char *name)
{
    char *rest = kp_strdup(arena, getenv("PATH") ? getenv("PATH") : CHILD_USUAL_PATH);
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = kp_sprintf(arena, "%s/%s", folder, name);
        if (*folder == '/' && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

const char *child_quote(kp_arena *arena, const char *text)
{
    kp_buf word = {.arena = arena};
    kp_buf_putc(&word, '\'');
    for (; *text; text++)
        kp_buf_append(&word, *text == '\'' ? kp_str_of("'\\''") : (kp_str){text, 1});
    kp_buf_putc(&word, '\'');
    return kp_buf_text(&word);
}

/* Everything that the child needs, made before the fork: a threaded process may not allocate after.
 */
typedef struct {
    const char *const *argv;
    const char **envp;
    const char *dir;
    cpu_set_t cores;
    int output_fd, socket_fd, control_fd;
    int death_signal;
    pid_t parent;
} launch;

/* One in quotes counts too, which only costs the start of a second shell. */
static bool has_pipe(const char *command)
{
    for (const char *bar = command; (bar = strchr(bar, '|')); bar += 2)
        if (bar[1] != '|')
            return true;
    return false;
}

/* Runs the line in $0. Debian's sh has no pipefail before version 13, so there bash stands in for
 * it, with the same echo. */
static const char with_pipefail[] =
    "if (set -o pipefail) 2>/dev/null; then exec /bin/sh -e -o pipefail -c \"$0\" sh \"$@\"; fi; "
    "exec \"$(command -v bash || echo /bin/bash)\" -e -o pipefail -O inherit_errexit -O xpg_echo "
    "-c \"$0\" sh \"$@\"";

/* A plain call of a program replaces the shell, so that we see the signal that kills it. */
static const char *const *shell_argv(kp_arena *arena, const child_spec *spec)
{
    const char *command = spec->command;
    char after_first_word = command[strcspn(command, "/= \t")];
    bool plain = after_first_word == '/' && !strpbrk(command, ";&|()`\n");
    kp_strings argv = {0};
    for (const char *const *word = spec->wrapper; word && *word; word++)
        *KP_PUSH(arena, &argv) = *word;
    *KP_PUSH(arena, &argv) = "/bin/sh";
    *KP_PUSH(arena, &argv) = spec->strict ? "-ec" : "-c";
    if (spec->strict && has_pipe(command)) {
        *KP_PUSH(arena, &argv) = with_pipefail;
        *KP_PUSH(arena, &argv) = command;
    } else {
        *KP_PUSH(arena, &argv) = plain ? kp_sprintf(arena, "exec %s", command) : command;
        *KP_PUSH(arena, &argv) = "sh";
    }
    for (const char *const *arg = spec->argv; arg && *arg; arg++)
        *KP_PUSH(arena, &argv) = *arg;
    *KP_PUSH(arena, &argv) = NULL;
    return argv.items;
}

static const char **flatten(kp_arena *arena, const char *prefix, const kp_properties *env)
{
    const char **envp = KP_NEW(arena, const char *, env->count + 1);
    for (size_t i = 0; i < env->count; i++)
        envp[i] = kp_sprintf(arena, "%s%s=%s", prefix, env->items[i].key, env->items[i].value);
    return envp;
}

/* The first cores take most of a machine's interrupts, so we count from the other end. */
static cpu_set_t choose_core(unsigned from_last)
{
    cpu_set_t ours, chosen;
    CPU_ZERO(&chosen);
    if (from_last == 0 || sched_getaffinity(0, sizeof ours, &ours) != 0)
        return chosen;
    unsigned count = (unsigned)CPU_COUNT(&ours);
    unsigned skip = from_last == CHILD_FIRST_CORE ? count - 1 : (from_last - 1) % count;
    for (int core = CPU_SETSIZE - 1; core >= 0 && CPU_COUNT(&chosen) == 0; core--)
        if (CPU_ISSET(core, &ours) && skip-- == 0)
            CPU_SET(core, &chosen);
    return chosen;
}

void child_pin_sender(const child *process, unsigned core_from_last)
{
    cpu_set_t cores = choose_core(core_from_last);
    if (process->sender > 0)
        sched_setaffinity(process->sender, sizeof cores, &cores);
}

void child_pause_sender(const child *process, bool paused)
{
    if (process->pid && process->sender > 0)
        kill(process->sender, paused ? SIGSTOP : SIGCONT);
}

/* Has bwrap start our first process, which starts the command and holds only that to the core. */
static void enter_sandbox(launch *plan, kp_arena *arena, const child_spec *spec)
{
    int core = CPU_SETSIZE - 1;
    while (core >= 0 && !CPU_ISSET(core, &plan->cores))
        core--;
    CPU_ZERO(&plan->cores);
    const sandbox_limits *limits = &spec->box->limits;
    const int64_t orders[] = {core, limits->memory_bytes, limits->processes, limits->disk_bytes};
    kp_strings argv = sandbox_arguments(arena, spec->box, spec->dir, spec->with_network);
    for (size_t i = 0; i < KP_COUNT(orders); i++)
        *KP_PUSH(arena, &argv) = kp_sprintf(arena, "%" PRId64, orders[i]);
    for (const char *const *word = plan->argv; *word; word++)
        *KP_PUSH(arena, &argv) = *word;
    *KP_PUSH(arena, &argv) = NULL;
    plan->argv = argv.items;
    plan->dir = "/";
}

static void close_from(int first_fd)
{
    if (syscall(SYS_close_range, first_fd, ~0U, 0) != 0)
        for (int fd = first_fd; fd < 4096; fd++)
            close(fd);
}

static _Noreturn void become_child(const launch *plan)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, plan->death_signal);
    if (getppid() != plan->parent)
        _exit(127);
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* A core dump of a GPU process takes minutes, and fills the disk. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (CPU_COUNT(&plan->cores))
        sched_setaffinity(0, sizeof plan->cores, &plan->cores);

    dup2(plan->output_fd, STDOUT_FILENO);
    dup2(plan->output_fd, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    /* Either may have the number that the other is to get. */
    const int kept[] = {fcntl(plan->socket_fd, F_DUPFD, INIT_CONTROL_FD + 1),
                        fcntl(plan->control_fd, F_DUPFD, INIT_CONTROL_FD + 1)};
    const int places[] = {CHILD_SOCKET_FD, INIT_CONTROL_FD};
    for (size_t i = 0; i < KP_COUNT(kept); i++)
        if (kept[i] < 0 || dup2(kept[i], places[i]) < 0)
            close(places[i]);
    close_from(INIT_CONTROL_FD + 1);

    if (!plan->dir || chdir(plan->dir) == 0)
        execve(plan->argv[0], (char *const *)plan->argv, (char *const *)plan->envp);
    static const char message[] = "cannot enter the folder, or start the program\n";
    ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
    (void)ignored;
    _exit(127);
}

static void stop_child(void *process)
{
    child_stop(process);
}

kp_status child_start(child **out, kp_arena *arena, const child_spec *spec, kp_error *err)
{
    bool shared = spec->output == OUTPUT_SHARED;
    int output[2] = {-1, -1}, sockets[2] = {-1, -1}, control[2] = {-1, -1};
    bool ready =
        (shared || pipe2(output, O_CLOEXEC) == 0) &&
        (!spec->with_socket || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0) &&
        (!spec->box || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0);
    if (sockets[0] >= 0)
        setsockopt(sockets[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    launch plan = {.argv = spec->command ? shell_argv(arena, spec) : spec->argv,
                   .envp = flatten(arena, spec->box ? INIT_VARIABLE_PREFIX : "", spec->env),
                   .dir = spec->dir,
                   .cores = choose_core(spec->core_from_last),
                   .output_fd = shared ? STDERR_FILENO : output[1],
                   .socket_fd = sockets[1],
                   .control_fd = control[1],
                   .death_signal = shared ? SIGTERM : SIGKILL,
                   .parent = getpid()};
    if (spec->box)
        enter_sandbox(&plan, arena, spec);

    child *process = KP_NEW(arena, child, 1);
    process->pid_fd = -1;
    process->output_fd = output[0];
    process->socket_fd = sockets[0];
    process->control_fd = control[0];
    process->box = spec->box;
    process->output = spec->output;
    process->watcher = spec->watcher;
    kp_arena_defer(arena, stop_child, process);

    process->started_ns = kp_monotonic_ns();
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        become_child(&plan);
    if (pid > 0 && spec->box)
        spec->box->running++;
    if (pid < 0)
        kp_error_errno(err, "cannot start a process");
    const int theirs[] = {output[1], sockets[1], control[1]};
    for (size_t i = 0; i < KP_COUNT(theirs); i++)
        if (theirs[i] >= 0)
            close(theirs[i]);
    if (pid < 0)
        return KP_UNAVAILABLE;

    setpgid(pid, pid); /* On both sides, so that the group exists whichever runs first. */
    process->pid = pid;
    process->pid_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process->output_fd >= 0)
        fcntl(process->output_fd, F_SETFL, O_NONBLOCK);
    *out = process;
    return KP_OK;
}
