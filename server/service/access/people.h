/* People who sign in with a forge. They may do here what they may in a project's repository, and
 * the forge is asked again every few minutes. */
#pragma once

#include "server/service/service.h"
#include "server/store/people.h"
#include "server/store/projects.h"

enum { SESSION_S = 30 * 86400 };

KP_CHECKED kp_status oauth_app_add(oauth_app *record, const service_call *call, kp_error *err);
KP_CHECKED kp_status oauth_app_list(oauth_apps *out, const service_call *call, kp_error *err);
KP_CHECKED kp_status oauth_app_remove(const service_call *call, int64_t id, kp_error *err);

/* One sign-in. The server stores nothing of it: the browser holds a secret, which signs the state
 * that goes to the forge and back. */
typedef struct {
    const char *callback_url;
    const char *browser_secret;
    const char *next_page;
} sign_in;

/* Sets the secret. */
KP_CHECKED kp_status sign_in_begin(const char **out_url, sign_in *attempt, const service_call *call,
                                   int64_t app_id, kp_error *err);
/* Sets the next page, and gives the session's cookie. KP_INVALID if this browser did not begin it,
 * KP_CANCELLED with no `code`, and KP_UNAUTHORIZED if the forge refuses the application. */
KP_CHECKED kp_status sign_in_finish(const char **out_cookie, sign_in *attempt,
                                    const service_call *call, const char *state, const char *code,
                                    kp_error *err);

typedef struct {
    forge_session session; /* Its id is 0 if nobody has signed in this way. */
    const char *cookie;
    KP_LIST(forge_access) known;
} person;

/* Learns what they may do in the project, or if that is NULL, in each. If the forge has ended their
 * session, it ends here too. */
KP_CHECKED kp_status person_check_access(person *who, const service_call *call, const project *only,
                                         kp_error *err);
person_access person_access_to(const person *who, int64_t project_id);
