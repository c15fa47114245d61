/* The calls that an upload token makes. Each can be repeated safely, and is while the server is
 * away. */
#pragma once

#include "cli/commands/upload/origin.h"
#include "core/client/client.h"

typedef struct {
    kp_client *client;
    const char *project;
    int64_t retries;
    const origin *from;
    const char *suite, *testbed; /* May be NULL. */
    bool partial;
} delivery;

typedef struct {
    const char *name;
    kp_results results;
} delivery_file;

/* Gives `to` its project if it has none, and its retries. `retries` is the flag, or NULL. */
KP_CHECKED kp_status delivery_read_settings(delivery *to, const char *retries, kp_error *err);
/* Whether a call that ended so, after that many retries, is to be made again. If so, it waits. */
bool delivery_waits(const delivery *to, int64_t retries, kp_status status, const kp_error *err);
/* As kp_client_send, with retries. */
KP_CHECKED kp_status delivery_call(kp_reply *out, kp_arena *arena, const delivery *to,
                                   kp_request request, kp_error *err);
void delivery_write_strings(kp_writer *writer, const char *key, const kp_strings *strings);

/* Tells the server what git knows of the commit. */
KP_CHECKED kp_status delivery_describe(kp_arena *arena, const delivery *to, kp_error *err);
/* Describes the commit and sends the files. Gives the address of the report's page. */
KP_CHECKED kp_status delivery_send(const char **out_url, kp_arena *arena, const delivery *to,
                                   const delivery_file *files, size_t count, kp_error *err);
/* The commit's report, in a renderer's form. */
KP_CHECKED kp_status delivery_report(kp_str *out, kp_arena *arena, const delivery *to,
                                     const char *form, kp_error *err);
KP_CHECKED kp_status delivery_conclusion(kp_conclusion *out, kp_arena *arena, kp_str json,
                                         kp_error *err);
