/* Pull requests, and the commands in their comments. The schema explains the fields. */
#pragma once

#include "server/forge_records.h"
#include "server/store/store.h"

typedef struct {
    int64_t project_id, number;
    const char *head;
    int64_t job_id;
    const char *old_head, *title, *branch, *base, *base_branch, *fetch_ref;
    bool closed, from_fork, wanted;
    const char *approved, *note;
    int64_t head_ms, updated_ms;
    const char *merge_commit;
} pull_request;

typedef KP_LIST(pull_request) pull_list;

/* With KP_NOT_FOUND, `out` is a blank one of that number. */
KP_CHECKED kp_status store_pull_get(pull_request *out, store_txn *txn, int64_t project_id,
                                    int64_t number, kp_error *err);
KP_CHECKED kp_status store_pulls_at(pull_list *out, store_txn *txn, int64_t project_id,
                                    const char *head, kp_error *err);
/* Highest number first. */
KP_CHECKED kp_status store_pulls_open(pull_list *out, store_txn *txn, int64_t project_id,
                                      store_page page, kp_error *err);
KP_CHECKED kp_status store_pull_save(store_txn *txn, const pull_request *pull, kp_error *err);

typedef struct {
    forge_comment comment;
    const char *head;    /* The pull request's when it came; NULL if that was unknown. */
    int64_t received_ms; /* 0 if unknown. */
} stored_command;

/* KP_CONFLICT if it has been added before. */
KP_CHECKED kp_status store_command_add(store_txn *txn, int64_t project_id,
                                       const forge_comment *comment, int64_t now_ms, kp_error *err);
KP_CHECKED kp_status store_command_note_access(store_txn *txn, int64_t project_id,
                                               const forge_comment *comment, kp_error *err);
KP_CHECKED kp_status store_command_get(stored_command *out, store_txn *txn, int64_t project_id,
                                       int64_t comment_id, kp_error *err);
