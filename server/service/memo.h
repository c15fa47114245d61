/* Keeps small answers that took many results to compute, such as a verdict. An answer is given
 * again only while everything that it read from the database would read the same, so none is ever
 * stale. Calls that ask the same thing at once wait for the first one's answer. */
#pragma once

#include "core/base/str.h"
#include "server/service/service.h"

typedef struct memo memo;

/* It lives as long as `arena`. */
memo *memo_new(kp_arena *arena);

typedef struct {
    int64_t project_id;
    const char *key; /* Has all that the answer depends on, beyond what it reads through `call`. */
    kp_status (*compute)(kp_str *out, const service_call *call, void *context, kp_error *err);
    void *context;
} memo_question;

KP_CHECKED kp_status memo_answer(kp_str *out, const service_call *call, memo_question question,
                                 kp_error *err);
