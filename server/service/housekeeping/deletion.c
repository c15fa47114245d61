#include "server/service/housekeeping/deletion.h"

#include "core/base/clock.h"
#include "server/store/deletion.h"
#include "server/store/outbox.h"
#include "server/store/repository.h"
#include "server/store/space.h"

/* The pauses let waiting writers in, as a mutex is not fair. */
enum { PAUSE_MS = 2, COMPACTION_SHARE_MS = 10000 };
/* Less free space than this is soon used again. */
enum { MUCH_FREE_BYTES = 16 << 20, MUCH_FREE_PARTS = 10 };

kp_status project_delete(const service_call *call, int64_t project_id, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_project_mark_deleted(txn, project_id, err), err);
}

static kp_status purge_or_shrink(store_txn *txn, bool all_space, kp_error *err)
{
    kp_status status = store_purge_some(txn, err);
    if (status != KP_NOT_FOUND)
        return status;
    file_space space;
    KP_TRY(store_space(&space, txn, err));
    bool much_is_free = space.free_bytes > MUCH_FREE_BYTES + space.used_bytes / MUCH_FREE_PARTS;
    return all_space || much_is_free ? store_shrink_some(txn, err) : KP_NOT_FOUND;
}

static kp_status step(const service_call *call, bool all_space, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, purge_or_shrink(txn, all_space, err), err);
}

kp_status purge_step(const service_call *call, kp_error *err)
{
    return step(call, false, err);
}

static kp_status find_runs(run_list *out, store_txn *txn, int64_t project_id, const char *commit,
                           kp_error *err)
{
    KP_TRY(store_commit_resolve(&commit, txn, project_id, commit, err));
    return store_runs_of_commit(out, txn, project_id, commit, err);
}

/* Other reports may have had it as their base, so the open pull requests are judged again. */
static kp_status delete_run(store_txn *txn, const stored_run *run, kp_error *err)
{
    KP_TRY(store_run_delete(txn, run->id, err));
    return store_outbox_add_pull(txn, run->project_id, 0, err);
}

kp_status runs_delete(size_t *out_count, const service_call *call, int64_t project_id,
                      const char *commit, const char *testbed, kp_error *err)
{
    store_txn *txn;
    run_list runs = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, find_runs(&runs, txn, project_id, commit, err), err));
    *out_count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        if (testbed && !kp_equal(runs.items[i].testbed, testbed))
            continue;
        KP_TRY(service_write(&txn, call, err));
        KP_TRY(store_end(txn, delete_run(txn, &runs.items[i], err), err));
        ++*out_count;
        kp_sleep_ms(PAUSE_MS);
    }
    return *out_count ? KP_OK
                      : kp_fail(err, KP_NOT_FOUND, "%s has no results%s", commit,
                                testbed ? " on that testbed" : "");
}

static kp_status measure_file(int64_t *out_bytes, const service_call *call, kp_error *err)
{
    store_txn *txn;
    file_space space = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_space(&space, txn, err), err));
    *out_bytes = space.used_bytes + space.free_bytes;
    return KP_OK;
}

kp_status database_compact(compaction *out, const service_call *call, kp_error *err)
{
    int64_t before_bytes, deadline_ms = kp_monotonic_ms() + COMPACTION_SHARE_MS;
    KP_TRY(measure_file(&before_bytes, call, err));
    kp_status status;
    while ((status = step(call, true, err)) == KP_OK && kp_monotonic_ms() < deadline_ms)
        kp_sleep_ms(PAUSE_MS);
    if (status != KP_NOT_FOUND)
        KP_TRY(status);
    store_truncate_files(call->service->db);
    KP_TRY(measure_file(&out->database_bytes, call, err));
    out->freed_bytes = before_bytes > out->database_bytes ? before_bytes - out->database_bytes : 0;
    out->more = status == KP_OK;
    return KP_OK;
}
