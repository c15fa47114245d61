#include "cli/commands/project/housekeeping.h"

#include "cli/draft.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/file.h"

#include <inttypes.h>
#include <string.h>

enum { LONG_TIMEOUT_MS = 30 * 60000 };

static kp_request request_to(const housekeeping_call *call, const char *method, const char *route)
{
    return (kp_request){
        method,
        kp_sprintf(call->arena, "/projects/%s%s", kp_url_escape(call->arena, call->project), route),
        .timeout_ms = LONG_TIMEOUT_MS};
}

/* The names and values alternate, and end with a NULL name. */
static kp_str object_of(kp_arena *arena, const char *const *members)
{
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    for (; *members; members += 2)
        kp_write_optional(&body, members[0], members[1]);
    kp_write_object_end(&body);
    return kp_buf_str(&body.text);
}

static kp_status confirm(const housekeeping_call *call, const char *what, kp_error *err)
{
    char answer[128] = "";
    if (call->is_confirmed)
        return KP_OK;
    terminal_note("This deletes %s, for good. To go on, type the project's name:", what);
    if (fgets(answer, sizeof answer, stdin))
        answer[strcspn(answer, "\r\n")] = '\0';
    return kp_equal(answer, call->project)
               ? KP_OK
               : kp_fail(err, KP_INVALID, "nothing was deleted; a script can give --yes");
}

static kp_status rename_project(const housekeeping_call *call, kp_error *err)
{
    const kp_json *reply;
    kp_request request = request_to(call, "PATCH", "");
    request.body = object_of(call->arena, (const char *[]){"name", call->operands[0], NULL});
    KP_TRY(kp_client_json(&reply, call->arena, call->client, &request, err));
    printf("Renamed it to %s. Change the name wherever CI uploads, and in the README's badge.\n"
           "The webhook still works at its old address, until another project takes that name.\n",
           call->operands[0]);
    return KP_OK;
}

static kp_status delete_project(const housekeeping_call *call, kp_error *err)
{
    kp_reply reply;
    kp_request request = request_to(call, "GET", "");
    KP_TRY(kp_client_send(&reply, call->arena, call->client, &request, err));
    KP_TRY(confirm(
        call, kp_sprintf(call->arena, "%s with all its results, jobs and tokens", call->project),
        err));
    request.method = "DELETE";
    KP_TRY(kp_client_send(&reply, call->arena, call->client, &request, err));
    printf("Deleted %s.\n", call->project);
    return KP_OK;
}

static kp_status delete_runs(const housekeeping_call *call, kp_error *err)
{
    const kp_json *reply;
    kp_buf route = {.arena = call->arena};
    kp_buf_puts(&route, "/runs");
    kp_query_add(&route, "commit", call->operands[0]);
    kp_query_add(&route, "testbed", call->testbed);
    KP_TRY(confirm(call,
                   kp_sprintf(call->arena, "the results of %s on %s", call->operands[0],
                              call->testbed ? call->testbed : "every testbed"),
                   err));
    kp_request request = request_to(call, "DELETE", kp_buf_text(&route));
    KP_TRY(kp_client_json(&reply, call->arena, call->client, &request, err));
    kp_fields fields = kp_fields_of(reply, err);
    printf("Runs deleted: %" PRId64 "\n", kp_field_int(&fields, "deleted", 0));
    return fields.status;
}

static kp_status rename_benchmark(const housekeeping_call *call, kp_error *err)
{
    kp_reply reply;
    kp_request request = request_to(call, "POST", "/benchmarks/rename");
    request.body =
        object_of(call->arena, (const char *[]){"benchmark", call->operands[0], "new_name",
                                                call->operands[1], "suite", call->suite, NULL});
    KP_TRY(kp_client_send(&reply, call->arena, call->client, &request, err));
    puts("Renamed it, with its history.");
    return KP_OK;
}

/* Appends a page as one line, and moves the cursor on; to NULL after the last. */
static kp_status export_page(const char **cursor, FILE *file, const housekeeping_call *call,
                             kp_arena *scratch, kp_error *err)
{
    kp_reply reply;
    kp_buf route = {.arena = scratch};
    kp_buf_puts(&route, "/export");
    kp_query_add(&route, "cursor", *cursor);
    kp_request request = request_to(call, "GET", "");
    request.path = kp_sprintf(scratch, "%s%s", request.path, kp_buf_text(&route));
    request.cancelled = signals_interrupted;
    KP_TRY(kp_client_send(&reply, scratch, call->client, &request, err));
    const kp_json *page;
    KP_TRY(kp_json_parse_up_to(&page, scratch, reply.body, SIZE_MAX, err));
    fwrite(reply.body.data, 1, reply.body.size, file);
    *cursor = kp_strdup(call->arena, kp_json_as_string(kp_json_at(page, "next")));
    return KP_OK;
}

static kp_status export_project(const housekeeping_call *call, kp_error *err)
{
    const char *target = call->operands[0], *cursor = NULL;
    kp_arena *scratch = kp_arena_nested(call->arena);
    draft *copy;
    signals_hold();
    KP_TRY(draft_start(&copy, call->arena, target, err));
    do {
        KP_TRY(export_page(&cursor, copy->file, call, scratch, err));
        kp_arena_free(scratch);
    } while (cursor);
    KP_TRY(draft_flush(copy, err));
    KP_TRY(kp_file_rename(copy->path, target, err));
    printf("wrote %s\n", target);
    return KP_OK;
}

static kp_status add_if_absent(const housekeeping_call *call, kp_error *err)
{
    kp_reply reply;
    kp_request request = request_to(call, "GET", "");
    kp_status status = kp_client_send(&reply, call->arena, call->client, &request, err);
    if (status != KP_NOT_FOUND)
        return status;
    request =
        (kp_request){"POST", "/projects",
                     .body = object_of(call->arena, (const char *[]){"name", call->project, NULL})};
    KP_TRY(kp_client_send(&reply, call->arena, call->client, &request, err));
    printf("Added the project %s. An export has no settings, so give them with kernelpace project "
           "set.\n",
           call->project);
    return KP_OK;
}

static kp_status import_project(const housekeeping_call *call, kp_error *err)
{
    const char *path = call->operands[0];
    kp_str rest;
    KP_TRY(kp_file_map(&rest, call->arena, path, err));
    if (!memmem(rest.data, rest.size < 100 ? rest.size : 100, "\"kernelpace_export\"",
                strlen("\"kernelpace_export\"")))
        return kp_fail(err, KP_INVALID,
                       "%s is no export of a project; if it is compressed, unpack it", path);
    KP_TRY(add_if_absent(call, err));
    int64_t added = 0, skipped = 0;
    kp_request request = request_to(call, "POST", "/import");
    for (bool more = true; more;) {
        if (rest.size == 0)
            return kp_fail(
                err, KP_INVALID,
                "%s is cut short; what it has was imported, and a whole copy would add the rest",
                path);
        const char *end = memchr(rest.data, '\n', rest.size);
        request.body = (kp_str){rest.data, end ? (size_t)(end - rest.data) + 1 : rest.size};
        rest = (kp_str){rest.data + request.body.size, rest.size - request.body.size};
        const kp_json *reply;
        KP_TRY(kp_client_json(&reply, call->arena, call->client, &request, err));
        kp_fields fields = kp_fields_of(reply, err);
        added += kp_field_int(&fields, "added", 0);
        skipped += kp_field_int(&fields, "skipped", 0);
        more = kp_field_bool(&fields, "more", false);
    }
    printf("Uploads and jobs added: %" PRId64 "; there already: %" PRId64 "\n", added, skipped);
    return KP_OK;
}

const housekeeping_command *housekeeping_find(const cli_call *call)
{
    static const housekeeping_command commands[] = {
        {"rename", 1, rename_project},   {"delete", 0, delete_project},
        {"delete-runs", 1, delete_runs}, {"rename-benchmark", 2, rename_benchmark},
        {"export", 1, export_project},   {"import", 1, import_project}};
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        if (cli_operands_are(call, commands[i].name, 2 + commands[i].operands))
            return &commands[i];
    return NULL;
}
