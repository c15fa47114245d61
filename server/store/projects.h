/* Projects and their settings. */
#pragma once

#include "server/store/store.h"

typedef struct {
    int64_t id;
    const char *name;
    const char *repository, *default_branch; /* May be NULL. */
    bool is_public, build_network;
    const char *webhook_secret;
    struct {
        const char *kind;
        const char *api_url, *repo, *token; /* May be NULL. */
    } forge;
    int64_t created_ms;
} project;

typedef KP_LIST(project) project_list;

/* The setting, else "master" if that is known and "main" is not, else "main". */
KP_CHECKED kp_status store_project_default_branch(const char **out, store_txn *txn,
                                                  int64_t project_id, kp_error *err);
/* Inserts if `id` is 0, and then sets it. KP_CONFLICT if the name is taken. */
KP_CHECKED kp_status store_project_save(project *record, store_txn *txn, kp_error *err);
KP_CHECKED kp_status store_project_named(project *out, store_txn *txn, const char *name,
                                         kp_error *err);
/* The public projects, with `also_id`, or with every other if `all`. Oldest first. */
KP_CHECKED kp_status store_project_list(project_list *out, store_txn *txn, bool all,
                                        int64_t also_id, store_page page, kp_error *err);
