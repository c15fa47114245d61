#include "server/http/handlers/handlers.h"
#include "server/http/transport/credentials.h"

static void write_token(kp_writer *writer, const char *key, const token *record, const char *secret)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "id", record->id);
    kp_write_string(writer, "name", record->name);
    kp_write_string(writer, "role", token_role_names[record->role]);
    kp_write_string(writer, "project", record->project);
    kp_write_bool(writer, "built_in", record->temporary && record->role == ROLE_RUNNER);
    kp_write_time(writer, "created", record->created_ms);
    kp_write_optional(writer, "token", secret);
    kp_write_object_end(writer);
}

kp_status handle_token_create(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"role", "name", "project", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    token record = {0};
    record.name = kp_field_string(&fields, "name", kp_field_required(&fields, "role"));
    record.role = kp_field_choice(&fields, "role", token_role_names, ROLE_READ);
    record.project = kp_field_string(&fields, "project", NULL);
    KP_TRY(fields.status);

    const char *secret;
    KP_TRY(token_issue(&secret, &record, &x->call, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    write_token(&writer, NULL, &record, secret);
    return http_reply_json(x, 201, &writer);
}

static int64_t write_listed_token(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const token *record = item;
    write_token(writer, NULL, record, NULL);
    return record->id;
}

kp_status handle_token_list(http_exchange *x, kp_error *err)
{
    store_page page;
    token_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(token_page(&found, &x->call, page, err));
    return http_reply_list(x, page, HTTP_LIST("tokens", found, write_listed_token));
}

kp_status handle_token_revoke(http_exchange *x, kp_error *err)
{
    KP_TRY(token_revoke(&x->call, x->number, err));
    return http_reply_empty(x);
}

kp_status handle_session_get(http_exchange *x, kp_error *err)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    if (x->grant.token.id)
        write_token(&writer, "token", &x->grant.token, NULL);
    else
        kp_write_null(&writer, "token");
    kp_write_string(&writer, "person", x->grant.person.session.name);
    KP_TRY(http_write_oauth_apps(&writer, x, err));
    kp_write_string(&writer, "url", x->public_url);
    kp_write_string(&writer, "version", KERNELPACE_VERSION);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_session_start(http_exchange *x, kp_error *err)
{
    if (!http_bearer_token(x)) /* Or a stolen session could renew itself for ever. */
        return kp_fail(err, KP_UNAUTHORIZED, "signing in needs the token itself");
    const char *secret;
    KP_TRY(session_start(&secret, &x->call, &x->grant.token, err));
    http_set_session_cookie(x, secret);
    return handle_session_get(x, err);
}

kp_status handle_session_end(http_exchange *x, kp_error *err)
{
    const char *secret;
    KP_TRY(http_session_cookie(&secret, x, err));
    if (secret)
        KP_TRY(session_end(&x->call, secret, err));
    http_set_session_cookie(x, NULL);
    return http_reply_empty(x);
}
