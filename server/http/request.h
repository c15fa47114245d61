/* A request's life, apart from the network: start, add its headers and query, admit, take the body,
 * answer, settle, and once the reply is sent, free. */
#pragma once

#include "server/http/routes.h"
#include "server/http/transport/site.h"

typedef struct {
    http_site *site;
    kp_arena arena;
    http_exchange exchange;
    const http_route *route; /* NULL if there is none. */
    kp_status status;        /* Anything but KP_OK is a refusal, and the body is dropped. */
    kp_error err;
    bool known; /* It has a valid token or session. */
    lane_kind lane;
    transfer_buffer body, reply;
    size_t dropped_bytes;
    bool body_unread; /* It was answered after its headers. */
} http_request;

/* The texts must outlive the request. */
void request_start(http_request *out, http_site *site, const char *method, const char *path);
void request_add_header(http_request *self, const char *name, const char *value);
void request_add_parameter(http_request *self, const char *name, const char *value);
/* False if it should be answered at once, without waiting for its body. */
bool request_admit(http_request *self);
/* False if it goes on for too long after a refusal, and the connection should be dropped. */
bool request_take(http_request *self, kp_str piece);
/* Waits for its turn and runs the handler, and counts and logs it. The status and headers are then
 * in `exchange.reply`. Gives the reply's body, which holds until request_free. */
kp_str request_answer(http_request *self);
/* Gives up its turn and its memory, `exchange` included, since the client may be slow to read. */
void request_settle(http_request *self);
void request_free(http_request *self);
