/* Tokens. Only their hashes are stored. */
#pragma once

#include "server/store/store.h"

typedef enum { ROLE_ADMIN, ROLE_RUNNER, ROLE_UPLOAD, ROLE_READ } token_role;
extern const char *const token_role_names[];

typedef struct {
    int64_t id;
    const char *name;
    token_role role;
    int64_t project_id;  /* 0: every project. */
    const char *project; /* Its name, or NULL. */
    bool temporary;      /* Ends when the server next starts. */
    int64_t created_ms;
} token;

typedef KP_LIST(token) token_list;

/* Sets the id. */
KP_CHECKED kp_status store_token_add(token *record, store_txn *txn, const char *hash,
                                     kp_error *err);
KP_CHECKED kp_status store_token_with_hash(token *out, store_txn *txn, const char *hash,
                                           kp_error *err);
/* Oldest first. */
KP_CHECKED kp_status store_token_list(token_list *out, store_txn *txn, store_page page,
                                      kp_error *err);
/* KP_CONFLICT for that of the server's own runner. */
KP_CHECKED kp_status store_token_delete(store_txn *txn, int64_t id, kp_error *err);
KP_CHECKED kp_status store_token_delete_temporary(store_txn *txn, kp_error *err);

/* Also forgets the sessions that have ended. */
KP_CHECKED kp_status store_session_add(store_txn *txn, const char *hash, int64_t token_id,
                                       int64_t now_ms, int64_t expires_ms, kp_error *err);
/* Leaves `out` alone if there is no such session. */
KP_CHECKED kp_status store_session_token(token *out, store_txn *txn, const char *hash,
                                         int64_t now_ms, kp_error *err);
KP_CHECKED kp_status store_session_delete(store_txn *txn, const char *hash, kp_error *err);
