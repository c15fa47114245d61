/* One request and its reply, as a handler sees them. A handler parses, makes one call to the
 * service, and renders. If it fails, its status and message become the reply. */
#pragma once

#include "core/base/date.h"
#include "core/model/properties.h"
#include "server/service/access/access.h"
#include "server/service/backup.h"

typedef struct {
    service_call call;
    const char *public_url;
    struct http_site *site;

    const char *method, *path;
    kp_properties query;
    kp_properties headers; /* Names are in lower case. */
    kp_str body;

    /* Set by the router, from the address. */
    access_grant grant;
    int64_t number;
    const char *name, *project_name;

    struct {
        unsigned code;
        const char *content_type; /* NULL with no body. */
        kp_str body;
        byte_stream stream; /* If set, it is sent in place of `body`. */
        kp_properties headers;
    } reply;
} http_exchange;

typedef kp_status http_handler(http_exchange *x, kp_error *err);

typedef struct {
    const char *method;
    /* {project} and {job} are looked up, {number} is a whole number, and {name} any one segment. */
    const char *pattern;
    access_level access;
    http_handler *handler;
    size_t body_limit_bytes;
} http_route;

/* The body as a JSON object that has only the `known` fields; NULL allows any. */
KP_CHECKED kp_status http_body_fields(kp_fields *out, http_exchange *x, const char *const *known,
                                      kp_error *err);
/* NULL if the parameter is absent or empty. */
const char *http_query(const http_exchange *x, const char *name);
/* `suite`, `benchmark` and `instrument`. An empty `suite=` asks for the benchmark that has none. */
kp_benchmark_id http_query_id(const http_exchange *x);
/* KP_INVALID for a parameter that is not among `known`. */
KP_CHECKED kp_status http_query_only(const http_exchange *x, const char *const *known,
                                     kp_error *err);

/* A whole number from 0 up; 0 if absent. */
KP_CHECKED kp_status http_query_count(int64_t *out, const http_exchange *x, const char *name,
                                      kp_error *err);

enum { HTTP_LARGEST_PAGE = 1000 };

/* Reads `limit` and `cursor`. The page asks for one item more than it shows, to know of a next. */
KP_CHECKED kp_status http_page(store_page *out, const http_exchange *x, kp_error *err);

/* Replies with {NAME: [...], "next": CURSOR}. `write_item` writes one item and gives its id. */
typedef struct {
    const char *name;
    const void *items;
    size_t count, item_size;
    int64_t (*write_item)(kp_writer *writer, const http_exchange *x, const void *item);
} http_list;

#define HTTP_LIST(name, list, write_item) \
    ((http_list){(name), (list).items, (list).count, sizeof *(list).items, (write_item)})

kp_status http_reply_list(http_exchange *x, store_page page, http_list list);

/* These give KP_OK, so that a handler can return them. */
kp_status http_reply(http_exchange *x, unsigned code, const char *content_type, kp_str body);
kp_status http_reply_json(http_exchange *x, unsigned code, kp_writer *writer);
kp_status http_reply_count(http_exchange *x, const char *name, size_t count);
kp_status http_reply_empty(http_exchange *x);

void http_reply_error(http_exchange *x, kp_status status, const kp_error *err);

/* For a handler whose JSON is the same for all who may read the project, and costly. */
KP_CHECKED kp_status http_reply_remembered(http_exchange *x, http_handler *handler, kp_error *err);
