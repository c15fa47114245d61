#include "runner/probe/host.h"

#include "core/base/file.h"
#include "runner/sandbox/child.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { FILE_LIMIT_BYTES = 4 << 20, COMPILER_TIMEOUT_MS = 20000 };

/* The rest of the first line that starts with `label`, without separator or quotes; else NULL. */
static const char *labelled_line(kp_arena *arena, const char *text, const char *label)
{
    for (const char *line = text; *line; line += *line == '\n') {
        const char *value = kp_after(line, label);
        line += strcspn(line, "\n");
        if (!value)
            continue;
        value += strspn(value, " \t:=\"");
        size_t size = strcspn(value, "\"\n");
        return size ? kp_str_copy(arena, (kp_str){value, size}) : NULL;
    }
    return NULL;
}

static const char *file_line(kp_arena *arena, const char *path, const char *label)
{
    kp_str text;
    kp_error ignored;
    if (kp_file_read(&text, arena, path, FILE_LIMIT_BYTES, &ignored) != KP_OK)
        return NULL;
    return labelled_line(arena, text.data, label);
}

const char *host_name(kp_arena *arena)
{
    struct utsname system;
    return kp_strdup(arena, uname(&system) == 0 ? system.nodename : "unknown");
}

void host_describe(kp_properties *environment, kp_arena *arena)
{
    kp_arena scratch = {0};
    struct utsname system = {0};
    uname(&system);
    double load = 0;
    const char *model = file_line(&scratch, "/proc/cpuinfo", "model name");
    const kp_property facts[] = {
        {"cpu.model", model ? model : system.machine}, /* Arm's cpuinfo has no name. */
        {"cpu.architecture", system.machine},
        {"cpu.cores", kp_sprintf(&scratch, "%ld", sysconf(_SC_NPROCESSORS_ONLN))},
        {"cpu.governor",
         file_line(&scratch, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "")},
        {"os.name", file_line(&scratch, "/etc/os-release", "PRETTY_NAME")},
        {"os.kernel", system.release},
        {"host.name", system.nodename},
        {"state.load", getloadavg(&load, 1) == 1 ? kp_sprintf(&scratch, "%.2f", load) : NULL},
    };
    for (size_t i = 0; i < KP_COUNT(facts); i++)
        kp_properties_set(environment, arena, facts[i].key, facts[i].value);
    kp_arena_free(&scratch);
}

void host_describe_compilers(kp_properties *environment, kp_arena *arena, const kp_properties *env,
                             sandbox *box)
{
    static const struct {
        const char *key, *command, *label;
    } compilers[] = {
        {"compiler.default_c", "${CC:-cc} --version", ""},
        {"compiler.default_cxx", "${CXX:-c++} --version", ""},
        {"compiler.default_nvcc", "PATH=$PATH:/usr/local/cuda/bin ${CUDACXX:-nvcc} --version",
         "Cuda compilation tools,"},
    };
    for (size_t i = 0; i < KP_COUNT(compilers); i++) {
        kp_arena scratch = {0};
        kp_error ignored;
        child *process;
        child_spec spec = {.command = compilers[i].command, .dir = "/", .env = env, .box = box};
        if (child_start(&process, &scratch, &spec, &ignored) == KP_OK &&
            child_wait(process, COMPILER_TIMEOUT_MS, &ignored) == KP_OK) {
            const char *output =
                kp_str_copy(&scratch, (kp_str){process->tail, process->tail_bytes});
            kp_properties_set(environment, arena, compilers[i].key,
                              labelled_line(&scratch, output, compilers[i].label));
        }
        kp_arena_free(&scratch);
    }
}
