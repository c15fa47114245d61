/* Whether the server would take this runner. */
#include "cli/commands/doctor/checks.h"

enum { TIMEOUT_MS = 10000 };

#define NEW_TOKEN "set KERNELPACE_TOKEN to a token from: kernelpace token create runner"

static kp_status ask_session(const kp_json **out, kp_arena *arena, server_access server,
                             kp_error *err)
{
    kp_client *client;
    KP_TRY(kp_client_open(&client, arena, server.url, server.token, err));
    kp_request request = {"GET", "/session", .timeout_ms = TIMEOUT_MS};
    KP_TRY(kp_client_json(out, arena, client, &request, err));
    if (!kp_json_as_string(kp_json_at(*out, "version")))
        return kp_fail(err, KP_FAILED, "%s does not answer as a kernelpace server", server.url);
    return KP_OK;
}

void check_server(checkup *self)
{
    server_access server;
    kp_error err;
    if (settings_server(&server, self->server_url, &err) != KP_OK)
        return;
    const kp_json *session;
    kp_status status = ask_session(&session, self->arena, server, &err);
    if (status != KP_OK) {
        found(self, FINDING_PROBLEM,
              status == KP_UNAUTHORIZED ? NEW_TOKEN
                                        : "start the server, or correct --server or the firewall",
              "%s", err.message);
        return;
    }
    const char *version = kp_json_as_string(kp_json_at(session, "version"));
    const char *role = kp_json_as_string(kp_json_at(session, "token.role"));
    found_ok(self, "%s answers, with version %s", server.url, version);
    if (!role)
        found(self, FINDING_PROBLEM, NEW_TOKEN, "there is no token that it knows");
    else if (kp_equal(role, "admin"))
        found(self, FINDING_WARNING, NEW_TOKEN, "the token is an administrator's");
    else if (!kp_equal(role, "runner"))
        found(self, FINDING_PROBLEM, NEW_TOKEN, "a token of the role %s cannot take jobs", role);
    if (kp_after(server.url, "http://") && !kp_url_is_loopback(server.url))
        found(self, FINDING_WARNING, "put a reverse proxy with TLS in front of the server",
              "the token crosses the network in the clear");
}
