#include "cli/settings.h"
#include "core/model/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *url, *project, *commits, *every, *testbed;
    bool cancel, json;
} backfill_flags;

static kp_status write_count(kp_writer *body, const char *key, const char *text, kp_error *err)
{
    int64_t count;
    if (!text)
        return KP_OK;
    if (!kp_parse_int(&count, text) || count < 1)
        return kp_fail(err, KP_INVALID, "--%s is \"%s\"; give a whole number from 1", key, text);
    kp_write_int(body, key, count);
    return KP_OK;
}

static kp_status write_request(kp_writer *body, const cli_call *call, const backfill_flags *chosen,
                               kp_error *err)
{
    kp_write_object(body, NULL);
    if (call->operands.count) {
        const char *range = call->operands.items[0], *dots = strstr(range, "..");
        if (!dots || dots == range || dots[2] == '.')
            return kp_fail(err, KP_INVALID, "the range is \"%s\"; give FROM..TO or FROM..", range);
        kp_write_string(body, "base",
                        kp_str_copy(call->arena, (kp_str){range, (size_t)(dots - range)}));
        kp_write_optional(body, "head", dots[2] ? dots + 2 : NULL);
    }
    KP_TRY(write_count(body, "commits", chosen->commits, err));
    KP_TRY(write_count(body, "every", chosen->every, err));
    kp_write_optional(body, "testbed", chosen->testbed);
    kp_write_object_end(body);
    return KP_OK;
}

kp_status cli_backfill(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    backfill_flags chosen = {0};
    const cli_flag flags[] = {
        SERVER_FLAG(chosen.url),
        {"--project", "NAME", "The project", .value = &chosen.project},
        {"--commits", "N", "Only the newest N (default without a range: 50)",
         .value = &chosen.commits},
        {"--every", "K", "Measure every Kth of them", .value = &chosen.every},
        {"--testbed", "LABEL", "Only there (default: each that has a runner)",
         .value = &chosen.testbed},
        {"--cancel", .help = "Cancel what is left of the project's backfills",
         .given = &chosen.cancel},
        {"--json", .help = "Print JSON", .given = &chosen.json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 0, 1, err));
    if (!chosen.project)
        return cli_usage(call, err);
    if (!kp_is_project_name(chosen.project))
        return kp_fail(err, KP_INVALID, "\"%s\" is no project name", chosen.project);
    kp_writer body = kp_writer_new(arena);
    if (!chosen.cancel)
        KP_TRY(write_request(&body, call, &chosen, err));

    kp_client *client;
    const kp_json *reply;
    kp_request request = {chosen.cancel ? "DELETE" : "POST",
                          kp_sprintf(arena, "/projects/%s/backfill", chosen.project),
                          .body = kp_buf_str(&body.text)};
    KP_TRY(settings_client(&client, arena, chosen.url, err));
    KP_TRY(kp_client_json(&reply, arena, client, &request, err));
    kp_fields fields = kp_fields_of(reply, err);
    if (chosen.json)
        puts(kp_json_text(arena, reply));
    else if (chosen.cancel)
        printf("Jobs cancelled: %" PRId64 "\n", kp_field_int(&fields, "cancelled", 0));
    else
        printf("Job %" PRId64 " will list the commits, and queue a job for each that has no "
               "results.\nFollow them on the dashboard, at /projects/%s/jobs\n",
               kp_field_int(&fields, "id", 0), chosen.project);
    return fields.status;
}
