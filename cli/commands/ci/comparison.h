/* Runs `compare`'s job: as it was asked for, or as its CI job means it, and for a server. */
#pragma once

#include "cli/commands/ci/outlets.h"
#include "cli/local_job.h"

/* Start it zeroed, and give it the flags and the report's form. */
typedef struct {
    local_job job;
    subject_flags named;
    publisher_flags server;
    outlets to;
} comparison;

/* $KERNELPACE_SERVER alone does not publish, as it may be set for other commands. */
#define COMPARISON_FLAGS(asked)                                                              \
    {"--html", "FILE", "Also write the report as a page", .value = &(asked).to.html_path},   \
        {"--server", "URL", "Publish there (with --project, default: $KERNELPACE_SERVER)",   \
         .value = &(asked).server.url},                                                      \
        {"--project", "NAME", "Publish to it (with --server, default: $KERNELPACE_PROJECT)", \
         .value = &(asked).server.project},                                                  \
        {"--pull", "NUMBER", "The head's pull request, if the CI does not say",              \
         .value = &(asked).named.pull},                                                      \
        {"--branch", "NAME", "The head's branch, if the CI does not say",                    \
         .value = &(asked).named.branch},                                                    \
        {"--testbed", "NAME", "What results are filed under (default: the GPU's name)",      \
         .value = &(asked).job.request.testbed},                                             \
    {                                                                                        \
        "--retries", "COUNT", "How often to try a call again (default: 6)",                  \
            .value = &(asked).server.retries                                                 \
    }

/* Measures, and writes the report. */
KP_CHECKED kp_status comparison_run(kp_conclusion *out, kp_arena *arena, comparison *asked,
                                    kp_error *err);
