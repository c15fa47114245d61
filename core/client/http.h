/* One HTTP call to any address. It follows no redirect, so what is sent goes only where the caller
 * said. A connection is kept between calls, and belongs to one thread at a time. */
#pragma once

#include "core/model/properties.h"

#include <stdio.h>

typedef struct kp_http kp_http;

typedef struct {
    const char *method, *url;
    kp_properties headers;
    kp_str body;
    int64_t timeout_ms;
    size_t reply_limit_bytes;
    /* If set, it gets the body of a 200, of any size, and the time-out counts only silence. */
    FILE *sink;
    bool at_most_once; /* For a request that does harm if it arrives twice. */
    /* If set, it is asked about once a second, and true ends the call with KP_CANCELLED. */
    bool (*cancelled)(void *context);
    void *context;
} kp_http_request;

typedef struct {
    long code;
    kp_str body;
    kp_properties headers; /* Names are in lower case. */
} kp_reply;

/* The connection lives as long as `arena`. */
KP_CHECKED kp_status kp_http_open(kp_http **out, kp_arena *arena, kp_error *err);
/* Any reply is KP_OK. No reply is KP_UNAVAILABLE, with a message that leaves the address out. */
KP_CHECKED kp_status kp_http_send(kp_reply *out, kp_arena *arena, kp_http *http,
                                  const kp_http_request *request, kp_error *err);

/* The status that the code of a refusal stands for. */
kp_status kp_http_status(long code);
/* The time in a header such as Date; false if it is absent or holds none. */
bool kp_http_time(int64_t *out_unix_ms, const kp_reply *reply, const char *header);
bool kp_url_is_loopback(const char *url);

/* Adds `name=value` to a path's query, escaped. A NULL value adds nothing. */
void kp_query_add(kp_buf *path, const char *name, const char *value);
/* The text as one part of a path or a query. */
const char *kp_url_escape(kp_arena *arena, const char *text);
