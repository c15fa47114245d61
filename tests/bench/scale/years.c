#include "tests/bench/scale/years.h"

#include "core/base/crypto.h"
#include "server/service/access/projects.h"
#include "server/service/results/uploads.h"
#include "server/store/measurements.h"
#include "server/store/pulls.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HOUR_MS = 3600000, COMMITS_FOR_A_PULL = 8, OPEN_PULLS = 5, PAIRS = 10 };
static const int64_t last_commit_ms = INT64_C(1767225600000);
static const char testbed[] = "NVIDIA H100 80GB HBM3";

typedef struct {
    years_plan plan;
    int64_t project_id;
    kp_results results;
    unsigned seed;
} past;

static double noise(past *p)
{
    return 0.02 * rand_r(&p->seed) / RAND_MAX - 0.01;
}

static const char *sha_of(kp_arena *arena, const char *kind, int64_t number)
{
    char *hash = kp_sha256(arena, kp_str_of(kp_sprintf(arena, "%s %" PRId64, kind, number)));
    hash[40] = '\0';
    return hash;
}

/* With all that the harness records. */
static void add_benchmark(past *p, kp_arena *arena, size_t index)
{
    kp_result *result = KP_PUSH(arena, &p->results.benchmarks);
    *result = kp_result_named(kp_sprintf(arena, "kernel%zu[size=%zu]", index / 10, index % 10));
    result->group = kp_sprintf(arena, "kernel%zu", index / 10);
    kp_properties_set(&result->params, arena, "size", kp_sprintf(arena, "%zu", index % 10));
    result->id.instrument = KP_GPU_TIME;
    result->device = "gpu";
    result->figures.batch = 200;
    result->figures.resolution = 0.16;
    result->output_hash = "9f2c41d07be3a655";
    kp_metrics_set(&result->metrics, arena, "bytes", 4147200);
    kp_metrics_set(&result->metrics, arena, "max_error", 0);
    for (int i = 0; i < YEARS_SAMPLES; i++)
        *KP_PUSH(arena, &result->figures.samples) = 10000 * (1 + noise(p));
    for (int i = 0; i < PAIRS; i++)
        *KP_PUSH(arena, &result->pairs) = (kp_pair){noise(p) / 4, noise(p) / 4};
}

/* Each benchmark changes its level every 400 commits. `age` counts commits back from the last. */
static kp_results measure(past *p, kp_arena *arena, int64_t age, bool with_pairs)
{
    size_t count = p->plan.benchmarks;
    kp_results run = {p->results.environment, {KP_NEW(arena, kp_result, count), count, count}};
    for (size_t i = 0; i < count; i++) {
        kp_result *result = &run.benchmarks.items[i];
        *result = p->results.benchmarks.items[i];
        double level = (age + 37 * (int64_t)i) / 400 % 2 ? 12000 : 10000;
        result->figures.value = result->figures.mean = level * (1 + noise(p));
        result->figures.low = 0.997 * result->figures.value;
        result->figures.high = 1.003 * result->figures.value;
        result->pairs.count = with_pairs ? PAIRS : 0;
    }
    if (age < YEARS_BRIEF_COMMITS)
        run.benchmarks.items[count - 1].id.name = "recent";
    else if (age >= p->plan.commits - YEARS_BRIEF_COMMITS)
        run.benchmarks.items[count - 1].id.name = "retired";
    return run;
}

static kp_status add_pull(past *p, store_txn *txn, const service_call *call, int64_t age,
                          kp_error *err)
{
    kp_arena *arena = call->arena;
    int64_t number = (p->plan.commits - age) / COMMITS_FOR_A_PULL;
    const char *base = sha_of(arena, "main", age), *head = sha_of(arena, "pull", age);
    const char *branch = kp_sprintf(arena, "change-%" PRId64, number);
    job paired = {.project_id = p->project_id,
                  .state = JOB_DONE,
                  .origin = ORIGIN_PULL_REQUEST,
                  .pull = number,
                  .spec = {base, head, .base_branch = "main", .head_branch = branch},
                  .created_ms = call->now_ms};
    KP_TRY(store_job_add(&paired, txn, err));
    KP_TRY(store_job_move(txn, &paired, call->now_ms, err));

    kp_measurement measurement = {.testbed = testbed, .config = ""};
    measurement.runs[KP_BASE] =
        (kp_run){.commit.sha = base, .branch = "main", .results = measure(p, arena, age, false)};
    measurement.runs[KP_HEAD] =
        (kp_run){.commit.sha = head, .branch = branch, .results = measure(p, arena, age, true)};
    *KP_PUSH(arena, &measurement.runs[KP_HEAD].commit.parents) = base;
    KP_TRY(store_measurement_add(txn, &paired, &measurement, call->now_ms, err));
    pull_request pull = {p->project_id,
                         number,
                         head,
                         paired.id,
                         .title = "A change",
                         .wanted = true,
                         .closed = age / COMMITS_FOR_A_PULL >= OPEN_PULLS};
    return store_pull_save(txn, &pull, err);
}

static kp_status add_jobs(past *p, store_txn *txn, const service_call *call, int64_t age,
                          kp_error *err)
{
    job pushed = {.project_id = p->project_id,
                  .state = JOB_CANCELLED,
                  .reason = "superseded",
                  .origin = ORIGIN_PUSH,
                  .spec = {.head = sha_of(call->arena, "main", age), .head_branch = "main"},
                  .created_ms = call->now_ms};
    KP_TRY(store_job_add(&pushed, txn, err));
    KP_TRY(store_job_move(txn, &pushed, call->now_ms, err));
    return age % COMMITS_FOR_A_PULL ? KP_OK : add_pull(p, txn, call, age, err);
}

static kp_status add_commit(past *p, const service_call *call, int64_t age, kp_error *err)
{
    kp_results results = measure(p, call->arena, age, false);
    upload given = {p->project_id,
                    sha_of(call->arena, "main", age),
                    sha_of(call->arena, "main", age + 1),
                    .branch = "main",
                    .testbed = testbed,
                    .file = "results.json",
                    .hash = "hash",
                    .results = &results};
    upload_receipt receipt;
    KP_TRY(upload_receive(&receipt, call, &given, err));
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, add_jobs(p, txn, call, age, err), err);
}

static kp_status fill(past *p, service *backend, kp_arena *arena, kp_error *err)
{
    project owner = project_defaults("secret");
    owner.name = p->plan.name;
    owner.repository = "repository";
    owner.is_public = true;
    KP_TRY(project_create(&owner, &(service_call){backend, arena, .now_ms = last_commit_ms}, err));
    p->project_id = owner.id;
    kp_properties_set(&p->results.environment, arena, "gpu.name", testbed);
    kp_properties_set(&p->results.environment, arena, "gpu.driver", "570.86");
    for (size_t i = 0; i < p->plan.benchmarks; i++)
        add_benchmark(p, arena, i);
    kp_arena *scratch = kp_arena_nested(arena);
    for (int64_t age = p->plan.commits; age-- > 0; kp_arena_free(scratch))
        KP_TRY(add_commit(
            p, &(service_call){backend, scratch, .now_ms = last_commit_ms - age * HOUR_MS}, age,
            err));
    return KP_OK;
}

kp_status years_fill(int64_t *out_project_id, service *backend, years_plan plan, kp_error *err)
{
    kp_arena arena = {0};
    past p = {.plan = plan};
    kp_status status = fill(&p, backend, &arena, err);
    *out_project_id = p.project_id;
    kp_arena_free(&arena);
    return status;
}
