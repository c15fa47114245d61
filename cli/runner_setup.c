#include "cli/runner_setup.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { JOB_LIMIT_MS = 6 * 3600000, PROCESS_LIMIT = 8192, MOST_PROCESSES = 1 << 22 };

/* "512M", "1.5GiB". Leaves `*bytes` alone if there is no `text`. */
static kp_status read_size(int64_t *bytes, kp_arena *arena, const char *flag, const char *text,
                           kp_error *err)
{
    static const char units[] = "KMGT";
    static const char *const endings[] = {"", "B", "iB", NULL};
    if (!text)
        return KP_OK;
    size_t digits = strspn(text, "0123456789.");
    const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
    double size = 0;
    if (unit && kp_word_index(text + digits + 1, endings) >= 0 &&
        kp_parse_number(&size, kp_str_copy(arena, (kp_str){text, digits})))
        size = ldexp(size, 10 * (int)(unit - units + 1));
    if (size < 1024 || size > 0x1p60)
        return kp_fail(err, KP_INVALID, "%s is \"%s\", but must be a size such as 512M or 20G",
                       flag, text);
    *bytes = (int64_t)size;
    return KP_OK;
}

static kp_status read_limits(sandbox_limits *out, kp_arena *arena, const runner_flags *chosen,
                             kp_error *err)
{
    int64_t memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    *out = (sandbox_limits){.memory_bytes = memory_bytes / 4 * 3,
                            .processes = PROCESS_LIMIT,
                            .output_bytes = INT64_C(256) << 20,
                            .tmp_bytes = memory_bytes / 8,
                            .disk_bytes = INT64_C(50) << 30};
    if (chosen->process_limit && (!kp_parse_int(&out->processes, chosen->process_limit) ||
                                  out->processes < 1 || out->processes > MOST_PROCESSES))
        return kp_fail(err, KP_INVALID, "--process-limit must be a number from 1 to %d",
                       MOST_PROCESSES);
    KP_TRY(read_size(&out->memory_bytes, arena, "--memory-limit", chosen->memory_limit, err));
    KP_TRY(read_size(&out->output_bytes, arena, "--output-limit", chosen->output_limit, err));
    KP_TRY(read_size(&out->tmp_bytes, arena, "--tmp-limit", chosen->tmp_limit, err));
    return read_size(&out->disk_bytes, arena, "--disk-limit", chosen->disk_limit, err);
}

static kp_status add_gpu(sandbox_options *wanted, kp_arena *arena, const gpu *device, kp_error *err)
{
    KP_TRY(gpu_nodes(&wanted->devices, device, arena, err));
    wanted->driver_folders = gpu_driver_folders(device, arena);
    return KP_OK;
}

kp_status runner_setup_read_limits(daemon_options *options, kp_arena *arena, runner_flags *chosen,
                                   kp_error *err)
{
    options->job_limit_ms = JOB_LIMIT_MS;
    if (chosen->time_limit && !kp_parse_duration(&options->job_limit_ms, chosen->time_limit))
        return kp_fail(err, KP_INVALID, "--time-limit must be a duration, such as 2h");
    options->work_limit_bytes = INT64_C(200) << 30;
    KP_TRY(read_size(&options->work_limit_bytes, arena, "--work-limit", chosen->work_limit, err));
    if (chosen->no_sandbox) {
        const cli_flag flags[] = {SANDBOX_FLAGS(*chosen), {0}};
        kp_strings given = settings_given_flags(arena, flags);
        if (given.count)
            return kp_fail(err, KP_INVALID, "%.*s would do nothing with --no-sandbox",
                           (int)strcspn(given.items[0], "="), given.items[0]);
    }
    sandbox_limits checked;
    return read_limits(&checked, arena, chosen, err);
}

kp_status runner_setup_prepare(daemon_options *options, kp_arena *arena, runner_flags *chosen,
                               kp_error *err)
{
    KP_TRY(runner_setup_read_limits(options, arena, chosen, err));
    if (chosen->no_sandbox)
        return KP_OK;
    sandbox_options wanted = {.work_dir = options->work_dir,
                              .rootfs = chosen->rootfs,
                              .mounts = chosen->mounts,
                              .hidden = chosen->hidden,
                              .variables = chosen->variables};
    KP_TRY(read_limits(&wanted.limits, arena, chosen, err));
    if (options->gpu)
        KP_TRY(add_gpu(&wanted, arena, options->gpu, err));
    sandbox *box = KP_NEW(arena, sandbox, 1);
    options->sandbox = box;
    return sandbox_open(box, arena, &wanted, err);
}
