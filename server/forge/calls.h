/* The API calls that are alike on every forge, but for the words in its dialect. Their contracts
 * are those of the same names in forge.h. */
#pragma once

#include "server/forge/client.h"

/* Its strings are copied to `arena`. It does not set `pull`. */
void calls_read_comment(forge_comment *comment, const forge_dialect *dialect, kp_arena *arena,
                        kp_fields *fields);
/* Where a pull request's comments are. */
const char *calls_comments_path(const forge_client *client, kp_arena *arena, int64_t pull);
/* `edit` has the method and the path that would change the comment `*id`. */
KP_CHECKED kp_status calls_save_comment(int64_t *id, forge_client *client, kp_arena *arena,
                                        int64_t pull, const char *text, client_request edit,
                                        kp_error *err);
/* `url_base` with the API's `suffix`, unless it has it already. */
const char *calls_api_url(kp_arena *arena, const char *url_base, const char *suffix);

kp_status calls_find_comment(int64_t *out_id, forge_client *client, kp_arena *arena, int64_t pull,
                             const char *marker, kp_error *err);
kp_status calls_list_comments(forge_comments *out, forge_client *client, kp_arena *arena,
                              int64_t pull, int64_t since_ms, kp_error *err);
kp_status calls_get_pull(forge_pull *out, forge_client *client, kp_arena *arena, int64_t number,
                         kp_error *err);
kp_status calls_list_pulls(forge_pulls *out, forge_client *client, kp_arena *arena,
                           int64_t since_ms, kp_error *err);
kp_status calls_get_branch(forge_push *out, forge_client *client, kp_arena *arena,
                           const char *branch, kp_error *err);
