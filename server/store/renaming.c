#include "server/store/renaming.h"

#include "core/base/clock.h"
#include "server/store/query.h"
#include "server/store/values.h"

kp_status store_benchmark_rename(store_txn *txn, int64_t id, kp_benchmark_id to, kp_error *err)
{
    query q = query_start(txn, "UPDATE benchmark SET suite = :suite, name = :name WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_text(&q, ":suite", to.suite);
    query_bind_text(&q, ":name", to.name);
    return query_finish(&q, err);
}

static query about_both(store_txn *txn, const char *sql, int64_t from_id, int64_t into_id)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":from", from_id);
    query_bind_int(&q, ":into", into_id);
    return q;
}

#define RESULTS_OF_FROM \
    " FROM run CROSS JOIN result AS old ON old.run_id = run.id AND old.benchmark_id = :from"
#define IN_ITS_PROJECT " project_id = (SELECT project_id FROM benchmark WHERE id = :into)"

kp_status store_benchmarks_check_apart(store_txn *txn, int64_t from_id, int64_t into_id,
                                       kp_error *err)
{
    query q =
        about_both(txn,
                   "SELECT sha" RESULTS_OF_FROM
                   " CROSS JOIN result AS new ON new.run_id = run.id AND new.benchmark_id = :into"
                   " WHERE" IN_ITS_PROJECT " AND old.value + new.value IS NOT NULL LIMIT 1",
                   from_id, into_id);
    const char *sha = query_next(&q) ? query_text(&q) : NULL;
    KP_TRY(query_finish(&q, err));
    if (sha)
        return kp_fail(err, KP_CONFLICT,
                       "commit %.7s has a value under each name, so they are two benchmarks", sha);
    return KP_OK;
}

/* Where the run has a result under both names, the one without a value gives way. */
static kp_status move_result(store_txn *txn, int64_t run_id, int64_t from_id, int64_t into_id,
                             kp_error *err)
{
    static const char *const statements[] = {
        ("DELETE FROM result WHERE id = (SELECT id FROM result WHERE run_id = :run"
         " AND benchmark_id IN (:from, :into) ORDER BY value IS NULL, benchmark_id = :from"
         " LIMIT 1 OFFSET 1)"),
        "UPDATE result SET benchmark_id = :into WHERE run_id = :run AND benchmark_id = :from"};
    for (size_t i = 0; i < KP_COUNT(statements); i++) {
        query q = about_both(txn, statements[i], from_id, into_id);
        query_bind_int(&q, ":run", run_id);
        KP_TRY(query_finish(&q, err));
    }
    KP_TRY(query_change(NULL, txn, "UPDATE run SET version = version + 1 WHERE id = :id", run_id,
                        err));
    return store_values_renew(txn, run_id, err);
}

kp_status store_benchmark_merge_some(bool *out_done, store_txn *txn, int64_t from_id,
                                     int64_t into_id, kp_error *err)
{
    enum { SHARE_MS = 50 };
    query q = about_both(
        txn,
        "UPDATE benchmark SET"
        " from_ms = coalesce(min(benchmark.from_ms, old.from_ms), benchmark.from_ms, old.from_ms),"
        " until_ms = coalesce(max(benchmark.until_ms, old.until_ms), benchmark.until_ms,"
        "  old.until_ms)"
        " FROM benchmark AS old WHERE old.id = :from AND benchmark.id = :into",
        from_id, into_id);
    KP_TRY(query_finish(&q, err));

    store_ids runs = {0};
    q = about_both(txn, "SELECT run.id" RESULTS_OF_FROM " WHERE" IN_ITS_PROJECT, from_id, into_id);
    while (query_next(&q))
        *KP_PUSH(txn->arena, &runs) = query_int(&q);
    KP_TRY(query_finish(&q, err));
    size_t moved = 0;
    for (int64_t end_ms = kp_monotonic_ms() + SHARE_MS;
         moved < runs.count && (moved == 0 || kp_monotonic_ms() < end_ms); moved++)
        KP_TRY(move_result(txn, runs.items[moved], from_id, into_id, err));
    *out_done = moved == runs.count;
    if (!*out_done)
        return KP_OK;

    q = about_both(txn,
                   "UPDATE acknowledgement SET benchmark_id = :into WHERE benchmark_id = :from",
                   from_id, into_id);
    KP_TRY(query_finish(&q, err));
    return query_change(NULL, txn, "DELETE FROM benchmark WHERE id = :id", from_id, err);
}
