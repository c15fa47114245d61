#include "cli/commands/project/forge_address.h"
#include "cli/commands/project/housekeeping.h"
#include "cli/listing.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "core/base/file.h"
#include "core/model/runner.h"
#include "runner/git/address.h"
#include "runner/git/repo.h"

#include <stdio.h>

enum { KEY_LIMIT_BYTES = 32768 };

typedef struct {
    const char *name, *repository, *default_branch;
    const char *measure, *label, *informational, *build_network, *poll;
    const char *drift_tag, *drift_every, *notify_url, *runner_labels;
    const char *forge, *api_url, *repo, *app_id, *app_key_file;
    bool is_public, is_private, new_token, as_json;
} project_flags;

static kp_status write_switch(kp_writer *body, const char *key, const char *flag, const char *word,
                              kp_error *err)
{
    static const char *const words[] = {"no", "yes", NULL};
    int on;
    if (!word)
        return KP_OK;
    KP_TRY(kp_word_choose(&on, flag, word, words, err));
    kp_write_bool(body, key, on);
    return KP_OK;
}

static kp_status write_forge(kp_writer *body, kp_arena *arena, const project_flags *chosen,
                             kp_error *err)
{
    const char *token = chosen->new_token ? settings_variable("KERNELPACE_FORGE_TOKEN") : NULL;
    kp_str key = {0};
    if (chosen->new_token && !token)
        return kp_fail(err, KP_INVALID, "put the forge's token into $KERNELPACE_FORGE_TOKEN");
    if (chosen->app_key_file &&
        kp_file_read_stream(&key, arena, chosen->app_key_file, KEY_LIMIT_BYTES, err) != KP_OK)
        return KP_INVALID;
    kp_write_object(body, "forge");
    kp_write_optional(body, "kind", kp_equal(chosen->forge, "forgejo") ? "gitea" : chosen->forge);
    kp_write_optional(body, "api_url", chosen->api_url);
    kp_write_optional(body, "repo", chosen->repo);
    kp_write_optional(body, "token", token);
    kp_write_optional(body, "app_id", chosen->app_id);
    kp_write_optional(body, "app_key", key.data);
    kp_write_object_end(body);
    return KP_OK;
}

/* Sends only what was chosen. */
static kp_status send_settings(const kp_json **out, kp_arena *arena, kp_client *client,
                               kp_request request, const project_flags *chosen, kp_error *err)
{
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_optional(&body, "name", chosen->name);
    kp_write_optional(&body, "repository", chosen->repository);
    kp_write_optional(&body, "default_branch", chosen->default_branch);
    kp_write_optional(&body, "measure", chosen->measure);
    kp_write_optional(&body, "label", chosen->label);
    kp_write_optional(&body, "poll", chosen->poll);
    kp_write_optional(&body, "drift_tag", chosen->drift_tag);
    kp_write_optional(&body, "drift_every", chosen->drift_every);
    kp_write_optional(&body, "notify_url", chosen->notify_url);
    if (chosen->runner_labels) {
        kp_strings labels = {0};
        kp_labels_split(&labels, arena, chosen->runner_labels);
        kp_write_strings(&body, "runner_labels", &labels);
    }
    if (chosen->is_public || chosen->is_private)
        kp_write_bool(&body, "public", !chosen->is_private);
    KP_TRY(write_switch(&body, "informational", "--informational", chosen->informational, err));
    KP_TRY(write_switch(&body, "build_network", "--build-network", chosen->build_network, err));
    KP_TRY(write_forge(&body, arena, chosen, err));
    kp_write_object_end(&body);
    request.body = kp_buf_str(&body.text);
    return kp_client_json(out, arena, client, &request, err);
}

static kp_status print_next_steps(const kp_json *made, const forge_address *place, kp_error *err)
{
    static const char *const kinds[] = {"github", "gitlab", "gitea", NULL};
    static const struct {
        const char *title, *page, *url_field, *secret_field, *events;
    } forms[] = {
        {"GitHub", "settings/hooks/new", "Payload URL", "Secret",
         "Pull requests, Pushes, Issue comments, Merge groups"},
        {"GitLab", "-/hooks", "URL", "Secret token",
         "Push events, Tag push events, Comments, Merge request events, Pipeline events"},
        {"Gitea or Forgejo", "settings/hooks", "Target URL", "Secret", "All events"},
    };
    kp_fields fields = kp_fields_of(made, err);
    int kind = kp_field_choice(&fields, "forge.kind", kinds, 0);
    const char *name = kp_field_required(&fields, "name"),
               *url = kp_field_required(&fields, "webhook_url");
    printf("Added the project %s. On %s, add this webhook", name, forms[kind].title);
    if (place->api_url)
        printf(" at\n%s/%s/%s", place->site, place->repo, forms[kind].page);
    printf("\n\n  %-13s %s\n  %-13s %s\n  %-13s %s\n\nThe secret is not shown again.\n",
           forms[kind].url_field, url, forms[kind].secret_field,
           kp_field_required(&fields, "webhook_secret"), "Events", forms[kind].events);
    if (place->site && !place->kind)
        printf("If the forge is not GitHub, say so: kernelpace project set %s --forge KIND\n",
               name);
    if (kp_url_is_loopback(url))
        puts(
            "A forge on another machine cannot reach that address. Start the server with --url, or "
            "rely on polling.");
    if (!kp_field_bool(&fields, "forge.posts", false))
        printf("To post verdicts and to poll, it needs a token of the forge's:\n\n"
               "  KERNELPACE_FORGE_TOKEN=... kernelpace project set %s --forge-token\n",
               name);
    return fields.status;
}

/* A path has no forge to name its default branch. It may be on the runner's machine alone, but then
 * it must be absolute. */
static kp_status look_at_path(project_flags *chosen, kp_arena *arena, kp_error *err)
{
    address place;
    KP_TRY(address_parse(&place, arena, chosen->repository, err));
    if (place.scheme)
        return KP_OK;
    if (!kp_file_exists(place.text)) {
        if (*place.text != '/')
            return kp_fail(err, KP_INVALID, "there is no folder %s, and that is no URL either",
                           place.text);
        terminal_note("This machine has no folder %s, so the runners must have it.", place.text);
        return KP_OK;
    }
    repo *found = repo_open_at(arena, place.text);
    if (found && !chosen->default_branch)
        chosen->default_branch = repo_default_branch(found);
    return KP_OK;
}

static kp_status add(kp_arena *arena, kp_client *client, const char *repository,
                     project_flags chosen, kp_error *err)
{
    forge_address place = forge_address_of(arena, repository, chosen.forge);
    chosen.name = chosen.name ? chosen.name : place.name;
    chosen.repository = place.clone_url;
    KP_TRY(look_at_path(&chosen, arena, err));
    chosen.forge = place.kind;
    chosen.api_url = chosen.api_url ? chosen.api_url : place.api_url;
    chosen.repo = chosen.repo || !place.kind ? chosen.repo : place.repo;
    chosen.new_token |= !chosen.app_key_file && settings_variable("KERNELPACE_FORGE_TOKEN");
    if ((chosen.new_token || chosen.app_key_file) && !(chosen.forge && chosen.api_url))
        return kp_fail(err, KP_INVALID,
                       "%s does not show where to send the forge's token; give --forge%s",
                       repository, place.site ? "" : ", --api-url and --repo");
    const kp_json *made;
    KP_TRY(send_settings(&made, arena, client, (kp_request){"POST", .path = "/projects"}, &chosen,
                         err));
    if (!chosen.as_json)
        return print_next_steps(made, &place, err);
    puts(kp_json_text(arena, made));
    return KP_OK;
}

static void print_settings(kp_arena *arena, const kp_json *object, const char *prefix)
{
    KP_JSON_EACH (member, object) {
        const char *key = kp_sprintf(arena, "%s%s", prefix, kp_json_name(member));
        const char *text =
            kp_json_is_array(member) ? kp_json_text(arena, member) : kp_json_as_text(arena, member);
        if (text)
            printf("%-15s %s\n", key, kp_printable(arena, kp_str_of(text), false));
        else
            print_settings(arena, member, kp_sprintf(arena, "%s.", key));
    }
}

static kp_status change(kp_arena *arena, kp_client *client, const char *name, project_flags chosen,
                        bool only_show, kp_error *err)
{
    const kp_json *now;
    kp_request request = {"GET",
                          .path = kp_sprintf(arena, "/projects/%s", kp_url_escape(arena, name))};
    KP_TRY(kp_client_json(&now, arena, client, &request, err));
    const char *repository = kp_json_as_string(kp_json_at(now, "repository"));
    if (chosen.repository && *chosen.repository)
        repository = chosen.repository = forge_address_of(arena, chosen.repository, NULL).clone_url;
    if (chosen.forge && repository) {
        forge_address place = forge_address_of(arena, repository, chosen.forge);
        chosen.api_url = chosen.api_url ? chosen.api_url : place.api_url;
        chosen.repo = chosen.repo ? chosen.repo : place.repo;
    }
    request.method = "PATCH";
    if (!only_show)
        KP_TRY(send_settings(&now, arena, client, request, &chosen, err));
    if (chosen.as_json)
        puts(kp_json_text(arena, now));
    else
        print_settings(arena, now, "");
    return KP_OK;
}

kp_status cli_project(cli_call *call, kp_error *err)
{
    static const char *const columns[] = {"name", "public", "measure", "repository", NULL};
    const char *url = NULL;
    project_flags chosen = {0};
    housekeeping_call chore = {.arena = call->arena};
    const cli_flag flags[] = {
        SERVER_FLAG(url),
        {"--name", "NAME", "For add; default: the repository's", .value = &chosen.name},
        {"--repository", "URL", "For set: where runners fetch from; empty: nowhere",
         .value = &chosen.repository, .may_be_empty = true},
        {"--default-branch", "NAME", "Default: the one that the forge names",
         .value = &chosen.default_branch, .may_be_empty = true},
        {"--public", .help = "Let anyone read its reports and logs", .given = &chosen.is_public},
        {"--private", .help = "The default", .given = &chosen.is_private},
        {"--measure", "WHICH", "Pull requests: all (default), ready, labelled or none",
         .value = &chosen.measure},
        {"--label", "NAME", "The label for labelled (default: benchmark)", .value = &chosen.label},
        {"--runner-labels", "A,B", "Only runners with all of them take its jobs; empty: any",
         .value = &chosen.runner_labels, .may_be_empty = true},
        {"--informational", "yes|no", "Whether no status blocks a merge",
         .value = &chosen.informational},
        {"--build-network", "yes|no", "Whether builds may use the network",
         .value = &chosen.build_network},
        {"--poll", "DURATION", "How often to ask the forge, or off (default: 1m)",
         .value = &chosen.poll},
        {"--drift-tag", "TAG", "Measure the default branch against it; empty stops that",
         .value = &chosen.drift_tag, .may_be_empty = true},
        {"--drift-every", "DURATION", "How often (default: 24h)", .value = &chosen.drift_every},
        {"--notify-url", "URL", "A webhook for regressions on the default branch",
         .value = &chosen.notify_url, .may_be_empty = true},
        {"--forge", "KIND", "github, gitlab, gitea or forgejo; default: by the host's name",
         .value = &chosen.forge},
        {"--api-url", "URL", "Default: from the repository's address", .value = &chosen.api_url},
        {"--repo", "OWNER/NAME", "Default: from the repository's address", .value = &chosen.repo},
        {"--forge-token", .help = "For set: take a new token from $KERNELPACE_FORGE_TOKEN",
         .given = &chosen.new_token},
        {"--app-id", "ID", "A GitHub App, in place of a token", .value = &chosen.app_id},
        {"--app-key", "FILE", "The App's private key", .value = &chosen.app_key_file},
        {"--suite", "NAME", "For rename-benchmark, if several suites have the name",
         .value = &chore.suite},
        {"--testbed", "NAME", "For delete-runs (default: all)", .value = &chore.testbed},
        {"--yes", .help = "Delete without asking", .given = &chore.is_confirmed},
        {"--json", .help = "Print JSON", .given = &chosen.as_json},
        {0},
    };
    KP_TRY(cli_parse(call, flags, 1, 4, err));
    const housekeeping_command *other = housekeeping_find(call);
    bool adds = cli_operands_are(call, "add", 2), shows = cli_operands_are(call, "show", 2);
    bool lists = cli_operands_are(call, "list", 1);
    if (!other && !adds && !shows && !lists && !cli_operands_are(call, "set", 2))
        return cli_usage(call, err);
    kp_client *client;
    KP_TRY(settings_client(&client, call->arena, url, err));
    if (other) {
        chore.client = client;
        chore.project = call->operands.items[1];
        chore.operands = call->operands.items + 2;
        return other->run(&chore, err);
    }
    if (lists)
        return listing_print(call->arena, client, (listing){"projects", columns, chosen.as_json},
                             err);
    return adds ? add(call->arena, client, call->operands.items[1], chosen, err)
                : change(call->arena, client, call->operands.items[1], chosen, shows, err);
}
