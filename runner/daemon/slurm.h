/* Slurm, through its commands. An allocation is known by its name, which is chosen and stored
 * before it is submitted, so that one whose id we never heard can still be found. */
#pragma once

#include "core/model/properties.h"

typedef struct {
    int64_t most_jobs;    /* Allocations at once, waiting or running. */
    kp_strings options;   /* sbatch's, from slurm_add_option. */
    kp_strings variables; /* The names of those of ours that an allocation gets beyond the usual. */
    kp_strings command;   /* What it runs. Its slot's --work and --name follow. */
} slurm_options;

/* Takes "partition=gpu" or "--partition=gpu". Of two with one name, sbatch obeys the later. */
KP_CHECKED kp_status slurm_add_option(slurm_options *slurm, kp_arena *arena, const char *option,
                                      kp_error *err);
/* Asks whether Slurm would take a job, and submits none. */
KP_CHECKED kp_status slurm_try_options(const slurm_options *slurm, kp_arena *arena, kp_error *err);
/* After a failure the allocation may exist all the same. */
KP_CHECKED kp_status slurm_submit(const slurm_options *slurm, kp_arena *arena, const char *name,
                                  const char *script, const char *output, kp_error *err);

typedef enum {
    SLURM_WAITING,
    SLURM_RUNNING,
    SLURM_STUCK, /* It waits for what will not come. */
    SLURM_SUSPENDED,
    /* From here on, it has ended. */
    SLURM_PREEMPTED,
    SLURM_ENDED, /* By itself, or with its node. */
    SLURM_FAILED,
} slurm_stage;

typedef struct {
    const char *id, *state, *reason; /* In Slurm's words. */
    slurm_stage stage;
} slurm_job;

slurm_stage slurm_stage_of(const slurm_job *job);
/* Such as a user's or a group's. It may clear as other jobs end, or never. */
bool slurm_waits_at_shared_limit(const slurm_job *job);

/* KP_NOT_FOUND if there is none; Slurm forgets one some minutes after its end. */
KP_CHECKED kp_status slurm_find(slurm_job *out, const slurm_options *slurm, kp_arena *arena,
                                const char *name, kp_error *err);
KP_CHECKED kp_status slurm_cancel(const slurm_options *slurm, kp_arena *arena, const char *id,
                                  kp_error *err);
