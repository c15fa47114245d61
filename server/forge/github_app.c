#include "server/forge/github_app.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "server/forge/payload.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A JWT may last ten minutes by GitHub's clock, which ours may be ahead of. */
    JWT_BACKDATED_S = 60,
    JWT_LASTS_S = 480,
    TOKEN_LASTS_MS = 3600 * 1000,
    TOKEN_RENEWED_EARLY_MS = 300 * 1000,
    SUMMARY_LIMIT_BYTES = 65535,
};

static kp_status make_jwt(const char **out, const forge_client *client, kp_arena *arena,
                          kp_error *err)
{
    int64_t now_s = kp_unix_ms() / 1000, number;
    kp_writer claims = kp_writer_new(arena);
    kp_write_object(&claims, NULL);
    kp_write_int(&claims, "iat", now_s - JWT_BACKDATED_S);
    kp_write_int(&claims, "exp", now_s + JWT_LASTS_S);
    if (kp_parse_int(&number, client->app_id))
        kp_write_int(&claims, "iss", number);
    else
        kp_write_string(&claims, "iss", client->app_id);
    kp_write_object_end(&claims);
    return kp_jwt_rs256(out, arena, client->app_key, kp_buf_str(&claims.text), err);
}

/* A 404 here is the App's fault, and must not read as a deleted comment or an unknown user. */
static kp_status call_as_app(kp_fields *out, forge_client *client, kp_arena *arena,
                             const char *method, const char *path, kp_error *err)
{
    const kp_json *reply;
    client_request request = {method, path, .right = RIGHT_APP};
    KP_TRY(make_jwt(&request.app_jwt, client, arena, err));
    kp_status status = client_call(&reply, client, arena, request, err);
    KP_TRY(status == KP_NOT_FOUND ? KP_FORBIDDEN : status);
    *out = kp_fields_of(reply, err);
    return KP_OK;
}

kp_status github_app_sign_in(forge_client *client, kp_arena *arena, kp_error *err)
{
    kp_fields installation, grant;
    KP_TRY(call_as_app(&installation, client, arena, "GET",
                       client_path(client, arena, "/installation"), err));
    int64_t id = payload_id(&installation, "id"), app_number = payload_id(&installation, "app_id");
    const char *slug = kp_field_required(&installation, "app_slug");
    KP_TRY(client_replied(client, &installation));

    const char *path = kp_sprintf(arena, "/app/installations/%" PRId64 "/access_tokens", id);
    KP_TRY(call_as_app(&grant, client, arena, "POST", path, err));
    const char *token = kp_field_required(&grant, "token");
    if (strpbrk(token, " \t\r\n"))
        kp_fields_fail(&grant, "the token holds white space");
    KP_TRY(client_replied(client, &grant));

    int64_t expires_ms = payload_time(grant.object, "expires_at");
    kp_arena_free(client->token_arena);
    client->token = kp_strdup(client->token_arena, token);
    client->token_expires_ms =
        (expires_ms ? expires_ms : kp_unix_ms() + TOKEN_LASTS_MS) - TOKEN_RENEWED_EARLY_MS;
    client->app_account = kp_sprintf(client->token_arena, "%s[bot]", slug);
    client->app_number = app_number;
    return KP_OK;
}

typedef struct {
    int64_t id; /* 0 if there is none. */
    bool completed;
} check_run;

/* Asked each time, so that neither a restart nor a lost reply leaves a run that never ends. */
static kp_status find_newest_run(check_run *out, forge_client *client, kp_arena *arena,
                                 const forge_check *check, kp_error *err)
{
    KP_TRY(client_sign_in(client, arena, err));
    const char *path = client_path(
        client, arena, "/commits/%s/check-runs?check_name=%s&app_id=%" PRId64 "&per_page=100",
        kp_url_escape(arena, check->commit), kp_url_escape(arena, check->name), client->app_number);
    const kp_json *reply;
    KP_TRY(client_call(&reply, client, arena,
                       (client_request){"GET", path, .right = RIGHT_CHECK_RUN}, err));
    *out = (check_run){0};
    KP_JSON_EACH (item, kp_json_at(reply, "check_runs")) {
        kp_fields fields = kp_fields_of(item, err);
        check_run run = {payload_id(&fields, "id"),
                         kp_equal(kp_field_string(&fields, "status", NULL), "completed")};
        KP_TRY(client_replied(client, &fields));
        if (run.id > out->id)
            *out = run;
    }
    return KP_OK;
}

kp_status github_app_post_check(forge_client *client, kp_arena *arena, const forge_check *check,
                                const char *title, kp_error *err)
{
    static const struct {
        const char *status, *conclusion;
    } states[] = {
        [CHECK_QUEUED] = {"queued", NULL},
        [CHECK_RUNNING] = {"in_progress", NULL},
        [CHECK_PASS] = {"completed", "success"},
        [CHECK_NEUTRAL] = {"completed", "neutral"},
        [CHECK_FAIL] = {"completed", "failure"},
        [CHECK_ERROR] = {"completed", "failure"},
        [CHECK_CANCELLED] = {"completed", "cancelled"},
    };
    check_run run;
    KP_TRY(find_newest_run(&run, client, arena, check, err));
    /* A completed run keeps its conclusion, so starting again takes a new one. */
    bool is_new = !run.id || (run.completed && !states[check->state].conclusion);

    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "name", check->name);
    kp_write_optional(&body, "head_sha", is_new ? check->commit : NULL);
    kp_write_string(&body, "status", states[check->state].status);
    kp_write_optional(&body, "conclusion", states[check->state].conclusion);
    kp_write_optional(&body, "details_url", check->url);
    kp_write_object(&body, "output");
    kp_write_string(&body, "title", title);
    kp_write_string(
        &body, "summary",
        client_cut(arena, check->details ? check->details : "", SUMMARY_LIMIT_BYTES, SIZE_MAX));
    kp_write_object_end(&body);
    kp_write_object_end(&body);

    client_request request = {is_new ? "POST" : "PATCH",
                              is_new ? client_path(client, arena, "/check-runs")
                                     : client_path(client, arena, "/check-runs/%" PRId64, run.id),
                              RIGHT_CHECK_RUN, .body = &body};
    return client_call(NULL, client, arena, request, err);
}
