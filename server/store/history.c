#include "server/store/history.h"

#include "server/store/query.h"

#define NAMED                                                                              \
    "benchmark.project_id = :project AND name = :name AND suite = coalesce(:suite, suite)" \
    " AND instrument = coalesce(:instrument, instrument)"
/* CROSS JOIN fixes the order: runs by their index, so that the limit ends the search early. */
#define SOURCES(runs, order)                                                                      \
    "WITH named AS MATERIALIZED (SELECT id, suite, instrument, from_ms, until_ms FROM benchmark"  \
    " WHERE " NAMED ") SELECT id, suite, instrument, testbed, branch FROM ("                      \
    " SELECT named.id, suite, instrument, testbed, branch FROM run CROSS JOIN named"              \
    " CROSS JOIN result ON run_id = run.id AND benchmark_id = named.id WHERE " runs               \
    " AND time_ms BETWEEN (SELECT min(from_ms) FROM named) AND (SELECT max(until_ms) FROM named)" \
    " AND value IS NOT NULL AND NOT force_pushed ORDER BY " order " LIMIT 1000)"                  \
    " GROUP BY id, testbed, branch ORDER BY count(*) DESC, id, testbed, branch"
#define ON_BRANCH "project_id = :project AND branch = :branch"
#define NEWEST_FIRST "time_ms DESC, run.id DESC"

static const char *sources_sql(history_search search)
{
    if (!search.branch)
        return SOURCES("+project_id = :project AND +branch IS NOT :branch"
                       " AND testbed = coalesce(:testbed, testbed)"
                       " AND run.id > (SELECT max(id) FROM run) - 20000",
                       "run.id DESC");
    return search.testbed ? SOURCES(ON_BRANCH " AND testbed = :testbed", NEWEST_FIRST)
                          : SOURCES(ON_BRANCH " AND :testbed IS NULL", NEWEST_FIRST);
}

kp_status store_history_sources(history_sources *out, store_txn *txn, history_search search,
                                kp_error *err)
{
    query q = query_start(txn, sources_sql(search));
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":name", search.id.name);
    query_bind_text(&q, ":suite", search.id.suite);
    query_bind_text(&q, ":instrument", search.id.instrument);
    query_bind_text(&q, ":testbed", search.testbed);
    query_bind_text(&q, ":branch", search.branch);
    while (query_next(&q)) {
        history_source *source = KP_PUSH(txn->arena, out);
        source->benchmark_id = query_int(&q);
        source->suite = query_text(&q);
        source->instrument = query_text(&q);
        source->testbed = query_text(&q);
        source->branch = query_text(&q);
    }
    return query_finish(&q, err);
}

static kp_status read_point(history_point *out, query *q, kp_error *err)
{
    out->run_id = query_int(q);
    out->time_ms = query_int(q);
    out->sha = query_text(q);
    out->subject = query_text(q);
    out->unit = query_text(q);
    out->higher_is_better = query_int(q);
    out->value = query_real(q);
    out->low = query_real(q);
    out->high = query_real(q);
    return store_properties_parse(&out->environment, q->txn->arena, query_text(q), err);
}

static kp_status read_points(history_points *out, query *q, kp_error *err)
{
    *out = (history_points){0};
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(q))
        status = read_point(KP_PUSH(q->txn->arena, out), q, err);
    KP_TRY(query_finish(q, err));
    return status;
}

kp_status store_history(history_points *out, store_txn *txn, int64_t project_id,
                        const history_source *source, time_span span, store_page page,
                        kp_error *err)
{
    query q = query_start(
        txn,
        "SELECT run.id, run.time_ms, sha, subject, unit, higher_is_better, value, low, high,"
        " environment FROM run CROSS JOIN result ON run_id = run.id AND benchmark_id = :benchmark"
        " CROSS JOIN git_commit USING (project_id, sha)"
        " WHERE project_id = :project AND branch = :branch AND testbed = :testbed"
        " AND value IS NOT NULL AND NOT force_pushed"
        " AND run.time_ms >= max(:from, (SELECT from_ms FROM benchmark WHERE id = :benchmark))"
        " AND (run.time_ms, run.id) < (min(iif(:cursor,"
        "  (SELECT time_ms FROM run WHERE id = :cursor AND project_id = :project), :end), :end,"
        "  (SELECT until_ms + 1 FROM benchmark WHERE id = :benchmark)), :cursor)"
        " AND NOT EXISTS (SELECT 1 FROM run AS later INDEXED BY run_by_commit CROSS JOIN result"
        "  ON run_id = later.id AND benchmark_id = :benchmark WHERE later.project_id = :project"
        "  AND later.sha = run.sha AND later.id > run.id AND later.branch = :branch"
        "  AND later.testbed = :testbed AND value IS NOT NULL AND NOT later.force_pushed)"
        " ORDER BY run.time_ms DESC, run.id DESC LIMIT :limit");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":benchmark", source->benchmark_id);
    query_bind_text(&q, ":branch", source->branch);
    query_bind_text(&q, ":testbed", source->testbed);
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":from", span.from_ms);
    query_bind_int(&q, ":end", span.until_ms + 1);
    query_bind_int(&q, ":limit", page.limit);
    return read_points(out, &q, err);
}

kp_status store_history_newer_cursor(int64_t *out, store_txn *txn, const history_source *source,
                                     const stored_run *cursor, int64_t runs, kp_error *err)
{
    query q = query_start(
        txn, "SELECT id FROM run WHERE " ON_BRANCH " AND testbed = :testbed"
             " AND (time_ms, id) > (:time, :id) ORDER BY time_ms, id LIMIT 1 OFFSET :runs");
    query_bind_int(&q, ":project", cursor->project_id);
    query_bind_text(&q, ":branch", source->branch);
    query_bind_text(&q, ":testbed", source->testbed);
    query_bind_int(&q, ":time", cursor->time_ms);
    query_bind_int(&q, ":id", cursor->id);
    query_bind_int(&q, ":runs", runs);
    *out = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_history_moments(history_points *out, store_txn *txn, const run_list *runs,
                                kp_error *err)
{
    store_ids ids = {0};
    for (size_t i = 0; i < runs->count; i++)
        *KP_PUSH(txn->arena, &ids) = runs->items[i].id;
    query q = query_start(
        txn, "SELECT run.id, run.time_ms, sha, subject, NULL, 0, NULL, NULL, NULL, environment"
             " FROM json_each(:ids) AS wanted CROSS JOIN run ON run.id = wanted.value"
             " CROSS JOIN git_commit USING (project_id, sha) ORDER BY wanted.key");
    query_bind_ids(&q, ":ids", &ids);
    return read_points(out, &q, err);
}
