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

/* A new comment on a pull request. Edits are not reported, as others can make them. */
typedef struct {
    int64_t id, pull;
    const char *text;
    const char *author;
    int64_t author_id;
    int64_t created_ms; /* By the forge's clock; 0 if unknown. */
} forge_comment;
