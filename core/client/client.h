/* Calls our own API over HTTP. A client keeps its connection, and belongs to one thread at a time.
 */
#pragma once

#include "core/client/http.h"

typedef struct kp_client kp_client;

typedef struct {
    const char *method;
    const char *path; /* After /api/v1, with its query. */
    kp_str body;
    kp_properties headers;
    int64_t timeout_ms; /* 0: a minute. */
    /* If set, it is asked about once a second, and true ends the call with KP_CANCELLED. */
    bool (*cancelled)(void);
    FILE *sink; /* As in kp_http_request. */
} kp_request;

/* The client lives as long as `arena`. `token` may be NULL. The first call in a process must come
 * before it starts threads. */
KP_CHECKED kp_status kp_client_open(kp_client **out, kp_arena *arena, const char *server_url,
                                    const char *token, kp_error *err);

/* Any reply but 2xx is an error with the server's message and the status that it stands for.
 * No reply at all, or a 5xx, is KP_UNAVAILABLE. */
KP_CHECKED kp_status kp_client_send(kp_reply *out, kp_arena *arena, kp_client *client,
                                    const kp_request *request, kp_error *err);
/* The same, for a reply in JSON. `*out` is NULL if the reply has no body. */
KP_CHECKED kp_status kp_client_json(const kp_json **out, kp_arena *arena, kp_client *client,
                                    const kp_request *request, kp_error *err);
