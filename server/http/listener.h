/* Serves HTTP, with a thread for each connection, since handlers block and runners wait. */
#pragma once

#include "server/service/service.h"

typedef struct http_listener http_listener;

/* `address` is HOST:PORT or [HOST]:PORT, and port 0 picks one. `public_url` may be NULL. Large
 * bodies and replies wait in nameless files in `folder`.
 * KP_CONFLICT if the address is in use. Freeing `arena` stops it: it takes no more requests, ends
 * the long polls, and gives the requests that are under way 20 s to finish. */
KP_CHECKED kp_status http_listen(http_listener **out, kp_arena *arena, service *backend,
                                 const char *address, const char *public_url, const char *folder,
                                 kp_error *err);
/* http://HOST:PORT, with the real port. */
const char *http_listener_url(const http_listener *listener);
