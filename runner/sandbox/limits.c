#include "runner/sandbox/sandbox.h"

#include <inttypes.h>

static const char *size_text(kp_arena *arena, int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < KP_COUNT(units); unit++)
        size /= 1024;
    return kp_sprintf(arena, "%.4g %s", size, units[unit]);
}

const char *sandbox_limit_text(kp_arena *arena, const sandbox *box, sandbox_limit limit)
{
    const sandbox_limits *most = &box->limits;
    switch (limit) {
    case LIMIT_MEMORY:
        return kp_sprintf(arena, "ran out of memory: it used over %s (the runner's --memory-limit)",
                          size_text(arena, most->memory_bytes));
    case LIMIT_PROCESSES:
        return kp_sprintf(
            arena, "had over %" PRId64 " processes and threads (the runner's --process-limit)",
            most->processes);
    case LIMIT_OUTPUT:
        return kp_sprintf(arena, "printed over %s (the runner's --output-limit)",
                          size_text(arena, most->output_bytes));
    case LIMIT_DISK:
        return kp_sprintf(arena,
                          "grew the checkout and its cache to over %s (the runner's --disk-limit)",
                          size_text(arena, most->disk_bytes));
    default:
        return "kept the sandbox from watching its limits";
    }
}
