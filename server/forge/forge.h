/* What we need of a forge: its webhooks as events, and a few calls to its API. Each forge is one
 * row of the table in forge.c. */
#pragma once

#include "core/model/properties.h"
#include "server/forge_records.h"

typedef struct {
    kp_properties headers; /* Names are in lower case. */
    kp_str body;
} forge_delivery;

/* A pull request as it is now. What changed is found by comparing it with what we knew. */
typedef struct {
    int64_t number;
    const char *title; /* May be NULL. */
    const char *head;
    const char *head_ref; /* May be NULL. */
    const char *before;   /* The head that it replaced; NULL if unknown. */
    const char *base;     /* The base branch's commit; NULL if the forge does not say. */
    const char *base_branch;
    const char *fetch_ref; /* Where its head is in the project's own repository. */
    kp_strings labels;
    int64_t updated_ms;       /* By the forge's clock; 0 if unknown. */
    const char *merge_commit; /* NULL unless it has been merged. */
    bool open, draft;
    bool from_fork; /* Also if someone without write access could have pushed its head. */
} forge_pull;

typedef struct {
    const char *ref;            /* A branch's or a tag's short name. */
    const char *head;           /* NULL if the push deleted it. */
    const char *before;         /* NULL if it is new. */
    const char *title;          /* May be NULL. */
    const char *default_branch; /* May be NULL. */
    bool is_tag, forced;
} forge_push;

/* A commit that a merge queue wants checked. */
typedef struct {
    const char *head, *base, *base_branch, *fetch_ref;
    const char *title; /* May be NULL. */
    int64_t pull;      /* The pull request that it would merge; 0 if unknown. */
    bool withdrawn;    /* The queue no longer waits for it. */
} forge_merge_group;

/* What a check or a pipeline is for. */
typedef struct {
    const char *commit;
    int64_t pull; /* 0 if the forge does not say. */
} forge_subject;

typedef enum {
    EVENT_IGNORED,
    EVENT_PULL,
    EVENT_PUSH,
    EVENT_MERGE_GROUP,
    EVENT_COMMENT,
    EVENT_RERUN,    /* Someone who may write asks for our check again. */
    EVENT_PIPELINE, /* One has begun, which may lack our check. */
} forge_event_kind;

/* Holds no address: what to fetch comes from the project's settings alone. */
typedef struct {
    forge_event_kind kind;
    const char *name; /* In the forge's words, such as "pull_request.opened". */
    const char *why_ignored;
    const char *delivery_id; /* The same in a redelivery. */
    union {
        forge_pull pull;
        forge_push push;
        forge_merge_group group;
        forge_comment comment;
        forge_subject subject;
    };
} forge_event;

typedef enum {
    CHECK_QUEUED, /* Or held. */
    CHECK_RUNNING,
    CHECK_PASS,
    CHECK_NEUTRAL, /* A success, where the forge has no such state. */
    CHECK_FAIL,
    CHECK_ERROR,
    CHECK_CANCELLED, /* An error, where the forge has no such state. */
} forge_check_state;

#define FORGE_CHECK_NAME "kernelpace"

/* A commit status, or an App's check run. The forge's file cuts the texts to its limits. */
typedef struct {
    const char *name; /* Its context. A newer check of that name replaces the older. */
    const char *commit;
    const char *branch; /* May be NULL. */
    forge_check_state state;
    const char *description; /* One line of plain text. */
    const char *details;     /* Markdown, for a check run; may be NULL. */
    const char *url;
    int64_t pull;  /* The pull request whose head it is, or 0. GitLab files a status by it. */
    bool may_wait; /* For a pipeline to put it in. */
} forge_check;

/* A connection to one project's repository. It belongs to one thread at a time. */
typedef struct forge_client forge_client;

typedef KP_LIST(forge_pull) forge_pulls;
typedef KP_LIST(forge_comment) forge_comments;

/* In the API calls, KP_UNAVAILABLE is an outage or a rate limit, and KP_UNAUTHORIZED and
 * KP_FORBIDDEN say which right the token lacks. No message holds a secret. Results live in `arena`.
 */
typedef struct {
    const char *name;
    const char *title;          /* For people: "GitHub". */
    size_t comment_limit_bytes; /* Any comment of this size is taken. */
    size_t writes_a_minute;     /* That one account may make; 0 if there is no limit. */
    /* A check counts only in the newest pipeline, so one that has not changed may need posting. */
    bool has_pipelines;
    const struct forge_dialect *dialect; /* For the files of this folder. */

    /* KP_UNAUTHORIZED unless the sender knew the secret. */
    kp_status (*verify)(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err);
    /* KP_INVALID if an event that we act on lacks what we need. */
    kp_status (*parse)(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err);

    /* Safe to repeat, and to call for any state after any other. KP_CONFLICT if it waits. */
    kp_status (*post_check)(forge_client *client, kp_arena *arena, const forge_check *check,
                            kp_error *err);
    /* The first comment by our own account that starts with `marker`; `*out_id` is 0 if none. */
    kp_status (*find_comment)(int64_t *out_id, forge_client *client, kp_arena *arena, int64_t pull,
                              const char *marker, kp_error *err);
    /* Edits the comment, or if `*id` is 0 adds one and sets it. KP_NOT_FOUND if it was deleted. */
    kp_status (*save_comment)(int64_t *id, forge_client *client, kp_arena *arena, int64_t pull,
                              const char *text, kp_error *err);
    kp_status (*author_may_write)(bool *out, forge_client *client, kp_arena *arena,
                                  const forge_comment *comment, kp_error *err);

    kp_status (*get_pull)(forge_pull *out, forge_client *client, kp_arena *arena, int64_t number,
                          kp_error *err);
    /* The pull requests, open or closed, that were updated at or after that time. */
    kp_status (*list_pulls)(forge_pulls *out, forge_client *client, kp_arena *arena,
                            int64_t since_ms, kp_error *err);
    /* The comments that were written at or after that time and never edited, oldest first. */
    kp_status (*list_comments)(forge_comments *out, forge_client *client, kp_arena *arena,
                               int64_t pull, int64_t since_ms, kp_error *err);
    /* Sets `ref`, `head` and `title` from a branch's tip. With no `branch`, it is the repository's
     * default one, and `default_branch` is set too. */
    kp_status (*get_branch)(forge_push *out, forge_client *client, kp_arena *arena,
                            const char *branch, kp_error *err);
} forge;

extern const forge forge_github, forge_gitlab, forge_gitea;

/* KP_INVALID lists the known names. */
KP_CHECKED kp_status forge_find(const forge **out, const char *name, kp_error *err);

/* The API's address, from its own or its site's. With none it is the public one's, or NULL. */
const char *forge_api_url(const forge *kind, kp_arena *arena, const char *given);

/* Whether the settings have credentials, and so are for posting as well as for webhooks. */
bool forge_can_post(const forge_settings *settings);
/* KP_INVALID names the setting that is wrong or missing. It makes no call. */
KP_CHECKED kp_status forge_check_settings(kp_arena *arena, const forge_settings *settings,
                                          kp_error *err);

/* Copies the settings, and makes no call. The client lives as long as `arena`. A call ends with
 * KP_CANCELLED soon after `cancelled(context)` is true. */
KP_CHECKED kp_status forge_client_open(forge_client **out, kp_arena *arena,
                                       const forge_settings *settings,
                                       bool (*cancelled)(void *context), void *context,
                                       kp_error *err);
/* After KP_UNAVAILABLE: how long the forge asked us to stay away, or 0 if it did not say. */
int64_t forge_client_retry_after_ms(const forge_client *client);

/* How many requests that write it has sent since this was last asked. */
size_t forge_client_take_writes(forge_client *client);
