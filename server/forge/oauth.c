#include "server/forge/oauth.h"

#include "core/base/crypto.h"
#include "server/forge/client.h"
#include "server/forge/payload.h"

#include <string.h>
#include <strings.h>

enum { TIMEOUT_MS = 20000, REPLY_LIMIT_BYTES = 1 << 20 };

kp_status oauth_check_app(kp_arena *arena, const oauth_app *app, kp_error *err)
{
    const forge *kind;
    KP_TRY(forge_find(&kind, app->kind, err));
    if (forge_check_settings(arena, &(forge_settings){app->kind, .api_url = app->url}, err) !=
        KP_OK)
        return kp_fail(err, KP_INVALID, "url must be the forge's site, such as https://%s.example",
                       kind->name);
    return KP_OK;
}

bool oauth_app_covers(kp_arena *arena, const oauth_app *app, const forge_settings *settings)
{
    const forge *kind;
    kp_error unknown;
    if (!settings->repo || !kp_equal(app->kind, settings->kind) ||
        forge_find(&kind, app->kind, &unknown) != KP_OK)
        return false;
    const char *theirs = forge_api_url(kind, arena, settings->api_url);
    return theirs && strcasecmp(theirs, forge_api_url(kind, arena, app->url)) == 0;
}

kp_status oauth_consent_url(const char **out, kp_arena *arena, const oauth_app *app,
                            oauth_attempt attempt, kp_error *err)
{
    const forge *kind;
    KP_TRY(forge_find(&kind, app->kind, err));
    kp_buf url = {.arena = arena};
    kp_buf_printf(&url, "%s%s?response_type=code&code_challenge_method=S256", app->url,
                  kind->dialect->oauth_authorize);
    kp_query_add(&url, "code_challenge", kp_code_challenge(arena, attempt.verifier));
    kp_query_add(&url, "client_id", app->client_id);
    kp_query_add(&url, "redirect_uri", attempt.callback_url);
    kp_query_add(&url, "scope", kind->dialect->oauth_scope);
    kp_query_add(&url, "state", attempt.state);
    *out = kp_buf_text(&url);
    return KP_OK;
}

static kp_status read_tokens(oauth_tokens *out, kp_arena *arena, const oauth_app *app,
                             const kp_reply *reply, kp_error *err)
{
    const kp_json *body = NULL;
    bool is_json = kp_json_parse(&body, arena, reply->body, err) == KP_OK;
    if (kp_http_status(reply->code) == KP_UNAVAILABLE || !is_json)
        return kp_fail(err, KP_UNAVAILABLE, "%s answered %ld, and gave no token", app->url,
                       reply->code);
    /* GitHub refuses with a 200. */
    const char *access = kp_json_as_string(kp_json_at(body, "access_token"));
    const char *refresh = kp_json_as_string(kp_json_at(body, "refresh_token"));
    const char *refusal = kp_json_as_string(kp_json_at(body, "error"));
    if (!access || !*access || strpbrk(access, " \t\r\n"))
        return kp_fail(err, KP_UNAUTHORIZED, "%s gave no token: %.100s", app->url,
                       refusal ? refusal : "it does not say why");
    *out = (oauth_tokens){access, refresh ? refresh : ""};
    return KP_OK;
}

/* `form` has the grant, after a question mark. */
static kp_status ask_for_tokens(oauth_tokens *out, kp_buf *form, const oauth_app *app,
                                kp_error *err)
{
    kp_arena *arena = form->arena;
    const forge *kind;
    KP_TRY(forge_find(&kind, app->kind, err));
    kp_query_add(form, "client_id", app->client_id);
    kp_query_add(form, "client_secret", app->client_secret);
    kp_http_request request = {"POST",
                               kp_sprintf(arena, "%s%s", app->url, kind->dialect->oauth_token),
                               .body = kp_str_of(kp_buf_text(form) + 1),
                               .timeout_ms = TIMEOUT_MS,
                               .reply_limit_bytes = REPLY_LIMIT_BYTES,
                               .at_most_once = true};
    kp_properties_set(&request.headers, arena, "Content-Type", "application/x-www-form-urlencoded");
    kp_properties_set(&request.headers, arena, "Accept", "application/json");
    kp_http *http;
    kp_reply reply;
    KP_TRY(kp_http_open(&http, arena, err));
    if (kp_http_send(&reply, arena, http, &request, err) != KP_OK)
        return kp_context(err, KP_UNAVAILABLE, "cannot reach %s", app->url);
    return read_tokens(out, arena, app, &reply, err);
}

kp_status oauth_trade_code(oauth_tokens *out, kp_arena *arena, const oauth_app *app,
                           oauth_attempt attempt, const char *code, kp_error *err)
{
    kp_buf form = {.arena = arena};
    kp_buf_puts(&form, "?grant_type=authorization_code");
    kp_query_add(&form, "code", code);
    kp_query_add(&form, "code_verifier", attempt.verifier);
    kp_query_add(&form, "redirect_uri", attempt.callback_url);
    return ask_for_tokens(out, &form, app, err);
}

kp_status oauth_refresh(oauth_tokens *tokens, kp_arena *arena, const oauth_app *app, kp_error *err)
{
    if (!*tokens->refresh)
        return kp_fail(err, KP_UNAUTHORIZED, "%s no longer takes the token", app->url);
    kp_buf form = {.arena = arena};
    kp_buf_puts(&form, "?grant_type=refresh_token");
    kp_query_add(&form, "refresh_token", tokens->refresh);
    return ask_for_tokens(tokens, &form, app, err);
}

static kp_status open_as(forge_client **out, kp_arena *arena, const oauth_app *app,
                         const oauth_account *account, const char *repo, kp_error *err)
{
    forge_settings settings = {app->kind, app->url, repo, .token = account->token};
    return forge_client_open(out, arena, &settings, NULL, NULL, err);
}

static kp_status get(const kp_json **out, forge_client *client, kp_arena *arena, const char *path,
                     kp_error *err)
{
    return client_call(out, client, arena, (client_request){"GET", path, .right = RIGHT_ACCOUNT},
                       err);
}

kp_status oauth_find_account(oauth_account *account, kp_arena *arena, const oauth_app *app,
                             kp_error *err)
{
    forge_client *client;
    const kp_json *reply;
    KP_TRY(open_as(&client, arena, app, account, "no/repository", err));
    KP_TRY(get(&reply, client, arena, "/user", err));
    kp_fields fields = kp_fields_of(reply, err);
    account->name = kp_field_required(&fields, client->kind->dialect->account_name);
    account->id = payload_id(&fields, "id");
    return client_replied(client, &fields);
}

/* GitLab's own "permissions" leave out the groups that a project is shared with. */
static kp_status may_write(bool *out, forge_client *client, kp_arena *arena,
                           const oauth_account *account, kp_error *err)
{
    if (client->kind->dialect->has_projects)
        return client->kind->author_may_write(out, client, arena,
                                              &(forge_comment){.author_id = account->id}, err);
    const kp_json *reply;
    KP_TRY(get(&reply, client, arena, client->repo_path, err));
    kp_fields fields = kp_fields_of(reply, err);
    *out = kp_field_bool(&fields, "permissions.push", false);
    return client_replied(client, &fields);
}

/* Reading is tried on the branches, since a guest sees a repository's page but not its code. */
kp_status oauth_find_access(person_access *out, kp_arena *arena, const oauth_app *app,
                            const oauth_account *account, const char *repo, kp_error *err)
{
    forge_client *client;
    bool writes = false;
    KP_TRY(open_as(&client, arena, app, account, repo, err));
    const char *branches = client_path(client, arena, "%s/branches?per_page=1&limit=1",
                                       client->kind->dialect->has_projects ? "/repository" : "");
    kp_status status = get(NULL, client, arena, branches, err);
    if (status == KP_OK)
        status = may_write(&writes, client, arena, account, err);
    *out = writes ? PERSON_WRITES : PERSON_READS;
    if (status != KP_OK)
        *out = PERSON_NONE;
    return status == KP_NOT_FOUND || status == KP_FORBIDDEN ? KP_OK : status;
}
