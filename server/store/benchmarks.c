#include "server/store/benchmarks.h"

#include "server/store/query.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A benchmark's span grows by this much more than it must, so that few runs have to write to it. */
enum { SPAN_SLACK_MS = 7 * 86400000 };

/* Without `params`, it binds only what names the benchmark. */
static query about_benchmark(store_txn *txn, const char *sql, const stored_run *run,
                             const kp_result *result, const char *params)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":project", run->project_id);
    query_bind_text(&q, ":suite", result->id.suite);
    query_bind_text(&q, ":name", result->id.name);
    query_bind_text(&q, ":instrument", result->id.instrument);
    if (!params)
        return q;
    query_bind_text(&q, ":group", result->group);
    query_bind_text(&q, ":params", params);
    if (!isnan(result->figures.value))
        query_bind_int(&q, ":time", run->time_ms);
    return q;
}

/* Gives 0 if there is no row. */
static kp_status finish_with_id(int64_t *out_id, query *q, kp_error *err)
{
    *out_id = query_next(q) ? query_int(q) : 0;
    return query_finish(q, err);
}

#define NAMED                                                                 \
    "SELECT id FROM benchmark WHERE project_id = :project AND suite = :suite" \
    " AND name = :name AND instrument = :instrument"
#define UP_TO_DATE                                         \
    NAMED " AND group_name IS :group AND params = :params" \
          " AND (:time IS NULL OR :time BETWEEN from_ms AND until_ms)"

kp_status store_benchmark_save(int64_t *out_id, store_txn *txn, const stored_run *run,
                               const kp_result *result, int64_t likely_id, kp_error *err)
{
    const char *params = store_properties_text(txn->arena, &result->params);
    query q = about_benchmark(txn, UP_TO_DATE " AND id = :id", run, result, params);
    query_bind_int(&q, ":id", likely_id);
    KP_TRY(finish_with_id(out_id, &q, err));
    if (*out_id)
        return KP_OK;

    /* What was not run may not know its group and parameters, and must not erase them. */
    q = result->unaffected ? about_benchmark(txn, NAMED, run, result, NULL)
                           : about_benchmark(txn, UP_TO_DATE, run, result, params);
    KP_TRY(finish_with_id(out_id, &q, err));
    if (*out_id)
        return KP_OK;

    /* Given no id, even a row that is only updated would use one up. */
    q = about_benchmark(
        txn,
        "INSERT INTO benchmark (id, project_id, suite, name, instrument, group_name, params,"
        " from_ms, until_ms) VALUES ((" NAMED "), :project, :suite, :name, :instrument, :group,"
        " :params, :time, :time + :slack) ON CONFLICT DO UPDATE SET group_name = :group,"
        " params = :params, from_ms = coalesce(min(from_ms, :time), from_ms, :time),"
        " until_ms = coalesce(max(until_ms, :time + :slack), until_ms, :time + :slack)"
        " RETURNING id",
        run, result, params);
    query_bind_int(&q, ":slack", SPAN_SLACK_MS);
    return finish_with_id(out_id, &q, err);
}

kp_status store_benchmark_find(int64_t *out_id, store_txn *txn, int64_t project_id,
                               kp_benchmark_id id, kp_error *err)
{
    query q = about_benchmark(txn, NAMED, &(stored_run){.project_id = project_id},
                              &(kp_result){.id = id}, NULL);
    return finish_with_id(out_id, &q, err);
}

kp_status query_benchmark(kp_result *out, query *q, kp_error *err)
{
    out->stored.archived = query_int(q);
    out->id.suite = query_text(q);
    out->id.name = query_text(q);
    out->id.instrument = query_text(q);
    out->group = query_text(q);
    return store_properties_parse(&out->params, q->txn->arena, query_text(q), err);
}

/* What only ever stood for a whole suite, and so has no span, is no benchmark. */
#define FOUND_BENCHMARKS                                                                      \
    " FROM benchmark WHERE project_id = :project AND name = coalesce(:name, name)"            \
    " AND suite = coalesce(:suite, suite) AND instrument = coalesce(:instrument, instrument)" \
    " AND (:group IS NULL OR group_name = :group) AND archived BETWEEN :least AND :most"      \
    " AND (from_ms IS NOT NULL OR name != suite || '" KP_WHOLE_SUITE "')"                     \
    " AND (:words = '[]' OR NOT EXISTS (SELECT 1 FROM json_each(:words)"                      \
    "  WHERE NOT instr(lower(suite || '/' || name), lower(value))))"

static query search_benchmarks(store_txn *txn, const char *sql, benchmark_search search)
{
    kp_writer words = kp_writer_new(txn->arena);
    kp_write_array(&words, NULL);
    char *text = kp_strdup(txn->arena, search.words ? search.words : ""), *rest;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        kp_write_string(&words, NULL, word);
    kp_write_array_end(&words);

    query q = query_start_bulk(txn, sql);
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":words", kp_buf_text(&words.text));
    query_bind_text(&q, ":name", search.id.name);
    query_bind_text(&q, ":suite", search.id.suite);
    query_bind_text(&q, ":instrument", search.id.instrument);
    query_bind_text(&q, ":group", search.group);
    query_bind_int(&q, ":least", search.only_archived);
    query_bind_int(&q, ":most", !search.without_archived);
    return q;
}

kp_status store_benchmark_count(int64_t *out, store_txn *txn, benchmark_search search,
                                kp_error *err)
{
    query q = search_benchmarks(txn, "SELECT count(*)" FOUND_BENCHMARKS, search);
    *out = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_benchmark_list(benchmark_list *out, store_txn *txn, benchmark_search search,
                               store_page page, kp_error *err)
{
    query q = search_benchmarks(txn,
                                "SELECT id, " BENCHMARK_COLUMNS FOUND_BENCHMARKS
                                " AND id > :cursor ORDER BY id LIMIT :limit",
                                search);
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":limit", page.limit);
    *out = (benchmark_list){0};
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(&q)) {
        benchmark *item = KP_PUSH(txn->arena, out);
        item->id = query_int(&q);
        status = query_benchmark(&item->identity, &q, err);
    }
    KP_TRY(query_finish(&q, err));
    return status;
}

kp_status store_benchmark_archive(size_t *out_count, store_txn *txn, int64_t project_id,
                                  const char *pattern, int64_t id, bool archived, kp_error *err)
{
    /* To GLOB, unlike to our patterns, a bracket is special. */
    query q = query_start(
        txn, "UPDATE benchmark SET archived = :archived WHERE project_id = :project"
             " AND (id = :id OR name GLOB replace(:pattern, '[', '[[]')"
             "  OR suite || '/' || name GLOB replace(:pattern, '[', '[[]')) RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":pattern", pattern);
    query_bind_id(&q, ":id", pattern ? 0 : id);
    query_bind_int(&q, ":archived", archived);
    kp_status status = pattern ? query_finish_one(&q, err, "no benchmark fits \"%s\"", pattern)
                               : query_finish_one(&q, err, "there is no benchmark %" PRId64, id);
    *out_count = q.rows;
    return status;
}

const char *const latest_outcome_names[] = {"measured", "skipped", "failed", "removed", NULL};

kp_status store_benchmark_outcome(bool *out_known, benchmark *item, store_txn *txn,
                                  const stored_run *run, kp_error *err)
{
    static const latest_outcome by_status[] = {[KP_RESULT_OK] = LATEST_MEASURED,
                                               [KP_RESULT_SKIPPED] = LATEST_SKIPPED,
                                               [KP_RESULT_FAILED] = LATEST_FAILED};
    query q = query_start_bulk(
        txn, "SELECT unaffected IS NULL, status FROM result WHERE run_id = :run"
             " AND benchmark_id IN (SELECT :id UNION ALL SELECT id FROM benchmark"
             "  WHERE project_id = :project AND name = :suite || '" KP_WHOLE_SUITE "')"
             " ORDER BY benchmark_id != :id LIMIT 1");
    query_bind_int(&q, ":run", run->id);
    query_bind_int(&q, ":id", item->id);
    query_bind_int(&q, ":project", run->project_id);
    query_bind_text(&q, ":suite", item->identity.id.suite);
    *out_known = query_next(&q) ? query_int(&q) : !run->partial;
    if (*out_known)
        item->latest =
            q.rows ? by_status[query_choice(&q, kp_result_status_names)] : LATEST_REMOVED;
    return query_finish(&q, err);
}
