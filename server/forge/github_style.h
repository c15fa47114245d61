/* The events and calls that Gitea took over from GitHub. */
#pragma once

#include "server/forge/client.h"

void github_style_read_pull(forge_pull *pull, kp_arena *arena, kp_fields *fields);
/* Makes the event an EVENT_PULL, with the pull request as the dialect reads it. */
void github_style_pull_event(forge_event *event, const forge_dialect *dialect, kp_arena *arena,
                             kp_fields *fields);
/* These two are for a table of payload_reader. */
void github_style_push_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                             const char *action);
void github_style_comment_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                                const char *action);

/* Posts a commit status with that description, which is cut to fit already. */
KP_CHECKED kp_status github_style_post_status(forge_client *client, kp_arena *arena,
                                              const forge_check *check, const char *description,
                                              kp_error *err);
kp_status github_style_save_comment(int64_t *id, forge_client *client, kp_arena *arena,
                                    int64_t pull, const char *text, kp_error *err);
kp_status github_style_author_may_write(bool *out, forge_client *client, kp_arena *arena,
                                        const forge_comment *comment, kp_error *err);
