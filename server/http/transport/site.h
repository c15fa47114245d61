/* What all requests share. */
#pragma once

#include "server/http/transport/buffer.h"
#include "server/http/transport/lanes.h"
#include "server/http/transport/peers.h"
#include "server/http/transport/request_counter.h"

typedef struct http_site {
    service *backend;
    const char *public_url;
    int64_t started_ms;
    atomic_bool stopping; /* New requests are refused. */
    lanes turns;
    peers connections;
    request_counter answered;
    /* Apart, so that strangers cannot use up what those with a token need. */
    buffer_allowance for_strangers, for_the_known;
} http_site;

/* Large transfers wait in `folder`. */
void http_site_init(http_site *out, service *backend, const char *public_url, const char *folder);
