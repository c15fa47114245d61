#include "server/service/history/history.h"

#include "core/base/map.h"
#include "core/compare/environment.h"
#include "server/store/projects.h"
#include "server/store/repository.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    RUNS_SEARCHED = 1000,
    CHOICES_NAMED = 10,
    /* A trend is over fewer commits where there are many benchmarks. */
    TREND_BENCHMARKS = 20000,
    TREND_VALUES = 100000,
    TREND_COMMITS = 100,
    /* Of a longer range, some commits at even steps. */
    RANGE_RUNS = 20000,
    RANGE_VALUES = 500000,
    RANGE_COMMITS = 2000,
    NEIGHBOURS = 100,
};

static kp_status fill_branch(const char **branch, store_txn *txn, int64_t project_id, kp_error *err)
{
    return *branch ? KP_OK : store_project_default_branch(branch, txn, project_id, err);
}

static bool comes_after(const history_point *point, const stored_run *cursor)
{
    return point->time_ms > cursor->time_ms ||
           (point->time_ms == cursor->time_ms && point->run_id >= cursor->id);
}

static kp_status read_page(history_page *out, lineage in, time_span span, store_page page,
                           kp_error *err)
{
    stored_run cursor = {.id = INT64_MAX, .time_ms = INT64_MAX};
    store_page wider = {.limit = page.limit + (int64_t)2 * NEIGHBOURS};
    if (page.cursor) {
        KP_TRY(store_run_get(&cursor, in.txn, page.cursor, err));
        if (cursor.project_id != in.project_id)
            return kp_fail(err, KP_NOT_FOUND, "there is no run %" PRId64, page.cursor);
        KP_TRY(store_history_newer_cursor(&wider.cursor, in.txn, &out->source, &cursor, NEIGHBOURS,
                                          err));
    }
    KP_TRY(store_history(&out->all, in.txn, in.project_id, &out->source, span, wider, err));
    for (out->first = 0;
         out->first < out->all.count && comes_after(&out->all.items[out->first], &cursor);)
        out->first++;
    out->end = out->first + (size_t)page.limit - 1;
    out->end = out->end < out->all.count ? out->end : out->all.count;
    return KP_OK;
}

static kp_status read_history(history_page *out, store_txn *txn, kp_arena *arena,
                              history_search search, history_range range, store_page page,
                              kp_error *err)
{
    history_sources found = {0};
    KP_TRY(fill_branch(&search.branch, txn, search.project_id, err));
    KP_TRY(store_history_sources(&found, txn, search, err));
    if (found.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "the branch %s has no results of \"%s\"", search.branch,
                       search.id.name);
    if (found.count == 1) {
        lineage in = lineage_of(txn, arena, search.project_id);
        time_span span;
        out->source = found.items[0];
        KP_TRY(range_resolve(&span, in, range, search.branch, err));
        return read_page(out, in, span, page, err);
    }
    kp_buf choices = {.arena = arena};
    for (size_t i = 0; i < found.count && i < CHOICES_NAMED; i++)
        kp_buf_printf(&choices, "%ssuite=%s instrument=%s testbed=%s", i ? "; " : "",
                      found.items[i].suite, found.items[i].instrument, found.items[i].testbed);
    return kp_fail(err, KP_INVALID, "choose one of: %s", kp_buf_text(&choices));
}

kp_status history_of_benchmark(history_page *out, const service_call *call, history_search search,
                               history_range range, store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, read_history(out, txn, call->arena, search, range, page, err), err);
}

static kp_status read_choices(history_sources *out, store_txn *txn, kp_arena *arena,
                              history_search *search, kp_error *err)
{
    *out = (history_sources){0};
    KP_TRY(fill_branch(&search->branch, txn, search->project_id, err));
    KP_TRY(store_history_sources(out, txn, *search, err));
    history_search anywhere = *search;
    anywhere.branch = NULL;
    history_sources others = {0};
    KP_TRY(store_history_sources(&others, txn, anywhere, err));
    for (size_t i = 0; i < others.count; i++)
        if (!kp_equal(others.items[i].branch, search->branch))
            *KP_PUSH(arena, out) = others.items[i];
    return KP_OK;
}

kp_status history_choices(history_sources *out, const service_call *call, history_search *search,
                          kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, read_choices(out, txn, call->arena, search, err), err);
}

/* By the number of runs, as the newest run's testbed would change from visit to visit. */
static void choose_testbed(history_window *window, kp_arena *arena, const run_list *runs)
{
    kp_map counts = {0};
    const char *fullest = NULL;
    size_t most = 0;
    for (size_t i = runs->count; i-- > 0;) {
        const char *testbed = runs->items[i].testbed;
        size_t *count = kp_map_get(&counts, testbed);
        if (!count) {
            kp_map_put(&counts, arena, testbed, count = KP_NEW(arena, size_t, 1));
            *KP_PUSH(arena, &window->testbeds) = testbed;
        }
        if (++*count > most) {
            most = *count;
            fullest = testbed;
        }
    }
    window->testbed = window->testbed ? window->testbed : fullest;
}

/* A commit's older runs are read only as far as its newer ones are partial. One that spared
 * some benchmarks counts as partial: what it has no value for is not gone. */
static placed_runs place_runs(run_list *commits, kp_arena *arena, const run_list *runs, size_t most)
{
    placed_runs placed = {0};
    kp_map seen = {0};
    stored_run *slots = KP_NEW(arena, stored_run, most), *oldest = slots + most;
    for (size_t i = 0; i < runs->count; i++) {
        const stored_run *run = &runs->items[i];
        stored_run *slot = kp_map_get(&seen, run->sha);
        if (slot ? !slot->partial : oldest == slots)
            continue;
        if (!slot) {
            *(slot = --oldest) = *run;
            kp_map_put(&seen, arena, run->sha, slot);
        }
        slot->partial = run->partial || run->spared;
        *KP_PUSH(arena, &placed) = (placed_run){run->id, (size_t)(slot - slots)};
    }
    size_t unused = (size_t)(oldest - slots);
    for (size_t i = 0; i < placed.count; i++)
        placed.items[i].place -= unused;
    *commits = (run_list){oldest, most - unused, most - unused};
    return placed;
}

/* Keeps the runs of `most` commits: the newest, and of the others some at even steps. */
static size_t thin_out(run_list *runs, kp_arena *arena, size_t most)
{
    kp_map ages = {0};
    for (size_t i = 0; i < runs->count; i++) {
        if (kp_map_get(&ages, runs->items[i].sha))
            continue;
        size_t *age = KP_NEW(arena, size_t, 1);
        *age = ages.count;
        kp_map_put(&ages, arena, runs->items[i].sha, age);
    }
    if (ages.count <= most)
        return 0;
    size_t newest = most / 2 < KP_SHIFT_WINDOW ? most / 2 : KP_SHIFT_WINDOW, kept = 0;
    bool *is_wanted = KP_NEW(arena, bool, ages.count);
    for (size_t i = 0; i < most; i++)
        is_wanted[i < newest ? i
                             : newest + (i - newest) * (ages.count - 1 - newest) /
                                            (most - 1 - newest)] = true;
    for (size_t i = 0; i < runs->count; i++)
        if (is_wanted[*(size_t *)kp_map_get(&ages, runs->items[i].sha)])
            runs->items[kept++] = runs->items[i];
    runs->count = kept;
    return ages.count - most;
}

/* `out_runs` are the testbed's, newest first. */
static kp_status fill_window(history_window *window, run_list *out_runs, lineage in, size_t commits,
                             kp_error *err)
{
    time_span span;
    KP_TRY(fill_branch(&window->branch, in.txn, in.project_id, err));
    KP_TRY(range_resolve(&span, in, window->range, window->branch, err));
    stored_run end = {.id = INT64_MAX, .time_ms = span.until_ms};
    branch_window wanted = {in.project_id, window->branch, .up_to = &end, .from_ms = span.from_ms,
                            .limit = RUNS_SEARCHED};
    KP_TRY(store_runs_of_branch(out_runs, in.txn, wanted, err));
    choose_testbed(window, in.arena, out_runs);
    wanted.testbed = window->testbed;
    wanted.limit = window->range.since ? RANGE_RUNS : RUNS_SEARCHED;
    KP_TRY(store_runs_of_branch(out_runs, in.txn, wanted, err));
    if (window->range.since)
        window->commits_left_out = thin_out(out_runs, in.arena, commits);
    placed_runs placed = place_runs(&window->commits, in.arena, out_runs, commits);
    return store_series_load(&window->benchmarks, in.txn, &placed, window->commits.count, err);
}

/* Or an old value would pass for the present one. */
static kp_status find_latest_outcome(benchmark *item, store_txn *txn, const run_list *runs,
                                     kp_error *err)
{
    const kp_series *series = &item->series;
    bool known = series->count && !isnan(series->values[series->count - 1]);
    for (size_t i = 0; !known && i < runs->count && i < KP_NOISE_WINDOW; i++)
        KP_TRY(store_benchmark_outcome(&known, item, txn, &runs->items[i], err));
    return KP_OK;
}

static kp_status read_recent(history_window *window, int64_t *out_total, lineage in,
                             benchmark_search search, store_page page, kp_error *err)
{
    run_list runs;
    KP_TRY(store_benchmark_list(&window->benchmarks, in.txn, search, page, err));
    KP_TRY(store_benchmark_count(out_total, in.txn, search, err));
    KP_TRY(fill_window(window, &runs, in, KP_NOISE_WINDOW, err));
    for (size_t i = 0; i < window->benchmarks.count; i++)
        KP_TRY(find_latest_outcome(&window->benchmarks.items[i], in.txn, &runs, err));
    return KP_OK;
}

kp_status history_recent(history_window *window, int64_t *out_total, const service_call *call,
                         benchmark_search search, store_page page, kp_error *err)
{
    lineage in = lineage_of(NULL, call->arena, search.project_id);
    KP_TRY(service_read(&in.txn, call, err));
    return store_end(in.txn, read_recent(window, out_total, in, search, page, err), err);
}

kp_status history_window_load(history_window *window, store_txn *txn, kp_arena *arena,
                              int64_t project_id, size_t most_commits, kp_error *err)
{
    benchmark_search search = {project_id, .without_archived = true};
    KP_TRY(store_benchmark_list(&window->benchmarks, txn, search,
                                (store_page){.limit = TREND_BENCHMARKS}, err));
    size_t commits =
        (window->range.since ? RANGE_VALUES : TREND_VALUES) / (window->benchmarks.count + 1);
    most_commits = window->range.since ? RANGE_COMMITS : most_commits;
    commits = commits < KP_SHIFT_WINDOW ? KP_SHIFT_WINDOW : commits;
    commits = commits > most_commits ? most_commits : commits;
    run_list runs;
    KP_TRY(fill_window(window, &runs, lineage_of(txn, arena, project_id), commits, err));
    return store_history_moments(&window->moments, txn, &window->commits, err);
}

static int largest_first(const void *a, const void *b)
{
    const ranked_benchmark *x = a, *y = b;
    if (x->size != y->size)
        return x->size < y->size ? 1 : -1;
    return (x->benchmark->id > y->benchmark->id) - (x->benchmark->id < y->benchmark->id);
}

static void sort_ranking(benchmark_ranking *ranking)
{
    if (ranking->count)
        qsort(ranking->items, ranking->count, sizeof *ranking->items, largest_first);
}

/* Between the step's commit and the last before it that has a value. */
static kp_differences environment_at_step(kp_arena *arena, const history_window *window,
                                          const kp_series *series, size_t at)
{
    size_t before = at ? at - 1 : 0;
    while (before && isnan(series->values[before]))
        before--;
    return kp_environment_differences(arena, &window->moments.items[before].environment,
                                      &window->moments.items[at].environment);
}

static void rank(history_trends *trends, kp_arena *arena, const benchmark *item,
                 size_t last_complete)
{
    size_t at = last_complete;
    while (at < item->series.count && isnan(item->series.values[at]))
        at++;
    if (at == item->series.count)
        return;
    kp_shift shift;
    if ((trends->window.range.since && kp_series_drift(&shift, &item->series)) ||
        kp_series_shift(&shift, &item->series))
        *KP_PUSH(arena, &trends->movers) = (ranked_benchmark){
            item, fabs(log1p(shift.change)), shift,
            environment_at_step(arena, &trends->window, &item->series, shift.at)};
    double noise = kp_series_noise(&item->series);
    if (noise > 0)
        *KP_PUSH(arena, &trends->noisiest) = (ranked_benchmark){item, .size = noise};
}

kp_status history_trends_of(history_trends *trends, const service_call *call, int64_t project_id,
                            kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(
        txn, history_window_load(&trends->window, txn, call->arena, project_id, TREND_COMMITS, err),
        err));

    const run_list *commits = &trends->window.commits;
    const benchmark_list *benchmarks = &trends->window.benchmarks;
    size_t last_complete = 0;
    for (size_t i = 0; i < commits->count; i++)
        last_complete = commits->items[i].partial ? last_complete : i;
    kp_series *series = KP_NEW(call->arena, kp_series, benchmarks->count);
    for (size_t i = 0; i < benchmarks->count; i++) {
        series[i] = benchmarks->items[i].series;
        rank(trends, call->arena, &benchmarks->items[i], last_complete);
    }
    sort_ranking(&trends->movers);
    sort_ranking(&trends->noisiest);
    trends->index = KP_NEW(call->arena, double, commits->count);
    kp_speed_index(trends->index, commits->count, series, benchmarks->count, last_complete);
    return KP_OK;
}
