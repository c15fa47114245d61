#include "server/service/history/history.h"

#include "core/base/map.h"
#include "server/store/projects.h"
#include "server/store/repository.h"

#include <math.h>
#include <stdlib.h>

enum {
    RUNS_SEARCHED = 1000,
    CHOICES_NAMED = 10,
    /* A trend is over fewer commits where there are many benchmarks. */
    TREND_BENCHMARKS = 20000,
    TREND_VALUES = 100000,
    TREND_COMMITS = 100,
};

static kp_status fill_branch(const char **branch, store_txn *txn, int64_t project_id, kp_error *err)
{
    return *branch ? KP_OK : store_project_default_branch(branch, txn, project_id, err);
}

static kp_status read_history(history_points *out, store_txn *txn, kp_arena *arena,
                              history_search search, store_page page, kp_error *err)
{
    history_sources found = {0};
    KP_TRY(fill_branch(&search.branch, txn, search.project_id, err));
    KP_TRY(store_history_sources(&found, txn, search, err));
    if (found.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "the branch %s has no results of \"%s\"", search.branch,
                       search.id.name);
    if (found.count == 1)
        return store_history(out, txn, search.project_id, found.items, page, err);
    kp_buf choices = {.arena = arena};
    for (size_t i = 0; i < found.count && i < CHOICES_NAMED; i++)
        kp_buf_printf(&choices, "%ssuite=%s instrument=%s testbed=%s", i ? "; " : "",
                      found.items[i].suite, found.items[i].instrument, found.items[i].testbed);
    return kp_fail(err, KP_INVALID, "choose one of: %s", kp_buf_text(&choices));
}

kp_status history_of_benchmark(history_points *out, const service_call *call, history_search search,
                               store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, read_history(out, txn, call->arena, search, page, err), err);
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

static kp_status fill_window(history_window *window, store_txn *txn, kp_arena *arena,
                             int64_t project_id, size_t commits, kp_error *err)
{
    KP_TRY(fill_branch(&window->branch, txn, project_id, err));
    branch_window wanted = {project_id, window->branch, .limit = RUNS_SEARCHED};
    run_list runs;
    KP_TRY(store_runs_of_branch(&runs, txn, wanted, err));
    choose_testbed(window, arena, &runs);
    wanted.testbed = window->testbed;
    KP_TRY(store_runs_of_branch(&runs, txn, wanted, err));
    placed_runs placed = place_runs(&window->commits, arena, &runs, commits);
    return store_series_load(&window->benchmarks, txn, &placed, window->commits.count, err);
}

kp_status history_recent(history_window *window, int64_t *out_total, const service_call *call,
                         benchmark_search search, store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    kp_status status = store_benchmark_list(&window->benchmarks, txn, search, page, err);
    if (status == KP_OK)
        status = store_benchmark_count(out_total, txn, search, err);
    if (status == KP_OK)
        status = fill_window(window, txn, call->arena, search.project_id, KP_NOISE_WINDOW, err);
    return store_end(txn, status, err);
}

kp_status history_window_load(history_window *window, store_txn *txn, kp_arena *arena,
                              int64_t project_id, size_t most_commits, kp_error *err)
{
    benchmark_search search = {project_id, .without_archived = true};
    KP_TRY(store_benchmark_list(&window->benchmarks, txn, search,
                                (store_page){.limit = TREND_BENCHMARKS}, err));
    size_t commits = TREND_VALUES / (window->benchmarks.count + 1);
    commits = commits < KP_SHIFT_WINDOW ? KP_SHIFT_WINDOW : commits;
    commits = commits > most_commits ? most_commits : commits;
    return fill_window(window, txn, arena, project_id, commits, err);
}

static kp_status read_trends(history_trends *trends, store_txn *txn, kp_arena *arena,
                             int64_t project_id, kp_error *err)
{
    history_window *window = &trends->window;
    KP_TRY(history_window_load(window, txn, arena, project_id, TREND_COMMITS, err));
    trends->subjects = KP_NEW(arena, const char *, window->commits.count);
    for (size_t i = 0; i < window->commits.count; i++) {
        kp_commit commit;
        KP_TRY(store_commit_get(&commit, txn, project_id, window->commits.items[i].sha, err));
        trends->subjects[i] = commit.subject;
    }
    return KP_OK;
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

static void rank(history_trends *trends, kp_arena *arena, const benchmark *item,
                 size_t last_complete)
{
    size_t at = last_complete;
    while (at < item->series.count && isnan(item->series.values[at]))
        at++;
    if (at == item->series.count)
        return;
    kp_shift shift;
    if (kp_series_shift(&shift, &item->series))
        *KP_PUSH(arena, &trends->movers) =
            (ranked_benchmark){item, fabs(log1p(shift.change)), shift};
    double noise = kp_series_noise(&item->series);
    if (noise > 0)
        *KP_PUSH(arena, &trends->noisiest) = (ranked_benchmark){item, .size = noise};
}

kp_status history_trends_of(history_trends *trends, const service_call *call, int64_t project_id,
                            kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, read_trends(trends, txn, call->arena, project_id, err), err));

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
