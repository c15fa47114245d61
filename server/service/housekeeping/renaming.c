#include "server/service/housekeeping/renaming.h"

#include "core/base/clock.h"
#include "server/store/benchmarks.h"
#include "server/store/outbox.h"
#include "server/store/renaming.h"

enum { MOST_INSTRUMENTS = 1000, PAUSE_MS = 2 };

typedef struct {
    int64_t from_id, into_id; /* The second is 0 if the new name is free. */
    kp_benchmark_id to;
} move;

typedef KP_LIST(move) move_list;

static kp_status plan(move_list *out, store_txn *txn, kp_arena *arena, int64_t project_id,
                      kp_benchmark_id from, kp_benchmark_id to, kp_error *err)
{
    benchmark_list old;
    KP_TRY(store_benchmark_list(&old, txn, (benchmark_search){project_id, .id = from},
                                (store_page){.limit = MOST_INSTRUMENTS}, err));
    if (old.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "there is no benchmark \"%s\"", from.name);
    for (size_t i = 0; i < old.count; i++) {
        kp_benchmark_id id = old.items[i].identity.id;
        if (!kp_equal(id.suite, old.items[0].identity.id.suite))
            return kp_fail(err, KP_INVALID, "several suites have \"%s\"; say which", from.name);
        move next = {old.items[i].id,
                     .to = {to.suite ? to.suite : id.suite, to.name, id.instrument}};
        KP_TRY(store_benchmark_find(&next.into_id, txn, project_id, next.to, err));
        if (next.into_id == next.from_id)
            return kp_fail(err, KP_INVALID, "that is its name already");
        if (next.into_id)
            KP_TRY(store_benchmarks_check_apart(txn, next.from_id, next.into_id, err));
        *KP_PUSH(arena, out) = next;
    }
    return KP_OK;
}

static kp_status take_step(bool *out_done, store_txn *txn, int64_t project_id, const move *next,
                           kp_error *err)
{
    *out_done = true;
    if (next->into_id)
        KP_TRY(store_benchmark_merge_some(out_done, txn, next->from_id, next->into_id, err));
    else
        KP_TRY(store_benchmark_rename(txn, next->from_id, next->to, err));
    return *out_done ? store_outbox_add_pull(txn, project_id, 0, err) : KP_OK;
}

static kp_status carry_out(const move *next, service_call call, int64_t project_id, kp_error *err)
{
    kp_arena *scratch = call.arena = kp_arena_nested(call.arena);
    for (bool done = false; !done; kp_arena_free(scratch)) {
        store_txn *txn;
        KP_TRY(service_write(&txn, &call, err));
        KP_TRY(store_end(txn, take_step(&done, txn, project_id, next, err), err));
        kp_sleep_ms(PAUSE_MS);
    }
    return KP_OK;
}

kp_status benchmark_rename(size_t *out_count, const service_call *call, int64_t project_id,
                           kp_benchmark_id from, kp_benchmark_id to, kp_error *err)
{
    store_txn *txn;
    move_list moves = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, plan(&moves, txn, call->arena, project_id, from, to, err), err));
    for (size_t i = 0; i < moves.count; i++)
        KP_TRY(carry_out(&moves.items[i], *call, project_id, err));
    *out_count = moves.count;
    return KP_OK;
}
