#include "server/store/results.h"

#include "server/store/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "blobs hold little-endian numbers");
_Static_assert(sizeof(kp_pair) == 2 * sizeof(double), "a stored pair is two float64");

#define BENCHMARK_COLUMNS "suite, name, instrument, group_name, params"

const char *store_properties_text(kp_arena *arena, const kp_properties *properties)
{
    kp_writer writer = kp_writer_new(arena);
    kp_properties_write(&writer, NULL, properties);
    return kp_buf_text(&writer.text);
}

kp_status store_properties_parse(kp_properties *out, kp_arena *arena, const char *text,
                                 kp_error *err)
{
    const kp_json *object;
    KP_TRY(kp_json_parse(&object, arena, kp_str_of(text), err));
    return kp_properties_read(out, arena, object, err);
}

static kp_status save_benchmark(int64_t *out_id, store_txn *txn, int64_t project_id,
                                const kp_result *result, kp_error *err)
{
    query q = query_start(txn, "INSERT INTO benchmark (project_id, " BENCHMARK_COLUMNS ")"
                               " VALUES (:project, :suite, :name, :instrument, :group, :params)"
                               " ON CONFLICT DO UPDATE SET group_name = :group, params = :params"
                               " RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":suite", result->suite);
    query_bind_text(&q, ":name", result->name);
    query_bind_text(&q, ":instrument", result->instrument);
    query_bind_text(&q, ":group", result->group);
    query_bind_text(&q, ":params", store_properties_text(txn->arena, &result->params));
    *out_id = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

static const char *costs_text(kp_arena *arena, const kp_costs *costs)
{
    if (costs->count == 0)
        return NULL;
    kp_writer writer = kp_writer_new(arena);
    kp_costs_write(&writer, NULL, costs);
    return kp_buf_text(&writer.text);
}

static kp_status parse_costs(kp_costs *out, kp_arena *arena, const char *text, kp_error *err)
{
    const kp_json *array = NULL;
    if (text)
        KP_TRY(kp_json_parse(&array, arena, kp_str_of(text), err));
    return kp_costs_read(out, arena, array, err);
}

static kp_status add_result(store_txn *txn, int64_t run_id, int64_t benchmark_id,
                            const kp_result *result, kp_error *err)
{
    float *samples = KP_NEW(txn->arena, float, result->samples.count);
    for (size_t i = 0; i < result->samples.count; i++)
        samples[i] = (float)result->samples.items[i];
    kp_writer metrics = kp_writer_new(txn->arena);
    kp_metrics_write(&metrics, NULL, &result->metrics);

    query q = query_start(
        txn, "REPLACE INTO result VALUES (NULL, :run, :benchmark, :device,"
             " :status, :reason, :unit, :higher, :value, :statistic, :mean, :low, :high, :batch,"
             " :resolution, :metrics, :hash, :pairs, :functions, :samples, :calls)");
    query_bind_int(&q, ":run", run_id);
    query_bind_int(&q, ":benchmark", benchmark_id);
    query_bind_text(&q, ":device", result->device);
    query_bind_text(&q, ":status", kp_result_status_names[result->status]);
    query_bind_text(&q, ":reason", result->reason);
    query_bind_text(&q, ":unit", result->unit);
    query_bind_int(&q, ":higher", result->higher_is_better);
    query_bind_real(&q, ":value", result->value);
    query_bind_text(&q, ":statistic", result->statistic);
    kp_result summarised = *result;
    kp_result_summarise(&summarised);
    query_bind_real(&q, ":mean", summarised.mean);
    query_bind_real(&q, ":low", summarised.low);
    query_bind_real(&q, ":high", summarised.high);
    query_bind_int(&q, ":batch", result->batch);
    query_bind_real(&q, ":resolution", result->resolution);
    query_bind_text(&q, ":metrics", kp_buf_text(&metrics.text));
    query_bind_text(&q, ":hash", result->output_hash);
    query_bind_text(&q, ":functions", costs_text(txn->arena, &result->functions));
    query_bind_text(&q, ":calls", costs_text(txn->arena, &result->calls));
    query_bind_blob(&q, ":pairs",
                    (kp_str){(char *)result->pairs.items, result->pairs.count * sizeof(kp_pair)});
    query_bind_blob(&q, ":samples",
                    (kp_str){(char *)samples, result->samples.count * sizeof *samples});
    return query_finish(&q, err);
}

kp_status store_results_add(store_txn *txn, int64_t project_id, int64_t run_id,
                            const kp_results *results, kp_error *err)
{
    kp_map seen = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        kp_result *result = &results->benchmarks.items[i];
        const char *key = kp_result_key(txn->arena, result);
        if (kp_map_get(&seen, key))
            return kp_fail(err, KP_INVALID, "the benchmark \"%s\" is given twice", result->name);
        kp_map_put(&seen, txn->arena, key, result);
        int64_t benchmark_id;
        KP_TRY(save_benchmark(&benchmark_id, txn, project_id, result, err));
        KP_TRY(add_result(txn, run_id, benchmark_id, result, err));
    }
    return KP_OK;
}

static kp_status read_identity(kp_result *out, query *q, kp_error *err)
{
    out->archived = query_int(q);
    out->suite = query_text(q);
    out->name = query_text(q);
    out->instrument = query_text(q);
    out->group = query_text(q);
    return store_properties_parse(&out->params, q->txn->arena, query_text(q), err);
}

static void read_samples(kp_numbers *out, query *q)
{
    kp_str samples = query_blob(q);
    for (size_t at = 0; at + sizeof(float) <= samples.size; at += sizeof(float)) {
        float sample;
        memcpy(&sample, samples.data + at, sizeof sample);
        *KP_PUSH(q->txn->arena, out) = sample;
    }
}

static void read_blobs(kp_result *out, query *q)
{
    kp_arena *arena = q->txn->arena;
    kp_str pairs = query_blob(q);
    out->pairs.count = out->pairs.capacity = pairs.size / sizeof(kp_pair);
    out->pairs.items = KP_NEW(arena, kp_pair, out->pairs.count);
    memcpy(out->pairs.items, pairs.data, out->pairs.count * sizeof(kp_pair));
    read_samples(&out->samples, q);
}

static kp_status read_result(kp_result *out, query *q, kp_error *err)
{
    KP_TRY(read_identity(out, q, err));
    out->device = query_text(q);
    out->status = query_choice(q, kp_result_status_names);
    out->reason = query_text(q);
    out->unit = query_text(q);
    out->higher_is_better = query_int(q);
    out->value = query_real(q);
    out->statistic = query_text(q);
    out->mean = query_real(q);
    out->low = query_real(q);
    out->high = query_real(q);
    out->batch = query_int(q);
    out->resolution = query_real(q);
    out->output_hash = query_text(q);
    read_blobs(out, q);
    out->stored_id = query_int(q);
    out->stored_benchmark_id = query_int(q);
    KP_TRY(parse_costs(&out->functions, q->txn->arena, query_text(q), err));
    KP_TRY(parse_costs(&out->calls, q->txn->arena, query_text(q), err));
    const kp_json *metrics;
    KP_TRY(kp_json_parse(&metrics, q->txn->arena, kp_str_of(query_text(q)), err));
    return kp_metrics_read(&out->metrics, q->txn->arena, metrics, err);
}

kp_status store_results_load(kp_results *out, store_txn *txn, int64_t run_id, bool with_samples,
                             kp_error *err)
{
    query q =
        query_start(txn, "SELECT archived, " BENCHMARK_COLUMNS ", device, status, reason, unit,"
                         " higher_is_better, value, statistic, mean, low, high, batch, resolution,"
                         " output_hash, pairs, iif(:samples, samples, NULL), result.id,"
                         " benchmark_id, functions, iif(:samples, calls, NULL), metrics"
                         " FROM result JOIN benchmark ON benchmark.id = benchmark_id"
                         " WHERE run_id = :run ORDER BY result.id");
    query_bind_int(&q, ":run", run_id);
    query_bind_int(&q, ":samples", with_samples);
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(&q))
        status = read_result(KP_PUSH(txn->arena, &out->benchmarks), &q, err);
    KP_TRY(query_finish(&q, err));
    return status;
}

kp_status store_result_samples(kp_numbers *out, store_txn *txn, int64_t stored_id, kp_error *err)
{
    query q = query_start(txn, "SELECT samples FROM result WHERE id = :id");
    query_bind_int(&q, ":id", stored_id);
    *out = (kp_numbers){0};
    if (query_next(&q))
        read_samples(out, &q);
    return query_finish(&q, err);
}

kp_status store_result_calls(kp_costs *out, store_txn *txn, int64_t stored_id, kp_error *err)
{
    query q = query_start(txn, "SELECT calls FROM result WHERE id = :id");
    query_bind_int(&q, ":id", stored_id);
    const char *text = query_next(&q) ? query_text(&q) : NULL;
    KP_TRY(query_finish(&q, err));
    return parse_costs(out, txn->arena, text, err);
}

#define FOUND_BENCHMARKS                                                                      \
    " FROM benchmark WHERE project_id = :project AND name = coalesce(:name, name)"            \
    " AND suite = coalesce(:suite, suite) AND instrument = coalesce(:instrument, instrument)" \
    " AND (:group IS NULL OR group_name = :group) AND archived BETWEEN :least AND :most"      \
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

    query q = query_start(txn, sql);
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":words", kp_buf_text(&words.text));
    query_bind_text(&q, ":name", search.name);
    query_bind_text(&q, ":suite", search.suite);
    query_bind_text(&q, ":instrument", search.instrument);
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
                                "SELECT id, archived, " BENCHMARK_COLUMNS FOUND_BENCHMARKS
                                " AND id > :cursor ORDER BY id LIMIT :limit",
                                search);
    query_bind_int(&q, ":cursor", page.cursor);
    query_bind_int(&q, ":limit", page.limit);
    *out = (benchmark_list){0};
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(&q)) {
        benchmark *item = KP_PUSH(txn->arena, out);
        item->id = query_int(&q);
        status = read_identity(&item->identity, &q, err);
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

static int by_benchmark(const void *a, const void *b)
{
    int64_t x = (*(kp_result *const *)a)->stored_benchmark_id;
    int64_t y = (*(kp_result *const *)b)->stored_benchmark_id;
    return (x > y) - (x < y);
}

/* Both come in the order of their benchmarks, so one pass matches them. */
static kp_status extend_history(kp_result **sorted, size_t count, store_txn *txn, int64_t run_id,
                                kp_error *err)
{
    query q =
        query_start(txn, "SELECT benchmark_id, value, unit FROM result INDEXED BY result_values"
                         " WHERE run_id = :run AND value IS NOT NULL ORDER BY benchmark_id");
    query_bind_int(&q, ":run", run_id);
    for (size_t at = 0; at < count && query_next(&q);) {
        int64_t id = query_int(&q);
        while (at < count && sorted[at]->stored_benchmark_id < id)
            at++;
        if (at == count || sorted[at]->stored_benchmark_id != id)
            continue;
        double value = query_real(&q);
        kp_str unit = query_blob(&q);
        if (unit.size == strlen(sorted[at]->unit) &&
            (!unit.size || !memcmp(unit.data, sorted[at]->unit, unit.size)))
            *KP_PUSH(txn->arena, &sorted[at]->history) = value;
    }
    return query_finish(&q, err);
}

kp_status store_results_add_history(kp_results *results, store_txn *txn, const int64_t *run_ids,
                                    size_t run_count, kp_error *err)
{
    size_t count = results->benchmarks.count;
    kp_result **sorted = KP_NEW(txn->arena, kp_result *, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &results->benchmarks.items[i];
        sorted[i]->history = (kp_numbers){KP_NEW(txn->arena, double, run_count), 0, run_count};
    }
    qsort(sorted, count, sizeof(kp_result *), by_benchmark);
    for (size_t i = run_count; i-- > 0;)
        KP_TRY(extend_history(sorted, count, txn, run_ids[i], err));
    return KP_OK;
}
