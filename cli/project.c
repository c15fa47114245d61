#include "cli/listing.h"
#include "cli/settings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *default_branch;
    bool is_public, as_json;
} project_flags;

/* The last part of a URL or a path, as git clone names its folder. */
static const char *name_of(kp_arena *arena, const char *repository)
{
    char *path = kp_strdup(arena, repository);
    while (kp_ends_with(path, "/") || kp_ends_with(path, ".git"))
        path[strlen(path) - (kp_ends_with(path, "/") ? 1 : strlen(".git"))] = '\0';
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != ':')
        name--;
    return name;
}

static kp_status add(kp_arena *arena, kp_client *client, const char *repository,
                     project_flags chosen, kp_error *err)
{
    char absolute[PATH_MAX];
    if (*repository != '/' && realpath(repository, absolute))
        repository = absolute; /* The runner starts in another folder. */
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "name", chosen.name ? chosen.name : name_of(arena, repository));
    kp_write_string(&body, "repository", repository);
    kp_write_optional(&body, "default_branch", chosen.default_branch);
    kp_write_bool(&body, "public", chosen.is_public);
    kp_write_object_end(&body);

    const kp_json *made;
    kp_request request = {"POST", "/projects", .body = kp_buf_str(&body.text)};
    KP_TRY(kp_client_json(&made, arena, client, &request, err));
    if (chosen.as_json) {
        puts(kp_json_text(arena, made));
        return KP_OK;
    }
    kp_fields fields = kp_fields_of(made, err);
    printf("Added the project %s. On GitHub, under Settings, Webhooks, add:\n\n"
           "  Payload URL  %s\n"
           "  Secret       %s\n"
           "  Events       Pull requests, Pushes\n\n"
           "The secret is not shown again.\n",
           kp_field_required(&fields, "name"), kp_field_required(&fields, "webhook_url"),
           kp_field_required(&fields, "webhook_secret"));
    return fields.status;
}

kp_status cli_project(cli_call *call, kp_error *err)
{
    static const char *const columns[] = {"name", "public", "default_branch", "repository", NULL};
    const char *url = NULL;
    project_flags chosen = {0};
    const cli_flag flags[] = {
        SERVER_FLAG(url),
        {"--name", "NAME", "Default: the repository's", .value = &chosen.name},
        {"--default-branch", "NAME", "Default: the one that the forge names",
         .value = &chosen.default_branch},
        {"--public", .help = "Let anyone read its reports and logs", .given = &chosen.is_public},
        {"--json", .help = "Print JSON", .given = &chosen.as_json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    bool adds = cli_operands_are(call, "add", 2);
    if (!adds && !cli_operands_are(call, "list", 1))
        return cli_usage(call, err);
    kp_client *client;
    KP_TRY(settings_client(&client, call->arena, url, err));
    if (adds)
        return add(call->arena, client, call->operands.items[1], chosen, err);
    return listing_print(call->arena, client, (listing){"projects", columns, chosen.as_json}, err);
}
