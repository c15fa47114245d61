#include "cli/listing.h"
#include "cli/settings.h"

#include <stdio.h>

typedef struct {
    const char *name, *project;
    bool as_json;
} token_flags;

static kp_status create(kp_arena *arena, kp_client *client, const char *role, token_flags chosen,
                        kp_error *err)
{
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "role", role);
    kp_write_optional(&body, "name", chosen.name);
    kp_write_optional(&body, "project", chosen.project);
    kp_write_object_end(&body);

    const kp_json *made;
    kp_request request = {"POST", "/tokens", .body = kp_buf_str(&body.text)};
    KP_TRY(kp_client_json(&made, arena, client, &request, err));
    kp_fields fields = kp_fields_of(made, err);
    puts(chosen.as_json ? kp_json_text(arena, made) : kp_field_required(&fields, "token"));
    return fields.status;
}

static kp_status revoke_token(kp_arena *arena, kp_client *client, const char *id, kp_error *err)
{
    int64_t number;
    if (!kp_parse_int(&number, id) || number < 1)
        return kp_fail(err, KP_INVALID, "give the token's id, from: kernelpace token list");
    kp_reply reply;
    kp_request request = {"DELETE", .path = kp_sprintf(arena, "/tokens/%s", id)};
    return kp_client_send(&reply, arena, client, &request, err);
}

kp_status cli_token(cli_call *call, kp_error *err)
{
    static const char *const columns[] = {"id", "role", "project", "created", "name", NULL};
    const char *url = NULL;
    token_flags chosen = {0};
    const cli_flag flags[] = {
        SERVER_FLAG(url),
        {"--name", "NAME", "What the token is for", .value = &chosen.name},
        {"--project", "NAME", "Confine it to one project", .value = &chosen.project},
        {"--json", .help = "Print JSON", .given = &chosen.as_json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    bool creates = cli_operands_are(call, "create", 2), lists = cli_operands_are(call, "list", 1);
    if (!creates && !lists && !cli_operands_are(call, "revoke", 2))
        return cli_usage(call, err);
    kp_client *client;
    KP_TRY(settings_client(&client, call->arena, url, err));
    if (lists)
        return listing_print(call->arena, client, (listing){"tokens", columns, chosen.as_json},
                             err);
    if (creates)
        return create(call->arena, client, call->operands.items[1], chosen, err);
    return revoke_token(call->arena, client, call->operands.items[1], err);
}
