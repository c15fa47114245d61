/* Signing in with a forge. A browser goes to these addresses itself, so they answer with a page's.
 */
#include "core/base/log.h"
#include "core/client/http.h"
#include "server/http/handlers/handlers.h"
#include "server/http/transport/credentials.h"

static void write_app(kp_writer *writer, const oauth_app *app)
{
    kp_write_object(writer, NULL);
    kp_write_int(writer, "id", app->id);
    kp_write_string(writer, "kind", app->kind);
    kp_write_string(writer, "url", app->url);
    kp_write_object_end(writer);
}

kp_status http_write_oauth_apps(kp_writer *writer, http_exchange *x, kp_error *err)
{
    oauth_apps all = {0};
    KP_TRY(oauth_app_list(&all, &x->call, err));
    kp_write_array(writer, "forges");
    for (size_t i = 0; i < all.count; i++)
        write_app(writer, &all.items[i]);
    kp_write_array_end(writer);
    return KP_OK;
}

kp_status handle_oauth_app_create(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"kind", "url", "client_id", "client_secret", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    oauth_app app = {.kind = kp_field_required(&fields, "kind")};
    app.url = kp_field_required(&fields, "url");
    app.client_id = kp_field_required(&fields, "client_id");
    app.client_secret = kp_field_required(&fields, "client_secret");
    KP_TRY(fields.status);
    KP_TRY(oauth_app_add(&app, &x->call, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    write_app(&writer, &app);
    return http_reply_json(x, 201, &writer);
}

kp_status handle_oauth_app_delete(http_exchange *x, kp_error *err)
{
    KP_TRY(oauth_app_remove(&x->call, x->number, err));
    return http_reply_empty(x);
}

static sign_in attempt_at(const http_exchange *x)
{
    return (sign_in){.callback_url =
                         kp_sprintf(x->call.arena, "%s/api/v1/sign-in/callback", x->public_url)};
}

static kp_status redirect(http_exchange *x, const char *url)
{
    kp_properties_set(&x->reply.headers, x->call.arena, "Location", url);
    return http_reply(x, 303, NULL, kp_str_of(""));
}

/* The address has only a word for the cause, so that no link can put its own text on our page. */
static kp_status redirect_to_failure(http_exchange *x, const sign_in *attempt, kp_status status,
                                     const kp_error *err)
{
    static const char *const words[KP_FAILED + 1] = {[KP_INVALID] = "expired",
                                                     [KP_CANCELLED] = "denied",
                                                     [KP_UNAUTHORIZED] = "refused",
                                                     [KP_FORBIDDEN] = "refused"};
    if (status != KP_INVALID)
        kp_log_info("a sign-in failed: %s", err->message);
    kp_buf page = {.arena = x->call.arena};
    kp_buf_printf(&page, "/session?failed=%s", words[status] ? words[status] : "unreachable");
    kp_query_add(&page, "next", attempt->next_page);
    return redirect(x, kp_buf_text(&page));
}

kp_status handle_sign_in(http_exchange *x, kp_error *err)
{
    const char *url;
    sign_in attempt = attempt_at(x);
    attempt.next_page = http_query(x, "next");
    kp_status status = sign_in_begin(&url, &attempt, &x->call, x->number, err);
    if (status != KP_OK)
        return redirect_to_failure(x, &attempt, status, err);
    http_set_sign_in_cookie(x, attempt.browser_secret);
    return redirect(x, url);
}

kp_status handle_sign_in_callback(http_exchange *x, kp_error *err)
{
    const char *cookie, *state = http_query(x, "state");
    sign_in attempt = attempt_at(x);
    attempt.browser_secret = http_sign_in_cookie(x);
    kp_status status =
        sign_in_finish(&cookie, &attempt, &x->call, state ? state : "", http_query(x, "code"), err);
    if (status != KP_OK)
        return redirect_to_failure(x, &attempt, status, err);
    http_set_session_cookie(x, cookie);
    return redirect(x, attempt.next_page);
}
