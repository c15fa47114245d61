/* How a request says who sends it: a bearer token, or the dashboard's cookie. */
#pragma once

#include "server/http/transport/exchange.h"

/* NULL for none, and for any other scheme, such as the Basic of a proxy in front of us. */
const char *http_bearer_token(const http_exchange *x);
/* `*out` is NULL if there is none. A browser adds it to what other sites make it send, so a request
 * that changes anything is KP_FORBIDDEN unless it provably comes from our own page. */
KP_CHECKED kp_status http_session_cookie(const char **out, const http_exchange *x, kp_error *err);
/* NULL removes it. */
void http_set_session_cookie(http_exchange *x, const char *secret);

/* What a browser holds while it signs in with a forge; NULL if it has none. */
const char *http_sign_in_cookie(const http_exchange *x);
void http_set_sign_in_cookie(http_exchange *x, const char *secret);
