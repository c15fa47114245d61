#include "server/store/runners.h"

#include "server/store/leases.h"
#include "server/store/query.h"

/* An idle runner asks for a job at least twice in this time. */
enum { RUNNER_ALIVE_MS = 60000 };
static const int64_t runner_listed_ms = INT64_C(30) * 86400000;

const char *const runner_state_names[] = {"busy", "idle", "offline", NULL};

/* A runner that is busy with a job asks for no other, however long that takes. */
#define LIVE_RUNNERS                                                                        \
    "runner JOIN token ON token.id = runner.token_id WHERE"                                 \
    " (seen_ms >= :since OR EXISTS (SELECT 1 FROM job AS busy WHERE busy.state = 'running'" \
    " AND busy.token_id = runner.token_id AND busy.runner = runner.name))"
#define SERVES_PROJECT                                                                       \
    "coalesce(token.project_id, project.id) = project.id AND " HAS_PROJECTS_LABELS("runner." \
                                                                                   "labels")
#define HAS_NO_RUNNER                                                                     \
    "NOT EXISTS (SELECT 1 FROM project, " LIVE_RUNNERS " AND project.id = job.project_id" \
    " AND coalesce(job.testbed, runner.testbed) = runner.testbed AND " SERVES_PROJECT ")"
#define THAT_IT_NEEDS                                                                    \
    "coalesce(' for the testbed ' || testbed, '') || coalesce((SELECT ' with the label'" \
    " || iif(count(*) > 1, 's ', ' ') || group_concat(value, ', ')"                      \
    " FROM project, json_each(runner_labels) WHERE project.id = job.project_id), '')"

static void bind_health(query *q, const kp_health *health, int64_t now_ms)
{
    query_bind_id(q, ":sm", health->sm_clock_mhz);
    query_bind_id(q, ":memory", health->memory_clock_mhz);
    query_bind_id(q, ":temperature", health->temperature_c);
    query_bind_text(q, ":throttle", health->throttle);
    query_bind_int(q, ":now", now_ms);
}

kp_status store_runner_seen(store_txn *txn, int64_t token_id, const kp_runner *said,
                            const kp_lease *got, int64_t now_ms, kp_error *err)
{
    query q = query_start(
        txn, "REPLACE INTO runner (token_id, name, testbed, gpu_uuid, labels, gpu, driver,"
             " cpu, sm_clock_mhz, memory_clock_mhz, temperature_c, throttle, job_id,"
             " attempt, seen_ms) VALUES (:token, :name, :testbed,"
             " coalesce(:uuid, ''), :labels, :gpu, :driver, :cpu, :sm, :memory,"
             " :temperature, :throttle, :job, :attempt, :now)");
    query_bind_int(&q, ":token", token_id);
    query_bind_text(&q, ":name", said->name);
    query_bind_text(&q, ":testbed", said->testbed);
    query_bind_text(&q, ":uuid", said->gpu_uuid);
    query_bind_strings(&q, ":labels", &said->labels);
    query_bind_text(&q, ":gpu", said->gpu);
    query_bind_text(&q, ":driver", said->driver);
    query_bind_text(&q, ":cpu", said->cpu);
    query_bind_id(&q, ":job", got ? got->job_id : 0);
    query_bind_id(&q, ":attempt", got ? got->attempt : 0);
    bind_health(&q, &said->health, now_ms);
    return query_finish(&q, err);
}

kp_status store_runner_beat(store_txn *txn, const job *held, const kp_health *health,
                            int64_t now_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE runner SET sm_clock_mhz = iif(:known, :sm, sm_clock_mhz),"
                               " memory_clock_mhz = iif(:known, :memory, memory_clock_mhz),"
                               " temperature_c = iif(:known, :temperature, temperature_c),"
                               " throttle = iif(:known, :throttle, throttle), seen_ms = :now"
                               " WHERE token_id = :token AND job_id = :job AND attempt = :attempt");
    query_bind_int(&q, ":token", held->token_id);
    query_bind_int(&q, ":job", held->id);
    query_bind_int(&q, ":attempt", held->attempt);
    query_bind_int(&q, ":known", health != NULL);
    bind_health(&q, health ? health : &(kp_health){0}, now_ms);
    return query_finish(&q, err);
}

static void read_runner(runner_record *out, query *q)
{
    out->said.name = query_text(q);
    out->said.testbed = query_text(q);
    out->said.labels = query_strings(q);
    out->said.gpu_uuid = query_text(q);
    out->said.gpu = query_text(q);
    out->said.driver = query_text(q);
    out->said.cpu = query_text(q);
    out->said.health.sm_clock_mhz = query_int(q);
    out->said.health.memory_clock_mhz = query_int(q);
    out->said.health.temperature_c = query_int(q);
    out->said.health.throttle = query_text(q);
    out->project = query_text(q);
    out->seen_ms = query_int(q);
    out->present.id = query_int(q);
    out->state = query_choice(q, runner_state_names);
}

kp_status store_runner_list(runner_list *out, store_txn *txn, int64_t project_id, int64_t now_ms,
                            int64_t limit, kp_error *err)
{
    query q = query_start(
        txn, "SELECT runner.name, runner.testbed, labels, nullif(gpu_uuid, ''), gpu, driver, cpu,"
             " sm_clock_mhz, memory_clock_mhz, temperature_c, throttle, project.name, seen_ms,"
             " job.id, iif(job.id, 'busy', iif(seen_ms >= :since, 'idle', 'offline')) AS doing"
             " FROM runner JOIN token ON token.id = runner.token_id"
             " LEFT JOIN project ON project.id = token.project_id"
             " LEFT JOIN job ON job.id = job_id AND job.attempt = runner.attempt"
             "  AND state = 'running'"
             " WHERE seen_ms >= :listed"
             " AND (:project IS NULL OR coalesce(token.project_id, :project) = :project)"
             " ORDER BY doing = 'offline', runner.name, runner.testbed, gpu_uuid LIMIT :limit");
    query_bind_id(&q, ":project", project_id);
    query_bind_int(&q, ":since", now_ms - RUNNER_ALIVE_MS);
    query_bind_int(&q, ":listed", now_ms - runner_listed_ms);
    query_bind_int(&q, ":limit", limit);
    *out = (runner_list){0};
    while (query_next(&q))
        read_runner(KP_PUSH(txn->arena, out), &q);
    return query_finish(&q, err);
}

kp_status store_testbeds(kp_strings *out, store_txn *txn, int64_t project_id, int64_t now_ms,
                         kp_error *err)
{
    query q =
        query_start(txn, "SELECT DISTINCT testbed FROM project, " LIVE_RUNNERS
                         " AND project.id = :project AND " SERVES_PROJECT " ORDER BY testbed");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":since", now_ms - RUNNER_ALIVE_MS);
    *out = (kp_strings){0};
    while (query_next(&q))
        *KP_PUSH(txn->arena, out) = query_text(&q);
    return query_finish(&q, err);
}

kp_status store_has_runners(bool *out, store_txn *txn, int64_t project_id, int64_t now_ms,
                            kp_error *err)
{
    query q = query_start(txn, "SELECT 1 FROM project, " LIVE_RUNNERS
                               " AND project.id = :project AND " SERVES_PROJECT " LIMIT 1");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":since", now_ms - runner_listed_ms);
    *out = query_next(&q);
    return query_finish(&q, err);
}

kp_status store_mark_stranded(store_txn *txn, int64_t now_ms, kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET stranded_ms = iif(stranded_ms, NULL, :now), reason = iif(stranded_ms,"
             " NULL, coalesce(reason || '; ', '') || 'no runner is alive' || " THAT_IT_NEEDS ")"
             " WHERE state = 'queued' AND (stranded_ms IS NULL) = (" HAS_NO_RUNNER ")");
    query_bind_int(&q, ":since", now_ms - RUNNER_ALIVE_MS);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}

kp_status store_fail_stranded(store_txn *txn, int64_t wait_ms, int64_t now_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET state = 'failed', finished_ms = :now,"
                               " reason = 'no runner came' || " THAT_IT_NEEDS " || ' in ' || :wait"
                               " WHERE state = 'queued' AND stranded_ms < :before");
    query_bind_text(&q, ":wait", kp_duration_text(txn->arena, wait_ms));
    query_bind_int(&q, ":before", now_ms - wait_ms);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}
