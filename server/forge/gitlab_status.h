/* GitLab's commit statuses, which are jobs in a pipeline and can only move forward. */
#pragma once

#include "server/forge/client.h"

kp_status gitlab_post_status(forge_client *client, kp_arena *arena, const forge_check *check,
                             kp_error *err);

/* Call it before a write: GitLab redirects reads of a renamed project, and refuses writes. */
KP_CHECKED kp_status gitlab_learn_project(forge_client *client, kp_arena *arena, kp_error *err);
