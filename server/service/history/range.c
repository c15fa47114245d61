#include "server/service/history/range.h"

#include "core/base/date.h"
#include "server/store/repository.h"

#include <string.h>

enum { DAY_MS = 86400000, SHORT_COMMIT_DIGITS = 7 };

static kp_status place_of_commit(int64_t *out_ms, lineage in, const char *name, const char *branch,
                                 kp_error *err)
{
    const char *sha;
    kp_commit commit;
    run_list runs;
    kp_status status = store_commit_resolve(&sha, in.txn, in.project_id, name, err);
    if (status == KP_NOT_FOUND)
        return kp_fail(err, KP_INVALID,
                       "\"%s\" is no known tag or commit, and no date such as 2026-01-31", name);
    KP_TRY(status);
    KP_TRY(store_commit_get(&commit, in.txn, in.project_id, sha, err));
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, sha, err));
    *out_ms = commit.time_ms;
    for (size_t i = runs.count; i-- > 0;)
        if (!*out_ms || kp_equal(runs.items[i].branch, branch))
            *out_ms = runs.items[i].time_ms;
    return *out_ms ? KP_OK
                   : kp_fail(err, KP_INVALID,
                             "%s has no results, and its date is not known; give a date", name);
}

/* A date stands for its whole day, which is `day_ms` longer. */
static kp_status place_of(int64_t *out_ms, lineage in, const char *name, const char *branch,
                          int64_t day_ms, kp_error *err)
{
    const char *tagged;
    KP_TRY(store_ref_get(&tagged, in.txn, in.project_id, name, err));
    if (!tagged && kp_parse_time(out_ms, kp_sprintf(in.arena, "%sT00:00:00Z", name))) {
        *out_ms += day_ms;
        return KP_OK;
    }
    if (!tagged && strchr(name, ':') && kp_parse_time(out_ms, name))
        return KP_OK;
    return place_of_commit(out_ms, in, name, branch, err);
}

static kp_status count_back(time_span *span, lineage in, const char *branch, int64_t length_ms,
                            kp_error *err)
{
    run_list newest;
    stored_run end = {.id = INT64_MAX, .time_ms = span->until_ms};
    branch_window window = {in.project_id, branch, .up_to = &end, .limit = 1};
    KP_TRY(store_runs_of_branch(&newest, in.txn, window, err));
    if (newest.count)
        span->from_ms = newest.items[0].time_ms - length_ms;
    return KP_OK;
}

kp_status range_resolve(time_span *out, lineage in, history_range range, const char *branch,
                        kp_error *err)
{
    *out = (time_span){INT64_MIN + 1, INT64_MAX - 1};
    if (range.until)
        KP_TRY(place_of(&out->until_ms, in, range.until, branch, DAY_MS - 1, err));
    if (!range.since || kp_equal(range.since, "all"))
        return KP_OK;
    int64_t length_ms;
    if (strlen(range.since) < SHORT_COMMIT_DIGITS && kp_parse_duration(&length_ms, range.since))
        return count_back(out, in, branch, length_ms, err);
    KP_TRY(place_of(&out->from_ms, in, range.since, branch, 0, err));
    if (out->from_ms > out->until_ms)
        return kp_fail(err, KP_INVALID, "%s is after %s; swap the two", range.since, range.until);
    return KP_OK;
}
