#include "server/store/results.h"

#include "server/store/benchmarks.h"
#include "server/store/query.h"
#include "server/store/values.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "blobs hold little-endian numbers");
_Static_assert(sizeof(kp_pair) == 2 * sizeof(double), "a stored pair is two float64");

static const char *costs_text(kp_arena *arena, const kp_costs *costs)
{
    if (costs->count == 0)
        return NULL;
    kp_writer writer = kp_writer_new(arena);
    kp_costs_write(&writer, NULL, costs);
    return kp_buf_text(&writer.text);
}

static const char *units_text(kp_arena *arena, const kp_metrics *metrics)
{
    if (!kp_metrics_state_units(metrics))
        return NULL;
    kp_writer writer = kp_writer_new(arena);
    kp_metrics_write_units(&writer, NULL, metrics);
    return kp_buf_text(&writer.text);
}

static const char *untimed_text(kp_arena *arena, const kp_profile *profile)
{
    if (!kp_profile_is_of_untimed_run(profile))
        return NULL;
    kp_writer writer = kp_writer_new(arena);
    kp_untimed_write(&writer, NULL, profile);
    return kp_buf_text(&writer.text);
}

static kp_status parse_untimed(kp_profile *out, kp_arena *arena, const char *text, kp_error *err)
{
    const kp_json *object = NULL;
    if (text)
        KP_TRY(kp_json_parse(&object, arena, kp_str_of(text), err));
    return kp_untimed_read(out, arena, object, err);
}

static kp_status parse_costs(kp_costs *out, kp_arena *arena, const char *text, kp_error *err)
{
    const kp_json *array = NULL;
    if (text)
        KP_TRY(kp_json_parse(&array, arena, kp_str_of(text), err));
    return kp_costs_read(out, arena, array, err);
}

static kp_status add_samples(store_txn *txn, int64_t result_id, const kp_result *result,
                             kp_error *err)
{
    if (result->figures.samples.count == 0 && result->profile.calls.count == 0)
        return KP_OK;
    float *samples = KP_NEW(txn->arena, float, result->figures.samples.count);
    for (size_t i = 0; i < result->figures.samples.count; i++)
        samples[i] = (float)result->figures.samples.items[i];
    query q = query_start(txn, "INSERT INTO result_samples (result_id, samples, calls)"
                               " VALUES (:result, :samples, :calls)");
    query_bind_int(&q, ":result", result_id);
    query_bind_blob(&q, ":samples",
                    (kp_str){(char *)samples, result->figures.samples.count * sizeof *samples});
    query_bind_text(&q, ":calls", costs_text(txn->arena, &result->profile.calls));
    return query_finish(&q, err);
}

/* KP_CONFLICT if the run has one for the benchmark. */
static kp_status add_result(int64_t *out_id, store_txn *txn, int64_t run_id, int64_t benchmark_id,
                            const kp_result *result, kp_error *err)
{
    kp_writer metrics = kp_writer_new(txn->arena);
    kp_metrics_write(&metrics, NULL, &result->metrics);

    query q = query_start(
        txn, "INSERT INTO result (run_id, benchmark_id, device, status, reason, unit,"
             " higher_is_better, value, statistic, mean, low, high, batch, resolution,"
             " metrics, output_hash, pairs, functions, direction_unknown, metric_units,"
             " unaffected, untimed_run)"
             " VALUES (:run, :benchmark, :device,"
             " :status, :reason, :unit, :higher, :value, :statistic, :mean, :low, :high, :batch,"
             " :resolution, :metrics, :hash, :pairs, :functions, :unknown, :units, :unaffected,"
             " :untimed)");
    query_bind_text(&q, ":untimed", untimed_text(txn->arena, &result->profile));
    query_bind_int(&q, ":run", run_id);
    query_bind_int(&q, ":benchmark", benchmark_id);
    query_bind_text(&q, ":device", result->device);
    query_bind_text(&q, ":status", kp_result_status_names[result->status]);
    query_bind_text(&q, ":reason", result->reason);
    query_bind_text(&q, ":unaffected", kp_unaffected_word(result->unaffected));
    query_bind_text(&q, ":unit", result->figures.unit);
    query_bind_int(&q, ":higher", result->figures.better == KP_HIGHER_IS_BETTER);
    query_bind_int(&q, ":unknown", result->figures.better == KP_DIRECTION_UNKNOWN);
    query_bind_real(&q, ":value", result->figures.value);
    query_bind_text(&q, ":statistic", result->figures.statistic);
    query_bind_real(&q, ":mean", result->figures.mean);
    query_bind_real(&q, ":low", result->figures.low);
    query_bind_real(&q, ":high", result->figures.high);
    query_bind_int(&q, ":batch", result->figures.batch);
    query_bind_real(&q, ":resolution", result->figures.resolution);
    query_bind_text(&q, ":metrics", kp_buf_text(&metrics.text));
    query_bind_text(&q, ":units", units_text(txn->arena, &result->metrics));
    query_bind_text(&q, ":hash", result->output_hash);
    query_bind_blob(&q, ":pairs",
                    (kp_str){(char *)result->pairs.items, result->pairs.count * sizeof(kp_pair)});
    query_bind_text(&q, ":functions", costs_text(txn->arena, &result->profile.functions));
    KP_TRY(query_finish(&q, err));
    *out_id = sqlite3_last_insert_rowid(txn->sqlite);
    return add_samples(txn, *out_id, result, err);
}

/* Replaces the run's result for the benchmark, if its id is below `first_id`. REPLACE would journal
 * its pages for every row, though few rows replace any. */
static kp_status put_result(int64_t *out_id, store_txn *txn, const stored_run *run,
                            int64_t benchmark_id, const kp_result *result, int64_t first_id,
                            kp_error *err)
{
    kp_status status = add_result(out_id, txn, run->id, benchmark_id, result, err);
    if (status != KP_CONFLICT)
        return status;
    query q = query_start(txn, "DELETE FROM result WHERE run_id = :run"
                               " AND benchmark_id = :benchmark AND id < :first");
    query_bind_int(&q, ":run", run->id);
    query_bind_int(&q, ":benchmark", benchmark_id);
    query_bind_int(&q, ":first", first_id);
    KP_TRY(query_finish(&q, err));
    status = add_result(out_id, txn, run->id, benchmark_id, result, err);
    if (status == KP_CONFLICT)
        return kp_fail(err, KP_INVALID, "the benchmark \"%s\" is given twice", result->id.name);
    return status;
}

kp_status store_results_add(store_txn *txn, const stored_run *run, const kp_results *results,
                            kp_error *err)
{
    int64_t first_id = INT64_MAX, benchmark_id = 0;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        int64_t id = 0;
        const kp_result *result = &results->benchmarks.items[i];
        /* A tool mostly gives its benchmarks in the order in which they first came. */
        KP_TRY(store_benchmark_save(&benchmark_id, txn, run, result, benchmark_id + 1, err));
        KP_TRY(put_result(&id, txn, run, benchmark_id, result, first_id, err));
        first_id = i == 0 ? id : first_id;
    }
    return store_values_renew(txn, run->id, err);
}

static void read_pairs(kp_result *out, query *q)
{
    kp_arena *arena = q->txn->arena;
    kp_str pairs = query_blob(q);
    out->pairs.count = out->pairs.capacity = pairs.size / sizeof(kp_pair);
    out->pairs.items = KP_NEW(arena, kp_pair, out->pairs.count);
    memcpy(out->pairs.items, pairs.data, out->pairs.count * sizeof(kp_pair));
}

static kp_status read_result(kp_result *out, query *q, kp_error *err)
{
    KP_TRY(query_benchmark(out, q, err));
    out->device = query_text(q);
    out->status = query_choice(q, kp_result_status_names);
    out->reason = query_text(q);
    out->unaffected = kp_unaffected_named(query_text(q));
    out->figures.unit = query_text(q);
    kp_direction stated = kp_direction_at((int)query_int(q));
    out->figures.better = query_int(q) ? KP_DIRECTION_UNKNOWN : stated;
    out->figures.value = query_real(q);
    out->figures.statistic = query_text(q);
    out->figures.mean = query_real(q);
    out->figures.low = query_real(q);
    out->figures.high = query_real(q);
    out->figures.batch = query_int(q);
    out->figures.resolution = query_real(q);
    out->output_hash = query_text(q);
    read_pairs(out, q);
    out->stored.result_id = query_int(q);
    out->stored.benchmark_id = query_int(q);
    KP_TRY(parse_costs(&out->profile.functions, q->txn->arena, query_text(q), err));
    KP_TRY(parse_untimed(&out->profile, q->txn->arena, query_text(q), err));
    const kp_json *metrics, *units = NULL;
    KP_TRY(kp_json_parse(&metrics, q->txn->arena, kp_str_of(query_text(q)), err));
    const char *stated_units = query_text(q);
    if (stated_units)
        KP_TRY(kp_json_parse(&units, q->txn->arena, kp_str_of(stated_units), err));
    return kp_metrics_read(&out->metrics, q->txn->arena, metrics, units, err);
}

kp_status store_results_load(kp_results *out, store_txn *txn, int64_t run_id, bool with_samples,
                             kp_error *err)
{
    query q = query_start_bulk(
        txn, "SELECT " BENCHMARK_COLUMNS ", device, status, reason, unaffected, unit,"
             " higher_is_better, direction_unknown, value, statistic, mean, low, high,"
             " batch, resolution, output_hash, pairs, result.id, benchmark_id,"
             " functions, untimed_run, metrics, metric_units"
             " FROM result JOIN benchmark ON benchmark.id = benchmark_id"
             " WHERE run_id = :run ORDER BY result.id");
    query_bind_int(&q, ":run", run_id);
    kp_status status = KP_OK;
    while (status == KP_OK && query_next(&q)) {
        kp_result *result = KP_PUSH(txn->arena, &out->benchmarks);
        status = read_result(result, &q, err);
        if (status == KP_OK && with_samples)
            status = store_result_add_samples(result, txn, err);
    }
    KP_TRY(query_finish(&q, err));
    return status;
}

kp_status store_result_add_samples(kp_result *result, store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "SELECT samples, calls FROM result_samples WHERE result_id = :id");
    query_bind_int(&q, ":id", result->stored.result_id);
    const char *calls = NULL;
    if (query_next(&q)) {
        kp_str samples = query_blob(&q);
        size_t count = samples.size / sizeof(float);
        result->figures.samples = (kp_numbers){KP_NEW(txn->arena, double, count), count, count};
        for (size_t i = 0; i < count; i++) {
            float sample;
            memcpy(&sample, samples.data + i * sizeof sample, sizeof sample);
            result->figures.samples.items[i] = sample;
        }
        calls = query_text(&q);
    }
    KP_TRY(query_finish(&q, err));
    return parse_costs(&result->profile.calls, txn->arena, calls, err);
}
