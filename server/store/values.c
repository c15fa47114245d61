#include "server/store/values.h"

#include "core/base/map.h"
#include "server/store/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t benchmark_id;
    double value;
} entry;

_Static_assert(sizeof(entry) == 16, "a stored entry is an int64 and a float64");

typedef struct {
    const char *unit;
    bool higher_is_better;
    KP_LIST(entry) entries;
} sheet;

typedef KP_LIST(sheet *) sheet_list;

static kp_status gather(sheet_list *out, store_txn *txn, int64_t run_id, kp_error *err)
{
    query q = query_start(txn, "SELECT unit, higher_is_better, benchmark_id, value FROM result"
                               " WHERE run_id = :run AND value IS NOT NULL ORDER BY benchmark_id");
    query_bind_int(&q, ":run", run_id);
    kp_map by_unit[2] = {0}; /* One for each direction. */
    while (query_next(&q)) {
        const char *unit = query_text(&q);
        bool higher_is_better = query_int(&q);
        sheet *its = kp_map_get(&by_unit[higher_is_better], unit);
        if (!its) {
            *KP_PUSH(txn->arena, out) = its = KP_NEW(txn->arena, sheet, 1);
            *its = (sheet){unit, .higher_is_better = higher_is_better};
            kp_map_put(&by_unit[higher_is_better], txn->arena, unit, its);
        }
        entry *added = KP_PUSH(txn->arena, &its->entries);
        added->benchmark_id = query_int(&q);
        added->value = query_real(&q);
    }
    return query_finish(&q, err);
}

kp_status store_values_renew(store_txn *txn, int64_t run_id, kp_error *err)
{
    sheet_list sheets = {0};
    KP_TRY(gather(&sheets, txn, run_id, err));
    query q = query_start(txn, "DELETE FROM run_values WHERE run_id = :run");
    query_bind_int(&q, ":run", run_id);
    KP_TRY(query_finish(&q, err));
    for (size_t i = 0; i < sheets.count; i++) {
        const sheet *item = sheets.items[i];
        q = query_start(txn, "INSERT INTO run_values (run_id, unit, higher_is_better, entries)"
                             " VALUES (:run, :unit, :higher, :entries)");
        query_bind_int(&q, ":run", run_id);
        query_bind_text(&q, ":unit", item->unit);
        query_bind_int(&q, ":higher", item->higher_is_better);
        query_bind_blob(&q, ":entries",
                        (kp_str){(char *)item->entries.items, item->entries.count * sizeof(entry)});
        KP_TRY(query_finish(&q, err));
    }
    return KP_OK;
}

kp_status store_values_restore(store_txn *txn, kp_error *err)
{
    query q = query_start(
        txn,
        "SELECT id FROM run WHERE NOT EXISTS (SELECT 1 FROM run_values WHERE run_id = run.id)");
    KP_LIST(int64_t) ids = {0};
    while (query_next(&q))
        *KP_PUSH(txn->arena, &ids) = query_int(&q);
    kp_status status = query_finish(&q, err);
    kp_arena *own = txn->arena;
    for (size_t i = 0; status == KP_OK && i < ids.count; i++) {
        kp_arena scratch = {0};
        txn->arena = &scratch;
        status = store_values_renew(txn, ids.items[i], err);
        txn->arena = own;
        kp_arena_free(&scratch);
    }
    return status;
}

/* Reads one run's values of some benchmarks. */
typedef struct {
    query q;
    const int64_t *wanted; /* Ascending. */
    size_t wanted_count;
    kp_str rest;
    /* The value that was found last; `at` is its benchmark's index in `wanted`. */
    size_t at;
    const char *unit;
    bool higher_is_better;
    double value;
} reader;

static reader start_reading(store_txn *txn, int64_t run_id, const int64_t *wanted, size_t count)
{
    query q = query_start_bulk(
        txn, "SELECT unit, higher_is_better, entries FROM run_values WHERE run_id = :run");
    query_bind_int(&q, ":run", run_id);
    return (reader){q, wanted, .wanted_count = count};
}

static bool next_value(reader *r)
{
    for (;;) {
        while (r->rest.size >= sizeof(entry) && r->at < r->wanted_count) {
            entry next;
            memcpy(&next, r->rest.data, sizeof next);
            if (next.benchmark_id > r->wanted[r->at]) {
                r->at++;
                continue;
            }
            r->rest = (kp_str){r->rest.data + sizeof next, r->rest.size - sizeof next};
            r->value = next.value;
            if (next.benchmark_id == r->wanted[r->at])
                return true;
        }
        if (!query_next(&r->q))
            return false;
        r->unit = query_text(&r->q);
        r->higher_is_better = query_int(&r->q);
        r->rest = query_blob(&r->q);
        r->at = 0;
    }
}

static int by_benchmark(const void *a, const void *b)
{
    int64_t x = (*(kp_result *const *)a)->stored.benchmark_id;
    int64_t y = (*(kp_result *const *)b)->stored.benchmark_id;
    return (x > y) - (x < y);
}

static void close_gaps(kp_numbers *values)
{
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++)
        if (!isnan(values->items[i]))
            values->items[kept++] = values->items[i];
    values->count = kept;
}

kp_status store_results_add_history(kp_results *results, store_txn *txn, const placed_runs *runs,
                                    size_t commits, kp_error *err)
{
    size_t count = results->benchmarks.count;
    kp_result **sorted = KP_NEW(txn->arena, kp_result *, count);
    int64_t *ids = KP_NEW(txn->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &results->benchmarks.items[i];
        sorted[i]->stored.history =
            (kp_numbers){KP_NEW(txn->arena, double, commits), commits, commits};
        for (size_t at = 0; at < commits; at++)
            sorted[i]->stored.history.items[at] = NAN;
    }
    qsort(sorted, count, sizeof(kp_result *), by_benchmark);
    for (size_t i = 0; i < count; i++)
        ids[i] = sorted[i]->stored.benchmark_id;
    for (size_t i = 0; i < runs->count; i++) {
        reader r = start_reading(txn, runs->items[i].id, ids, count);
        while (next_value(&r)) {
            double *slot = &sorted[r.at]->stored.history.items[commits - 1 - runs->items[i].place];
            if (isnan(*slot) && kp_equal(r.unit, sorted[r.at]->figures.unit))
                *slot = r.value;
        }
        KP_TRY(query_finish(&r.q, err));
    }
    for (size_t i = 0; i < count; i++)
        close_gaps(&sorted[i]->stored.history);
    return KP_OK;
}

kp_status store_series_load(benchmark_list *benchmarks, store_txn *txn, const placed_runs *runs,
                            size_t commits, kp_error *err)
{
    int64_t *ids = KP_NEW(txn->arena, int64_t, benchmarks->count);
    for (size_t i = 0; i < benchmarks->count; i++) {
        benchmark *item = &benchmarks->items[i];
        ids[i] = item->id;
        item->series = (kp_series){KP_NEW(txn->arena, double, commits), commits, false};
        for (size_t at = 0; at < commits; at++)
            item->series.values[at] = NAN;
    }
    for (size_t i = 0; i < runs->count; i++) {
        reader r = start_reading(txn, runs->items[i].id, ids, benchmarks->count);
        while (next_value(&r)) {
            benchmark *item = &benchmarks->items[r.at];
            double *slot = &item->series.values[runs->items[i].place];
            if (!item->unit) {
                item->unit = r.unit;
                item->series.higher_is_better = r.higher_is_better;
            }
            if (isnan(*slot) && kp_equal(item->unit, r.unit))
                *slot = r.value;
        }
        KP_TRY(query_finish(&r.q, err));
    }
    return KP_OK;
}
