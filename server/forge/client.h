/* Calls to a forge's API: credentials, refusals, rate limits, redirects and pages. */
#pragma once

#include "core/client/http.h"
#include "server/forge/etags.h"
#include "server/forge/forge.h"

/* What a call needs its credential to allow. */
typedef enum {
    RIGHT_ACCOUNT,
    RIGHT_READ_CODE,
    RIGHT_READ_PULLS,
    RIGHT_READ_MEMBERS,
    RIGHT_COMMENT,
    RIGHT_STATUS,
    RIGHT_CHECK_RUN,
    RIGHT_APP, /* Signed with the App's key, and not with a token. */
    RIGHT_COUNT,
} forge_right;

/* Where the forges' APIs differ in words alone. */
typedef struct forge_dialect {
    const char *public_url; /* NULL if it has none. */
    /* The API's address from the setting, which ends in no slash. */
    const char *(*api_url)(kp_arena *arena, const char *given);
    /* NULL unless the forge has Apps. It sets the client's token, which it may keep for a while. */
    kp_status (*sign_in_as_app)(forge_client *client, kp_arena *arena, kp_error *err);
    bool has_projects; /* A repository is /projects/a%2Fb%2Fc, and not /repos/a/b. */
    const char *accept;
    const char *rights[RIGHT_COUNT];

    const char *comments_path; /* After the repository; a pull request's number follows. */
    const char *comments_name;
    const char *author_id, *author_name;  /* In a comment. */
    const char *tip_commit, *tip_message; /* In a branch. */
    const char *recent_pulls; /* The query that lists them all, the last updated first. */
    const char *pulls_path;
    const char *oauth_authorize, *oauth_token; /* Paths on the site. */
    const char *oauth_scope;
    const char *account_name; /* In /user. */
    /* Reads a pull request as the API gives it. Its strings are copied to `arena`. */
    void (*read_pull)(forge_pull *pull, kp_arena *arena, kp_fields *fields);
} forge_dialect;

struct forge_client {
    const forge *kind;
    const char *api_url;
    const char *repo_path; /* Such as "/repos/owner/name". */
    const char *app_id, *app_key;
    kp_http *http;
    bool (*cancelled)(void *context);
    void *context;
    int64_t retry_after_ms;
    etags *replies;
    size_t writes;
    bool knows_project, has_ci; /* Of GitLab, whose `repo_path` then has the project's number. */

    /* Who we are. An App's is learnt again with each token, so it has an arena of its own. */
    kp_arena *token_arena;
    const char *token;
    int64_t token_expires_ms;
    int64_t account_id;      /* 0 until it is asked for, and for an App. */
    const char *app_account; /* The name under which the App comments. */
    int64_t app_number;
};

typedef struct {
    const char *method;
    const char *path; /* After the API's address, with its query. */
    forge_right right;
    const kp_writer *body; /* May be NULL. */
    const char *app_jwt;   /* For RIGHT_APP. */
    /* It is asked by its ETag. Not for a list that grows at its end, whose last page could stay
     * the same and gain a next. */
    bool is_polled;
} client_request;

/* A path within the repository. */
KP_PRINTF(3)
const char *client_path(const forge_client *client, kp_arena *arena, const char *format, ...);
/* Makes sure that the client has a token, and for an App its names. */
KP_CHECKED kp_status client_sign_in(forge_client *client, kp_arena *arena, kp_error *err);
/* Any reply but 2xx is an error. With no `out`, the reply's body is not read. */
KP_CHECKED kp_status client_call(const kp_json **out, forge_client *client, kp_arena *arena,
                                 client_request request, kp_error *err);
/* The outcome of reading a reply: KP_FAILED if it lacked something. */
KP_CHECKED kp_status client_replied(const forge_client *client, const kp_fields *fields);

/* Walks a list, and asks for each page only once it is reached. */
typedef struct {
    forge_client *client;
    forge_right right;
    kp_arena *page;
    kp_buf next_url; /* Empty on the last page. */
    const kp_json *item;
    int count;
    kp_status status;
    bool is_polled;
} client_pages;

client_pages client_pages_of(forge_client *client, kp_arena *arena, const char *path,
                             forge_right right);
/* NULL at the end, and on a failure, which `status` then has. An item lasts until the next call. */
const kp_json *client_pages_next(client_pages *pages, kp_error *err);

/* At most that many bytes and characters of the text, cut between characters. A cut ends in "...".
 */
const char *client_cut(kp_arena *arena, const char *text, size_t limit_bytes,
                       size_t limit_characters);
