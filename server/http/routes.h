/* The one table of routes. */
#pragma once

#include "server/http/transport/exchange.h"

typedef struct {
    const char *method;
    /* {project} and {job} are looked up, {number} is a whole number, and {name} any one segment. */
    const char *pattern;
    access_level access;
    http_handler *handler;
    size_t body_limit_bytes;
} http_route;

/* Finds the route and checks access. It needs no body, so a refusal costs no memory. */
KP_CHECKED kp_status http_admit(const http_route **out, http_exchange *x, kp_error *err);
