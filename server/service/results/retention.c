#include "server/service/results/retention.h"

#include "server/store/retention.h"

typedef kp_status dropper(store_txn *txn, int64_t before_ms, kp_error *err);

static kp_status drop(bool *any, const service_call *call, dropper *drop_some, int64_t keep_ms,
                      kp_error *err)
{
    if (!keep_ms)
        return KP_OK;
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_end(txn, drop_some(txn, call->now_ms - keep_ms, err), err);
    *any |= status == KP_OK;
    return status == KP_NOT_FOUND ? KP_OK : status;
}

kp_status retention_step(const service_call *call, retention keep, kp_error *err)
{
    bool any = false;
    KP_TRY(drop(&any, call, store_drop_samples, keep.samples_ms, err));
    KP_TRY(drop(&any, call, store_drop_log, keep.logs_ms, err));
    return any ? KP_OK : kp_fail(err, KP_NOT_FOUND, "nothing is old enough to drop");
}
