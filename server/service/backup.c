#include "server/service/backup.h"

#include "core/base/log.h"
#include "server/store/snapshot.h"

#include <inttypes.h>

static kp_status read_snapshot(void *out, void *source, uint64_t offset, size_t size, kp_error *err)
{
    return store_snapshot_read(out, source, offset, size, err);
}

kp_status backup_take(byte_stream *out, const service_call *call, int64_t token_id, kp_error *err)
{
    store_snapshot *snapshot;
    KP_TRY(store_snapshot_take(&snapshot, call->service->db, call->arena, err));
    kp_log_info("token %" PRId64 " is taking a backup", token_id);
    *out = (byte_stream){store_snapshot_bytes(snapshot), read_snapshot, snapshot};
    return KP_OK;
}
