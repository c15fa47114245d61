#include "core/base/log.h"
#include "server/http/handlers/handlers.h"
#include "server/store/snapshot.h"

#include <inttypes.h>

static kp_status read_snapshot(void *out, void *source, uint64_t offset, size_t size, kp_error *err)
{
    return store_snapshot_read(out, source, offset, size, err);
}

kp_status handle_backup(http_exchange *x, kp_error *err)
{
    store_snapshot *snapshot;
    KP_TRY(store_snapshot_take(&snapshot, x->call.service->db, x->call.arena, err));
    kp_log_info("token %" PRId64 " is taking a backup", x->grant.token.id);
    x->reply.stream = (http_stream){store_snapshot_bytes(snapshot), read_snapshot, snapshot};
    kp_properties_set(&x->reply.headers, x->call.arena, "Content-Disposition",
                      "attachment; filename=kernelpace.db");
    return http_reply(x, 200, "application/vnd.sqlite3", kp_str_of(""));
}
