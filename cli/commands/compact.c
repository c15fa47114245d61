#include "cli/command.h"
#include "cli/settings.h"
#include "core/report/values.h"

#include <stdio.h>

kp_status cli_compact(cli_call *call, kp_error *err)
{
    const char *url = NULL;
    const cli_flag flags[] = {SERVER_FLAG(url), {0}};
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    kp_client *client;
    KP_TRY(settings_client(&client, call->arena, url, err));
    double freed_bytes = 0, size_bytes = 0;
    for (bool more = true; more;) {
        const kp_json *reply;
        KP_TRY(kp_client_json(&reply, call->arena, client,
                              &(kp_request){"POST", .path = "/compact"}, err));
        kp_fields fields = kp_fields_of(reply, err);
        freed_bytes += kp_field_number(&fields, "freed_bytes", 0);
        size_bytes = kp_field_number(&fields, "database_bytes", 0);
        more = kp_field_bool(&fields, "more", false);
        KP_TRY(fields.status);
    }
    printf("Gave back %s. The database now takes %s.\n",
           kp_value_text(call->arena, freed_bytes, "B"),
           kp_value_text(call->arena, size_bytes, "B"));
    return KP_OK;
}
