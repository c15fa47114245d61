/* A library that is preloaded into each process of a suite's first pair. It puts a breakpoint on
 * the first byte of each changed function. The first hit is counted and removes them all, so a
 * benchmark pays for one at most. They are set again whenever the process reads a `setup` request.
 *
 * It starts before all other constructors, the C library's included, and calls only functions that
 * old versions of that have too. When it cannot do its job it counts no set-up, and the runner then
 * takes every benchmark for reached. */
#undef _FORTIFY_SOURCE /* Which would define read() as well. */
#include "runner/reach/preload/plan.h"

#ifdef __x86_64__
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BREAKPOINT = 0xcc, PAGE_BYTES = 4096 };

typedef struct {
    volatile uint8_t *place; /* NULL if this process has not loaded its file. */
    uint8_t original;
} trap;

/* A signal's handler can be given nothing, so this is global. */
static struct {
    trap_plan *plan;
    trap *traps;
    uint32_t count, files_found;
    pid_t harness; /* The process that last read a set-up; else 0. */
} state;

ssize_t __read(int fd, void *buffer, size_t size);
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);

static void set_traps(bool is_armed)
{
    for (uint32_t i = 0; i < state.count; i++)
        if (state.traps[i].place)
            *state.traps[i].place = is_armed ? BREAKPOINT : state.traps[i].original;
}

/* Several threads may be here at once, and each goes back to the byte that it stopped at. */
static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)info;
    greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    uint32_t hit = 0;
    while (hit < state.count && (greg_t)state.traps[hit].place != *next - 1)
        hit++;
    if (hit == state.count || state.traps[hit].original == BREAKPOINT) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    --*next;
    set_traps(false);
    trap_tally *tally = &state.plan->tally;
    if (!tally->is_lasting)
        tally->last_hit = hit;
    if (getpid() != state.harness)
        tally->is_lasting = true;
    __atomic_add_fetch(&tally->hits, 1, __ATOMIC_SEQ_CST);
}

static void begin_set_up(void)
{
    struct sigaction current;
    bool is_handled = sigaction(SIGTRAP, NULL, &current) == 0 && current.sa_sigaction == on_trap;
    set_traps(is_handled);
    state.harness = getpid();
    if (is_handled && state.files_found == state.plan->file_count)
        state.plan->tally.set_ups++;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved. */
ssize_t read(int fd, void *buffer, size_t size)
{
    static const char request[] = "setup\t";
    ssize_t got = __read(fd, buffer, size);
    if (state.files_found && fd == state.plan->socket_fd && got >= (ssize_t)sizeof request &&
        memcmp(buffer, request, sizeof request - 1) == 0)
        begin_set_up();
    return got;
}

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room)
{
    if (size > room)
        abort();
    return read(fd, buffer, size);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a = {0}, b = {0};
    return syscall(SYS_stat, first, &a) == 0 && syscall(SYS_stat, second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool prepare_traps(const trapped_file *file, uintptr_t loaded_at)
{
    for (uint32_t i = file->first; i < file->end; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number. */
        uint8_t *place = (uint8_t *)(loaded_at + state.plan->addresses[i]);
        if (mprotect(place - (uintptr_t)place % PAGE_BYTES, PAGE_BYTES,
                     PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return false;
        state.traps[i] = (trap){place, *place};
    }
    return true;
}

static int find_files(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    bool is_program = !*object->dlpi_name;
    /* The C library's constructor sets `environ`. If that has run, so may other libraries' have. */
    if (!is_program && environ)
        return 0;
    for (uint32_t i = 0; i < state.plan->file_count; i++) {
        const trapped_file *file = &state.plan->files[i];
        if (is_same_file(file->path, is_program ? "/proc/self/exe" : object->dlpi_name))
            state.files_found += prepare_traps(file, object->dlpi_addr);
    }
    return 0;
}

static int find_plan(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    extern const ElfW(Ehdr) __ehdr_start;
    size_t length = strlen(object->dlpi_name);
    if (object->dlpi_addr != (uintptr_t)&__ehdr_start ||
        length + sizeof TRAP_PLAN_SUFFIX > PATH_MAX)
        return 0;
    for (size_t i = 0; i < length + sizeof TRAP_PLAN_SUFFIX; i++)
        ((char *)path)[i] = i < length ? object->dlpi_name[i] : TRAP_PLAN_SUFFIX[i - length];
    return 1;
}

__attribute__((constructor)) static void start(void)
{
    char path[PATH_MAX];
    int fd = dl_iterate_phdr(find_plan, path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    state.plan = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (state.plan == MAP_FAILED)
        return;
    state.count = state.plan->address_count;
    state.traps = mmap(NULL, (state.count + 1) * sizeof(trap), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state.traps == MAP_FAILED)
        return;
    dl_iterate_phdr(find_files, NULL);
    struct sigaction handler = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    if (state.files_found && sigaction(SIGTRAP, &handler, NULL) == 0)
        set_traps(true);
}
#endif
