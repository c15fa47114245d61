/* The replies that polls got last. A forge answers "not modified" to their ETags, which on GitHub
 * does not count against the rate limit. */
#pragma once

#include "core/client/http.h"

typedef struct etags etags;

etags *etags_new(kp_arena *arena);
/* Makes a GET conditional, if its address has a reply here. */
void etags_add_condition(etags *kept, kp_http_request *request, kp_arena *arena);
/* Puts the kept reply in the place of a 304, or keeps a new one. */
void etags_take_reply(etags *kept, const kp_http_request *request, kp_reply *reply,
                      kp_arena *arena);
