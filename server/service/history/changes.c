#include "server/service/history/changes.h"

#include "core/compare/environment.h"
#include "core/stats/change_points.h"
#include "server/store/repository.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COMMITS = 500 };

/* A value and the commit that it is of. */
typedef struct {
    const history_point *at;
    double value;
} reading;

/* The readings are oldest first, and all in one unit. */
static void add_changes(level_changes *out, kp_arena *arena, const reading *readings, size_t count,
                        level_change blank, bool higher_is_better)
{
    kp_arena scratch = {0};
    double *values = KP_NEW(&scratch, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = readings[i].value;
    kp_change_points found = kp_find_change_points(&scratch, values, count);
    for (size_t i = 0; i < found.count; i++) {
        kp_change_point point = found.items[i];
        const history_point *first = readings[point.index].at;
        const history_point *good = readings[point.index - (point.index > 1 ? 2 : 1)].at;
        const history_point *bad = readings[point.index + (point.index + 1 < count)].at;
        level_change *change = KP_PUSH(arena, out);
        *change = blank;
        change->commit = first->sha;
        change->subject = first->subject;
        change->time_ms = first->time_ms;
        change->good = good->sha;
        change->bad = bad->sha;
        change->before = point.before;
        change->after = point.after;
        change->change =
            (higher_is_better ? point.after / point.before : point.before / point.after) - 1;
        change->environment =
            kp_environment_differences(arena, &readings[point.earliest - 1].at->environment,
                                       &readings[point.latest].at->environment);
    }
    kp_arena_free(&scratch);
}

static level_changes find_in_points(kp_arena *arena, const history_points *points)
{
    level_changes changes = {0};
    if (points->count == 0)
        return changes;
    const history_point *newest = &points->items[0];
    reading *readings = KP_NEW(arena, reading, points->count);
    size_t count = 0;
    for (size_t i = points->count; i-- > 0;)
        if (kp_equal(points->items[i].unit, newest->unit))
            readings[count++] = (reading){&points->items[i], points->items[i].value};
    add_changes(&changes, arena, readings, count, (level_change){.unit = newest->unit},
                newest->higher_is_better);
    return changes;
}

static bool is_bisection_of(const job *bisection, const level_change *change, kp_benchmark_id id,
                            const char *testbed)
{
    const kp_job_spec *spec = &bisection->spec;
    return (kp_equal(spec->base, change->good) || kp_equal(spec->head, change->bad)) &&
           kp_id_fits(spec->only, id) &&
           (!bisection->testbed || kp_equal(bisection->testbed, testbed)) &&
           bisection->state != JOB_CANCELLED;
}

/* `id` is for changes that name no benchmark. */
static kp_status add_bisections(level_changes *changes, const service_call *call,
                                int64_t project_id, kp_benchmark_id id, const char *testbed,
                                kp_error *err)
{
    store_txn *txn;
    job_list jobs = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_job_bisections(&jobs, txn, project_id, err), err));
    for (level_change *change = changes->items; change && change < changes->items + changes->count;
         change++)
        for (size_t i = 0; !change->bisection && i < jobs.count; i++)
            if (is_bisection_of(&jobs.items[i], change,
                                change->benchmark ? change->benchmark->id : id, testbed))
                change->bisection = &jobs.items[i];
    return KP_OK;
}

kp_status changes_in_history(level_changes *out, const service_call *call, history_search search,
                             const history_page *page, kp_error *err)
{
    level_changes all = find_in_points(call->arena, &page->all);
    *out = (level_changes){0};
    for (size_t i = 0; i < all.count; i++)
        for (size_t at = page->first; at < page->end; at++)
            if (kp_equal(page->all.items[at].sha, all.items[i].commit))
                *KP_PUSH(call->arena, out) = all.items[i];
    kp_benchmark_id id = {page->source.suite, search.id.name, page->source.instrument};
    return add_bisections(out, call, search.project_id, id, page->source.testbed, err);
}

static int newest_and_worst_first(const void *a, const void *b)
{
    const level_change *x = a, *y = b;
    if (x->time_ms != y->time_ms)
        return x->time_ms < y->time_ms ? 1 : -1;
    if (!kp_equal(x->commit, y->commit))
        return strcmp(x->commit, y->commit);
    if (x->change != y->change)
        return x->change > y->change ? 1 : -1;
    return (x->benchmark > y->benchmark) - (x->benchmark < y->benchmark);
}

static int largest_first(const void *a, const void *b)
{
    double x = fabs(log1p(((const level_change *)a)->change)),
           y = fabs(log1p(((const level_change *)b)->change));
    return x == y ? newest_and_worst_first(a, b) : (x < y) - (x > y);
}

kp_status changes_in_project(level_changes *out, history_window *window, const service_call *call,
                             int64_t project_id, bool by_size, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(
        txn, history_window_load(window, txn, call->arena, project_id, MOST_COMMITS, err), err));
    const history_point *commits = window->moments.items;

    *out = (level_changes){0};
    reading *readings = KP_NEW(call->arena, reading, window->commits.count);
    for (size_t i = 0; commits && i < window->benchmarks.count; i++) {
        const benchmark *item = &window->benchmarks.items[i];
        size_t count = 0;
        for (size_t at = 0; at < item->series.count; at++)
            if (!isnan(item->series.values[at]))
                readings[count++] = (reading){&commits[at], item->series.values[at]};
        add_changes(out, call->arena, readings, count,
                    (level_change){&item->identity, .unit = item->unit},
                    item->series.higher_is_better);
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items,
              by_size ? largest_first : newest_and_worst_first);
    return add_bisections(out, call, project_id, (kp_benchmark_id){0}, window->testbed, err);
}
