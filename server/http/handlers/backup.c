#include "server/http/handlers/handlers.h"

kp_status handle_backup(http_exchange *x, kp_error *err)
{
    KP_TRY(backup_take(&x->reply.stream, &x->call, x->grant.token.id, err));
    kp_properties_set(&x->reply.headers, x->call.arena, "Content-Disposition",
                      "attachment; filename=kernelpace.db");
    return http_reply(x, 200, "application/vnd.sqlite3", kp_str_of(""));
}
