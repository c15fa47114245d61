#include "server/store/history.h"

#include "server/store/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* CROSS JOIN fixes the order: runs by their index, so that the limit ends the search early. */
#define SOURCES(runs, order)                                                                    \
    "SELECT id, suite, instrument, testbed, branch FROM ("                                      \
    " SELECT benchmark.id, suite, instrument, testbed, branch FROM run CROSS JOIN benchmark"    \
    " CROSS JOIN result ON run_id = run.id AND benchmark_id = benchmark.id WHERE " runs         \
    " AND benchmark.project_id = :project AND name = :name AND suite = coalesce(:suite, suite)" \
    " AND instrument = coalesce(:instrument, instrument)"                                       \
    " AND testbed = coalesce(:testbed, testbed) AND value IS NOT NULL AND NOT force_pushed"     \
    " ORDER BY " order " LIMIT 1000) GROUP BY id, testbed, branch"                              \
    " ORDER BY count(*) DESC, id, testbed, branch"

kp_status store_history_sources(history_sources *out, store_txn *txn, history_search search,
                                kp_error *err)
{
    query q = query_start(txn, search.branch
                                   ? SOURCES("run.project_id = :project AND branch = :branch",
                                             "time_ms DESC, run.id DESC")
                                   : SOURCES("+run.project_id = :project AND +branch IS NOT :branch"
                                             " AND run.id > (SELECT max(id) FROM run) - 20000",
                                             "run.id DESC"));
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":name", search.name);
    query_bind_text(&q, ":suite", search.suite);
    query_bind_text(&q, ":instrument", search.instrument);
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

kp_status store_history(history_points *out, store_txn *txn, int64_t project_id,
                        const history_source *source, store_page page, kp_error *err)
{
    query q = query_start(
        txn,
        "SELECT run.id, run.time_ms, sha, subject, unit, higher_is_better, value, low, high,"
        " environment FROM run CROSS JOIN result ON run_id = run.id AND benchmark_id = :benchmark"
        " CROSS JOIN git_commit USING (project_id, sha)"
        " WHERE project_id = :project AND branch = :branch AND testbed = :testbed"
        " AND value IS NOT NULL AND NOT force_pushed AND (run.time_ms, run.id) < (iif(:cursor,"
        "  (SELECT time_ms FROM run WHERE id = :cursor AND project_id = :project), :end), :cursor)"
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
    query_bind_int(&q, ":end", INT64_MAX);
    query_bind_int(&q, ":limit", page.limit);
    *out = (history_points){0};
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(&q))
        status = read_point(KP_PUSH(txn->arena, out), &q, err);
    KP_TRY(query_finish(&q, err));
    return status;
}

static int by_id(const void *id, const void *item)
{
    int64_t a = *(const int64_t *)id, b = ((const benchmark *)item)->id;
    return (a > b) - (a < b);
}

static void read_value(benchmark_list *benchmarks, const placed_runs *runs, query *q)
{
    size_t place = runs->items[query_int(q)].place;
    int64_t id = query_int(q);
    benchmark *item = bsearch(&id, benchmarks->items, benchmarks->count, sizeof *item, by_id);
    double value = query_real(q);
    bool higher_is_better = query_int(q);
    kp_str unit = query_blob(q);
    if (!item->unit) {
        item->unit = kp_str_copy(q->txn->arena, unit);
        item->series.higher_is_better = higher_is_better;
    }
    if (isnan(item->series.values[place]) && strlen(item->unit) == unit.size &&
        memcmp(item->unit, unit.data, unit.size) == 0)
        item->series.values[place] = value;
}

kp_status store_series_load(benchmark_list *benchmarks, store_txn *txn, const placed_runs *runs,
                            size_t commits, kp_error *err)
{
    kp_writer run_ids = kp_writer_new(txn->arena), ids = kp_writer_new(txn->arena);
    kp_write_array(&run_ids, NULL);
    for (size_t i = 0; i < runs->count; i++)
        kp_write_int(&run_ids, NULL, runs->items[i].id);
    kp_write_array_end(&run_ids);
    kp_write_array(&ids, NULL);
    for (size_t i = 0; i < benchmarks->count; i++) {
        benchmark *item = &benchmarks->items[i];
        kp_write_int(&ids, NULL, item->id);
        item->series = (kp_series){KP_NEW(txn->arena, double, commits), commits, false};
        for (size_t at = 0; at < commits; at++)
            item->series.values[at] = NAN;
    }
    kp_write_array_end(&ids);

    query q = query_start(txn, "SELECT runs.key, benchmark_id, result.value, higher_is_better, unit"
                               " FROM json_each(:runs) AS runs CROSS JOIN result"
                               " WHERE run_id = runs.value AND result.value IS NOT NULL"
                               " AND benchmark_id IN (SELECT value FROM json_each(:benchmarks))");
    query_bind_text(&q, ":runs", kp_buf_text(&run_ids.text));
    query_bind_text(&q, ":benchmarks", kp_buf_text(&ids.text));
    while (query_next(&q))
        read_value(benchmarks, runs, &q);
    return query_finish(&q, err);
}
