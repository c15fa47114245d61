/* People who have signed in with a forge, and the OAuth applications that let them. */
#pragma once

#include "core/base/str.h"
#include "server/forge_records.h"
#include "server/store/store.h"

typedef KP_LIST(oauth_app) oauth_apps;

/* Sets the id. KP_CONFLICT if the site has one. */
KP_CHECKED kp_status store_oauth_app_add(oauth_app *record, store_txn *txn, kp_error *err);
KP_CHECKED kp_status store_oauth_apps(oauth_apps *out, store_txn *txn, kp_error *err);
/* Its people's sessions go with it. */
KP_CHECKED kp_status store_oauth_app_delete(store_txn *txn, int64_t id, kp_error *err);

typedef struct {
    int64_t id;
    oauth_app app;
    const char *name;
    int64_t account_id;
    kp_str sealed_tokens;
} forge_session;

/* Also forgets those that have ended. */
KP_CHECKED kp_status store_forge_session_add(store_txn *txn, const forge_session *session,
                                             const char *hash, int64_t now_ms, int64_t expires_ms,
                                             kp_error *err);
/* Its id is 0 if there is none. */
KP_CHECKED kp_status store_forge_session_get(forge_session *out, store_txn *txn, const char *hash,
                                             int64_t now_ms, kp_error *err);
KP_CHECKED kp_status store_forge_session_set_tokens(store_txn *txn, const forge_session *session,
                                                    kp_error *err);
KP_CHECKED kp_status store_forge_session_delete(store_txn *txn, const char *hash, kp_error *err);

typedef struct {
    int64_t project_id;
    person_access access;
    int64_t checked_ms; /* 0 if the forge was never asked. */
} forge_access;

/* `out` has the project's id. */
KP_CHECKED kp_status store_forge_access_get(forge_access *out, store_txn *txn, int64_t session_id,
                                            kp_error *err);
/* Does nothing if the session has ended, or the project no longer has the `asked` repository. */
KP_CHECKED kp_status store_forge_access_set(store_txn *txn, int64_t session_id, forge_access found,
                                            const forge_settings *asked, kp_error *err);
