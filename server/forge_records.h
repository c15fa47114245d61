/* What the store keeps for the calls to a forge. The two folders share nothing else. */
#pragma once

#include <stdint.h>

/* What is not set is NULL. */
typedef struct {
    const char *kind;
    const char *api_url; /* NULL: the forge's public one. */
    const char *repo;    /* Such as "owner/name". */
    const char *token;
    const char *app_id, *app_key; /* A GitHub App in place of a token; the key is PEM. */
} forge_settings;

/* What a person may do in a repository. It is unconfirmed while the forge does not answer. */
typedef enum { PERSON_NONE, PERSON_UNCONFIRMED, PERSON_READS, PERSON_WRITES } person_access;

/* A new comment on a pull request. Edits are not reported, as others can make them. */
typedef struct {
    int64_t id, pull;
    const char *text;
    const char *author;
    int64_t author_id;
    int64_t created_ms;          /* By the forge's clock; 0 if unknown. */
    person_access author_access; /* As its webhook said; PERSON_NONE if none did. */
} forge_comment;

/* An OAuth application, through which a forge's people sign in. */
typedef struct {
    int64_t id;
    const char *kind;
    const char *url; /* The forge's site, with no slash at its end. */
    const char *client_id, *client_secret;
} oauth_app;
