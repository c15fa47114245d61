#include "runner/daemon/slurm.h"

#include "runner/sandbox/child.h"

#include <string.h>

enum { COMMAND_TIMEOUT_MS = 120000 };

/* sbatch copies its own environment into the allocation, so it gets no more than this. */
static kp_properties environment(const slurm_options *slurm, kp_arena *arena)
{
    static const char *const usual[] = {"PATH",
                                        "LD_LIBRARY_PATH",
                                        "HOME",
                                        "USER",
                                        "LOGNAME",
                                        "LANG",
                                        "LC_ALL",
                                        "TZ",
                                        "SSL_CERT_FILE",
                                        "SSL_CERT_DIR",
                                        "SLURM_CONF",
                                        "SLURM_CONF_SERVER",
                                        "KERNELPACE_LOCK_DIR"};
    kp_properties ours = child_environment(arena), env = {0};
    for (size_t i = 0; i < KP_COUNT(usual) + slurm->variables.count; i++) {
        const char *name =
            i < KP_COUNT(usual) ? usual[i] : slurm->variables.items[i - KP_COUNT(usual)];
        kp_properties_set(&env, arena, name, kp_properties_get(&ours, name));
    }
    return env;
}

/* `argv` ends with NULL. Gives what it printed. */
static kp_status run(char **out, const slurm_options *slurm, kp_arena *arena,
                     const char *const *argv, kp_error *err)
{
    kp_properties env = environment(slurm, arena);
    child *process;
    KP_TRY(child_start(&process, arena,
                       &(child_spec){.command = "exec \"$@\"", .argv = argv, .env = &env}, err));
    if (child_wait(process, COMMAND_TIMEOUT_MS, err) != KP_OK)
        return kp_fail(err, KP_FAILED, "%s %s", argv[0],
                       kp_printable(arena, kp_str_of(err->message), false));
    *out = kp_printable(arena, (kp_str){process->tail, process->tail_bytes}, true);
    return KP_OK;
}

kp_status slurm_add_option(slurm_options *slurm, kp_arena *arena, const char *option, kp_error *err)
{
    /* With these, a job would not be one allocation on one node that we can follow. */
    static const char *const ours[] = {"job-name", "output",    "error",    "open-mode",
                                       "nodes",    "array",     "requeue",  "wrap",
                                       "wait",     "test-only", "clusters", NULL};
    const char *bare = kp_after(option, "--") ? option + 2 : option;
    const char *name = kp_str_copy(arena, (kp_str){bare, strcspn(bare, "=")});
    if (strlen(name) < 2 || *name == '-' || strchr(name, ' '))
        return kp_fail(err, KP_INVALID,
                       "--slurm-option is \"%s\", but must be one long option of sbatch, such as "
                       "partition=gpu",
                       option);
    if (kp_word_index(name, ours) >= 0)
        return kp_fail(err, KP_INVALID, "--slurm-option cannot set %s, which the runner decides",
                       name);
    *KP_PUSH(arena, &slurm->options) = kp_sprintf(arena, "--%s", bare);
    return KP_OK;
}

/* `last` ends with NULL. */
static kp_status sbatch(const slurm_options *slurm, kp_arena *arena, const char *const *last,
                        kp_error *err)
{
    /* A pre-empted job comes back through the server's queue, as a new attempt with a new token. */
    static const char *const first[] = {"sbatch", "--gres=gpu:1", "--nodes=1", "--no-requeue",
                                        "--export=ALL"};
    kp_strings argv = {0};
    for (size_t i = 0; i < KP_COUNT(first); i++)
        *KP_PUSH(arena, &argv) = first[i];
    for (size_t i = 0; i < slurm->options.count; i++)
        *KP_PUSH(arena, &argv) = slurm->options.items[i];
    do
        *KP_PUSH(arena, &argv) = *last;
    while (*last++);
    char *printed;
    return run(&printed, slurm, arena, argv.items, err);
}

kp_status slurm_try_options(const slurm_options *slurm, kp_arena *arena, kp_error *err)
{
    kp_status status =
        sbatch(slurm, arena, (const char *[]){"--test-only", "--wrap=true", NULL}, err);
    return status == KP_OK ? KP_OK : kp_context(err, KP_FAILED, "Slurm would not take a job");
}

kp_status slurm_submit(const slurm_options *slurm, kp_arena *arena, const char *name,
                       const char *script, const char *output, kp_error *err)
{
    kp_buf to_file = {.arena = arena};
    kp_buf_puts(&to_file, "--output=");
    for (; *output; output++)
        kp_buf_append(&to_file, *output == '%' ? kp_str_of("%%") : (kp_str){output, 1});
    const char *last[] = {kp_sprintf(arena, "--job-name=%s", name), to_file.data, script, NULL};
    return sbatch(slurm, arena, last, err);
}

static bool fits_any(const char *reason, const char *const *patterns)
{
    while (*patterns && !kp_glob_match(*patterns, reason))
        patterns++;
    return *patterns != NULL;
}

bool slurm_waits_at_shared_limit(const slurm_job *job)
{
    static const char *const limits[] = {"QOS*",       "Assoc*",           "Max*",
                                         "Partition*", "AccountingPolicy", NULL};
    return job->stage == SLURM_WAITING && fits_any(job->reason, limits);
}

slurm_stage slurm_stage_of(const slurm_job *job)
{
    static const struct {
        const char *state;
        slurm_stage stage;
    } stages[] = {
        {"PENDING", SLURM_WAITING},     {"CONFIGURING", SLURM_WAITING},
        {"SUSPENDED", SLURM_SUSPENDED}, {"STOPPED", SLURM_SUSPENDED},
        {"PREEMPTED", SLURM_PREEMPTED}, {"COMPLETED", SLURM_ENDED},
        {"NODE_FAIL", SLURM_ENDED},     {"BOOT_FAIL", SLURM_ENDED},
        {"FAILED", SLURM_FAILED},       {"CANCELLED", SLURM_FAILED},
        {"TIMEOUT", SLURM_FAILED},      {"OUT_OF_MEMORY", SLURM_FAILED},
        {"DEADLINE", SLURM_FAILED},
    };
    /* The job asks for more, or for less, than any one job may have. */
    static const char *const hopeless[] = {"*PerJob*",
                                           "*PerNode",
                                           "QOSMin*",
                                           "MaxMemPerLimit",
                                           "PartitionTimeLimit",
                                           "PartitionNodeLimit",
                                           "PartitionConfig",
                                           "*NotAllowed",
                                           "Invalid*",
                                           "BadConstraints",
                                           "DependencyNeverSatisfied",
                                           "ReservationDeleted",
                                           "ReservationInvalid",
                                           NULL};
    if (kp_equal(job->state, "PENDING") && fits_any(job->reason, hopeless))
        return SLURM_STUCK;
    for (size_t i = 0; i < KP_COUNT(stages); i++)
        if (kp_equal(job->state, stages[i].state))
            return stages[i].stage;
    return SLURM_RUNNING;
}

kp_status slurm_find(slurm_job *out, const slurm_options *slurm, kp_arena *arena, const char *name,
                     kp_error *err)
{
    /* Its warnings come mixed with the line that we want, hence the mark. */
    const char *argv[] = {"squeue",
                          "--me",
                          "--all",
                          "--states=all",
                          "--noheader",
                          "--format=job|%i|%T|%r",
                          kp_sprintf(arena, "--name=%s", name),
                          NULL};
    char *printed;
    KP_TRY(run(&printed, slurm, arena, argv, err));
    for (char *line; (line = strsep(&printed, "\n"));) {
        if (!kp_equal(strsep(&line, "|"), "job"))
            continue;
        out->id = strsep(&line, "|");
        out->state = strsep(&line, "|");
        out->reason = line;
        if (!line)
            return kp_fail(err, KP_FAILED, "squeue did not print the fields that it was asked for");
        out->stage = slurm_stage_of(out);
        return KP_OK;
    }
    return kp_fail(err, KP_NOT_FOUND, "Slurm has no job named %s", name);
}

kp_status slurm_cancel(const slurm_options *slurm, kp_arena *arena, const char *id, kp_error *err)
{
    char *printed;
    return run(&printed, slurm, arena, (const char *[]){"scancel", id, NULL}, err);
}
