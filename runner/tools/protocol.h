/* The runner's end of docs/protocol.md, with one harness process.
 *
 * Trouble with a benchmark ends its result, and the calls do nothing to a result that has ended.
 * So they return an error only when the whole job must stop. */
#pragma once

#include "runner/tools/tool.h"

enum { SAMPLES_PER_VISIT = 3 };

typedef struct {
    const tool_target *target;
    kp_arena *arena;
    child *process;
    kp_buf input;

    kp_results listed;   /* Its environment, and its benchmarks with no figures. */
    kp_properties apart; /* The instrument of each one that only its tool's `run` can measure. */
    bool on_gpu;
    bool traces_reach;     /* It answers the questions of protocol_ask. */
    const char *misplaced; /* Which of the repository's packages it took from elsewhere; or NULL. */
    bool said_hello;
    bool said_hello_again; /* After it was hung up on, as a command that starts two harnesses does.
                            */

    bool broken;        /* It has died, or its CUDA context is ruined: start another. */
    bool out_of_memory; /* The last benchmark that was set up failed for that. */
    double tick_ns;
    size_t samples_asked;
    /* What the benchmark that is set up wishes for. */
    int64_t most_samples, most_visits;
    bool batch_is_guess; /* Its first call was slow. If the next is not, ask for protocol_size. */
} harness_process;

/* Starts the process, which ends with `arena`, and reads its list. KP_FAILED or KP_TIMEOUT if it
 * does not get that far. */
KP_CHECKED kp_status protocol_open(harness_process *out, kp_arena *arena, const tool_target *target,
                                   kp_error *err);
/* The two halves of protocol_open. */
KP_CHECKED kp_status protocol_start(harness_process *out, kp_arena *arena,
                                    const tool_target *target, kp_error *err);
KP_CHECKED kp_status protocol_await_ready(harness_process *harness, kp_error *err);
/* Lets the process exit, and fails as child_wait does. */
KP_CHECKED kp_status protocol_close(harness_process *harness, kp_error *err);

/* Sets `batch` to what the harness wishes for. */
KP_CHECKED kp_status protocol_setup(harness_process *harness, kp_result *result, bool verify,
                                    kp_error *err);
/* The two halves of protocol_setup. */
void protocol_request_setup(harness_process *harness, kp_result *result, bool verify);
KP_CHECKED kp_status protocol_await_setup(harness_process *harness, kp_result *result,
                                          kp_error *err);
/* Has it wish anew. */
KP_CHECKED kp_status protocol_size(harness_process *harness, kp_result *result, kp_error *err);
/* Appends that many samples, each of `batch` iterations. */
KP_CHECKED kp_status protocol_visit(harness_process *harness, kp_result *result, size_t samples,
                                    kp_error *err);
/* Frees the benchmark, and sets its value, metrics and hash. */
KP_CHECKED kp_status protocol_finish(harness_process *harness, kp_result *result, kp_error *err);

/* Sends a question, which ends with NULL, and gives the fields of the reply named `answer`, after
 * that name. They are none if the process fails instead, and it is then broken. */
KP_CHECKED kp_status protocol_ask(kp_strings *out, harness_process *harness,
                                  const char *const *question, const char *answer, kp_error *err);

/* A batch shares its overhead among its iterations, so unequal batches would show as a change. This
 * takes the other side's, unless that is far from our wish because the speeds are. */
int64_t protocol_agree_batch(int64_t wish, int64_t other_side);
/* A fresh result for the same benchmark, borrowing its names. */
kp_result protocol_blank_result(const kp_result *benchmark);
