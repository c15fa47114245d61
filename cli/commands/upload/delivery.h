/* The calls that an upload makes. Each can be repeated safely, and is while the server is away. */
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

/* Describes the commit and sends the files. Gives the address of the report's page. */
KP_CHECKED kp_status delivery_send(const char **out_url, kp_arena *arena, const delivery *to,
                                   const delivery_file *files, size_t count, kp_error *err);
/* The commit's report, in a renderer's form. */
KP_CHECKED kp_status delivery_report(kp_str *out, kp_arena *arena, const delivery *to,
                                     const char *form, kp_error *err);
