#include "server/http/transport/site.h"

#include "core/base/clock.h"

void http_site_init(http_site *out, service *backend, const char *public_url, const char *folder)
{
    *out = (http_site){
        .backend = backend,
        .public_url = public_url,
        .started_ms = kp_unix_ms(),
        .answered = REQUEST_COUNTER_INITIALIZER,
        .turns = LANES_INITIALIZER,
        .connections = PEERS_INITIALIZER,
        .for_strangers = {folder, .memory_limit_bytes = 8 << 20, .disk_limit_bytes = 256 << 20},
        .for_the_known = {folder, .memory_limit_bytes = 16 << 20, .disk_limit_bytes = 1 << 30},
    };
}
