/* The one table of routes. */
#pragma once

#include "server/http/transport/exchange.h"
#include "server/http/transport/lanes.h"

/* Finds the route and checks access. It needs no body, so a refusal costs no memory. */
KP_CHECKED kp_status http_admit(const http_route **out, http_exchange *x, kp_error *err);
lane_kind lane_of(const http_route *route, size_t body_bytes);
