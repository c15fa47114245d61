/* The one thread that calls the forges. It empties the outbox, polls, and decides when to try
 * again. Being alone, it sends nothing out of order. */
#pragma once

#include "server/service/service.h"

/* It runs until `arena` is freed. */
KP_CHECKED kp_status outbox_sender_start(kp_arena *arena, service *backend, const char *public_url,
                                         kp_error *err);
