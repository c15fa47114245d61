/* Projects and their settings. */
#pragma once

#include "server/forge_records.h"
#include "server/store/store.h"

/* Which pull requests are measured without being asked for. With none, no push is either. */
typedef enum { MEASURE_ALL, MEASURE_READY, MEASURE_LABELLED, MEASURE_NONE } project_measure;
extern const char *const project_measure_names[];

typedef struct {
    int64_t id;
    const char *key; /* Never changes, and no other project ever has it. See kp_lease. */
    const char *name;
    const char *repository, *default_branch; /* May be NULL. */
    bool is_public, informational, build_network;
    project_measure measure;
    const char *label;        /* A pull request's, for MEASURE_LABELLED. */
    kp_strings runner_labels; /* Only a runner with all of them takes its jobs. */
    const char *webhook_secret;
    forge_settings forge;
    int64_t poll_ms;                    /* 0: never. */
    const char *drift_tag, *notify_url; /* May be NULL. */
    int64_t drift_ms;
    int64_t created_ms;

    /* Only read. They start over when the settings are saved, except for the first. */
    int64_t polled_ms, paused_ms;
    const char *forge_error, *notify_error; /* Of the last call; NULL if that went well. */
} project;

typedef KP_LIST(project) project_list;

/* Which projects a list draws from. */
typedef struct {
    store_ids ids;
    bool with_public, with_all;
} project_scope;

/* The setting, else "master" if that is known and "main" is not, else "main". */
KP_CHECKED kp_status store_project_default_branch(const char **out, store_txn *txn,
                                                  int64_t project_id, kp_error *err);
/* Inserts if `id` is 0, and then sets it and `key`. KP_CONFLICT if the name is taken. */
KP_CHECKED kp_status store_project_save(project *record, store_txn *txn, kp_error *err);
KP_CHECKED kp_status store_project_named(project *out, store_txn *txn, const char *name,
                                         kp_error *err);
KP_CHECKED kp_status store_project_get(project *out, store_txn *txn, int64_t id, kp_error *err);
/* Records how a call to the forge went. `error` may be NULL, and a time of 0 changes nothing. */
KP_CHECKED kp_status store_project_note_call(store_txn *txn, int64_t id, const char *error,
                                             int64_t paused_ms, int64_t polled_ms, kp_error *err);
KP_CHECKED kp_status store_project_note_announcement(store_txn *txn, int64_t id, const char *error,
                                                     kp_error *err);
/* Oldest first. */
KP_CHECKED kp_status store_project_list(project_list *out, store_txn *txn, project_scope scope,
                                        store_page page, kp_error *err);
KP_CHECKED kp_status store_projects_all(project_list *out, store_txn *txn, kp_error *err);

/* The project that was last renamed from that. */
KP_CHECKED kp_status store_project_once_named(project *out, store_txn *txn, const char *name,
                                              kp_error *err);
