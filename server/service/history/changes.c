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
            kp_environment_differences(arena, &good->environment, &bad->environment);
    }
    kp_arena_free(&scratch);
}

level_changes changes_in_history(kp_arena *arena, const history_points *points)
{
    level_changes changes = {0};
    if (points->count == 0)
        return changes;
    const history_point *newest = &points->items[0];
    KP_LIST(reading) readings = {0};
    for (size_t i = points->count; i-- > 0;)
        if (kp_equal(points->items[i].unit, newest->unit))
            *KP_PUSH(arena, &readings) = (reading){&points->items[i], points->items[i].value};
    add_changes(&changes, arena, readings.items, readings.count,
                (level_change){.unit = newest->unit}, newest->higher_is_better);
    return changes;
}

static kp_status read_window(history_point **out_commits, history_window *window, store_txn *txn,
                             kp_arena *arena, int64_t project_id, kp_error *err)
{
    KP_TRY(history_window_load(window, txn, arena, project_id, MOST_COMMITS, err));
    *out_commits = KP_NEW(arena, history_point, window->commits.count);
    for (size_t i = 0; i < window->commits.count; i++) {
        const stored_run *run = &window->commits.items[i];
        kp_commit commit;
        KP_TRY(store_commit_get(&commit, txn, project_id, run->sha, err));
        (*out_commits)[i] =
            (history_point){run->id, run->time_ms, run->sha, .subject = commit.subject};
        KP_TRY(store_run_environment(&(*out_commits)[i].environment, txn, run->id, err));
    }
    return KP_OK;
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

kp_status changes_in_project(level_changes *out, history_window *window, const service_call *call,
                             int64_t project_id, kp_error *err)
{
    store_txn *txn;
    history_point *commits = NULL;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, read_window(&commits, window, txn, call->arena, project_id, err), err));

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
        qsort(out->items, out->count, sizeof *out->items, newest_and_worst_first);
    return KP_OK;
}
