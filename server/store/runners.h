/* Which runners are alive, and the jobs that wait for one. */
#pragma once

#include "core/model/runner.h"
#include "server/store/jobs.h"

typedef enum { RUNNER_BUSY, RUNNER_IDLE, RUNNER_OFFLINE } runner_state;
extern const char *const runner_state_names[];

typedef struct {
    kp_runner said;
    runner_state state;
    const char *project; /* The only one that it serves, or NULL. */
    int64_t seen_ms;
    job present; /* Its id is 0 if there is none. The store sets only that. */
} runner_record;

typedef KP_LIST(runner_record) runner_list;

/* `got` is what its claim gave it, or NULL. */
KP_CHECKED kp_status store_runner_seen(store_txn *txn, int64_t token_id, const kp_runner *said,
                                       const kp_lease *got, int64_t now_ms, kp_error *err);
/* For the runner that holds the job. A NULL `health` leaves the last. */
KP_CHECKED kp_status store_runner_beat(store_txn *txn, const job *held, const kp_health *health,
                                       int64_t now_ms, kp_error *err);
/* Those of the last 30 days that may serve the project, or any if that is 0. The live come first.
 */
KP_CHECKED kp_status store_runner_list(runner_list *out, store_txn *txn, int64_t project_id,
                                       int64_t now_ms, int64_t limit, kp_error *err);
/* The testbeds that have a live runner which may serve the project, and has its labels. */
KP_CHECKED kp_status store_testbeds(kp_strings *out, store_txn *txn, int64_t project_id,
                                    int64_t now_ms, kp_error *err);

/* Gives each queued job that no live runner could take that as its reason, and clears the others.
 */
KP_CHECKED kp_status store_mark_stranded(store_txn *txn, int64_t now_ms, kp_error *err);
/* Fails those that have been marked for longer than `wait_ms`. */
KP_CHECKED kp_status store_fail_stranded(store_txn *txn, int64_t wait_ms, int64_t now_ms,
                                         kp_error *err);
/* Whether a runner that could take the project's jobs is listed, even as offline. */
KP_CHECKED kp_status store_has_runners(bool *out, store_txn *txn, int64_t project_id,
                                       int64_t now_ms, kp_error *err);
