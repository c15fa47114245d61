/* Signing a person in with a forge, by OAuth's authorisation code with PKCE, and asking what they
 * may do there. KP_UNAUTHORIZED means that the forge no longer takes the code or the token. */
#pragma once

#include "server/forge/forge.h"

/* KP_INVALID names what is wrong. It makes no call. */
KP_CHECKED kp_status oauth_check_app(kp_arena *arena, const oauth_app *app, kp_error *err);

/* Whether the settings name a repository on the application's forge. */
bool oauth_app_covers(kp_arena *arena, const oauth_app *app, const forge_settings *settings);

typedef struct {
    const char *callback_url;
    const char *state, *verifier;
} oauth_attempt;

/* Where to send the person's browser. */
KP_CHECKED kp_status oauth_consent_url(const char **out, kp_arena *arena, const oauth_app *app,
                                       oauth_attempt attempt, kp_error *err);

typedef struct {
    const char *access;
    const char *refresh; /* "" if the other does not expire. */
} oauth_tokens;

KP_CHECKED kp_status oauth_trade_code(oauth_tokens *out, kp_arena *arena, const oauth_app *app,
                                      oauth_attempt attempt, const char *code, kp_error *err);
/* The old ones no longer work afterwards. */
KP_CHECKED kp_status oauth_refresh(oauth_tokens *tokens, kp_arena *arena, const oauth_app *app,
                                   kp_error *err);

typedef struct {
    const char *name;
    int64_t id;
    const char *token;
} oauth_account;

/* `account` has the token, and gets the rest. */
KP_CHECKED kp_status oauth_find_account(oauth_account *account, kp_arena *arena,
                                        const oauth_app *app, kp_error *err);
KP_CHECKED kp_status oauth_find_access(person_access *out, kp_arena *arena, const oauth_app *app,
                                       const oauth_account *account, const char *repo,
                                       kp_error *err);
