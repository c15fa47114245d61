/* What a job is asked to measure, and the machine that it has for that. */
#pragma once

#include "core/model/job.h"
#include "core/model/measurement.h"
#include "runner/git/repo.h"
#include "runner/observer.h"
#include "runner/probe/gpu.h"
#include "runner/sandbox/sandbox.h"

/* What one side gets beside its commit, to compare two environments. */
typedef struct {
    kp_properties env; /* It overrides that of kernelpace.yml. */
    const char *build; /* NULL: that of kernelpace.yml. */
} side_setup;

typedef struct {
    /* The commits come from a mirror of `remote`, or else from the user's repository `local`.
     * There, a spec with no head means the working tree. */
    const char *remote;
    const char *credentials_file; /* For `remote` and its submodules; may be NULL. */
    repo *local;
    bool mirrored; /* An earlier part of the job has fetched the commits. */
    kp_job_spec spec;
    side_setup setups[KP_SIDES];

    const char *work_dir;   /* Keeps builds and caches between jobs. One job uses it at a time. */
    const gpu *gpu;         /* NULL if there is none. */
    const char *testbed;    /* NULL: the GPU's name, else the CPU's. */
    const sandbox *sandbox; /* NULL: builds and benchmarks run with our rights. */
    bool build_network;     /* Whether builds have the network in it. */
    bool skips_causes;      /* Only its verdicts are used. */
    size_t most_benchmarks; /* A job with more is refused before it is measured; 0: any number. */
    const observer *watcher;
} job_request;

static inline bool request_has_setups(const job_request *request)
{
    const side_setup *base = &request->setups[KP_BASE], *head = &request->setups[KP_HEAD];
    return base->env.count || head->env.count || base->build || head->build;
}
