/* What only a GitHub App does: it signs in with its key, and posts check runs. */
#pragma once

#include "server/forge/client.h"

/* Gives the client a token of the App's installation on its repository. */
kp_status github_app_sign_in(forge_client *client, kp_arena *arena, kp_error *err);
KP_CHECKED kp_status github_app_post_check(forge_client *client, kp_arena *arena,
                                           const forge_check *check, const char *title,
                                           kp_error *err);
