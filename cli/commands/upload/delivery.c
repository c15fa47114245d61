#include "cli/commands/upload/delivery.h"

#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/date.h"
#include "core/formats/measurement_json.h"
#include "core/formats/native.h"

#include <inttypes.h>

enum {
    DEFAULT_RETRIES = 6,
    LOOK_EVERY_MS = 50,
    FIRST_WAIT_MS = 500,
    LONGEST_WAIT_MS = 30000,
    TIMEOUT_MS = 5 * 60000,
    /* Our JSON can be several times the size of the file, so a body holds only so many numbers. */
    MOST_VALUES = 1000000,
    VALUES_OF_A_ROW = 50,
};

kp_status delivery_read_settings(delivery *to, const char *retries, kp_error *err)
{
    if (!to->project && !(to->project = settings_variable("KERNELPACE_PROJECT")))
        return kp_fail(err, KP_INVALID, "give --project NAME, or set $KERNELPACE_PROJECT");
    to->retries = DEFAULT_RETRIES;
    if (retries && (!kp_parse_int(&to->retries, retries) || to->retries < 0))
        return kp_fail(err, KP_INVALID, "--retries must be a whole number, from 0");
    return KP_OK;
}

bool delivery_waits(const delivery *to, int64_t retries, kp_status status, const kp_error *err)
{
    if (status != KP_UNAVAILABLE || retries == to->retries || signals_interrupted())
        return false;
    int64_t wait_ms = FIRST_WAIT_MS;
    for (int64_t i = 0; i < retries && wait_ms < LONGEST_WAIT_MS; i++)
        wait_ms = 2 * wait_ms < LONGEST_WAIT_MS ? 2 * wait_ms : LONGEST_WAIT_MS;
    terminal_note("Trying again in %.1f s: %s.", (double)wait_ms / 1e3, err->message);
    /* The extra part keeps the jobs of one pipeline from coming back together. */
    int64_t until_ms = kp_monotonic_ms() + wait_ms + kp_monotonic_ns() / 1000 % (wait_ms / 10);
    while (kp_monotonic_ms() < until_ms && !signals_interrupted())
        kp_sleep_ms(LOOK_EVERY_MS);
    return true;
}

kp_status delivery_call(kp_reply *out, kp_arena *arena, const delivery *to, kp_request request,
                        kp_error *err)
{
    request.timeout_ms = TIMEOUT_MS;
    request.cancelled = signals_interrupted;
    for (int64_t retries = 0;; retries++) {
        kp_status status = kp_client_send(out, arena, to->client, &request, err);
        if (status == KP_UNAUTHORIZED)
            return kp_context(err, status, "$KERNELPACE_TOKEN must hold an upload token");
        if (!delivery_waits(to, retries, status, err))
            return status;
    }
}

static kp_buf route(kp_arena *arena, const delivery *to, const char *name)
{
    kp_buf path = {.arena = arena};
    kp_buf_printf(&path, "/projects/%s/%s", kp_url_escape(arena, to->project), name);
    return path;
}

void delivery_write_strings(kp_writer *writer, const char *key, const kp_strings *strings)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < strings->count; i++)
        kp_write_string(writer, NULL, strings->items[i]);
    kp_write_array_end(writer);
}

kp_status delivery_describe(kp_arena *arena, const delivery *to, kp_error *err)
{
    const origin *from = to->from;
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    delivery_write_strings(&body, "parents", &from->commit.parents);
    kp_write_optional(&body, "message", from->commit.subject);
    kp_write_optional(&body, "author", from->commit.author);
    kp_write_time(&body, "time", from->commit.time_ms);
    delivery_write_strings(&body, "tags", &from->tags);
    kp_commits_write(&body, "ancestors", &from->ancestors);
    kp_write_optional(&body, "config", from->config);
    kp_write_object_end(&body);

    kp_buf path = route(arena, to, kp_sprintf(arena, "commits/%s", from->commit.sha));
    kp_reply reply;
    return delivery_call(&reply, arena, to,
                         (kp_request){"PUT", kp_buf_text(&path), .body = kp_buf_str(&body.text)},
                         err);
}

static const char *runs_path(kp_arena *arena, const delivery *to, const char *file, bool several)
{
    const origin *from = to->from;
    kp_buf path = route(arena, to, "runs");
    kp_query_add(&path, "commit", from->commit.sha);
    kp_query_add(&path, "branch", from->branch);
    kp_query_add(&path, "base", from->base);
    kp_query_add(&path, "pull", from->pull ? kp_sprintf(arena, "%" PRId64, from->pull) : NULL);
    kp_query_add(&path, "suite", to->suite);
    kp_query_add(&path, "testbed", to->testbed);
    kp_query_add(&path, "file", file);
    kp_query_add(&path, "several", several ? "true" : NULL);
    kp_query_add(&path, "partial", to->partial ? "true" : NULL);
    return kp_buf_text(&path);
}

/* Takes from the front of `rest` as many rows as one body holds. */
static kp_str take_body(kp_arena *arena, kp_results *rest)
{
    kp_results part = *rest;
    part.benchmarks.count = 0;
    for (size_t values = 0; values < MOST_VALUES && rest->benchmarks.count;
         part.benchmarks.count++) {
        kp_result *row = rest->benchmarks.items++;
        rest->benchmarks.count--;
        kp_numbers_thin(&row->figures.samples, MOST_VALUES); /* Or no body could hold it. */
        values += VALUES_OF_A_ROW + row->figures.samples.count +
                  2 * (row->metrics.count + row->params.count);
    }
    kp_writer body = kp_writer_new(arena);
    kp_native_write(&body, NULL, &part);
    return kp_buf_str(&body.text);
}

static kp_status send_file(const char **out_url, kp_arena *arena, const delivery *to,
                           const delivery_file *file, bool several, kp_error *err)
{
    kp_request request = {"POST", .path = runs_path(arena, to, file->name, several)};
    kp_arena *scratch = kp_arena_nested(arena);
    for (kp_results rest = file->results; rest.benchmarks.count; kp_arena_free(scratch)) {
        kp_reply reply;
        const kp_json *receipt;
        request.body = take_body(scratch, &rest);
        KP_TRY(delivery_call(&reply, scratch, to, request, err));
        if (kp_json_parse(&receipt, arena, reply.body, err) != KP_OK ||
            !(*out_url = kp_json_as_string(kp_json_at(receipt, "url"))))
            return kp_fail(err, KP_FAILED, "the server did not answer as kernelpace does");
    }
    return KP_OK;
}

kp_status delivery_send(const char **out_url, kp_arena *arena, const delivery *to,
                        const delivery_file *files, size_t count, kp_error *err)
{
    KP_TRY(delivery_describe(arena, to, err));
    for (size_t i = 0; i < count; i++) {
        kp_status status = send_file(out_url, arena, to, &files[i], count > 1, err);
        if (status != KP_OK && i > 0)
            return kp_context(err, status,
                              "only %zu of %zu files were sent; it is safe to send all again", i,
                              count);
        KP_TRY(status);
    }
    return KP_OK;
}

kp_status delivery_report(kp_str *out, kp_arena *arena, const delivery *to, const char *form,
                          kp_error *err)
{
    kp_buf path = route(arena, to, "compare");
    kp_query_add(&path, "head", to->from->commit.sha);
    kp_query_add(&path, "format", form);
    kp_reply reply;
    kp_status status =
        delivery_call(&reply, arena, to, (kp_request){"GET", .path = kp_buf_text(&path)}, err);
    if (status != KP_OK)
        return kp_context(err, status, "the results are stored, but their report did not come");
    *out = reply.body;
    return KP_OK;
}

kp_status delivery_conclusion(kp_conclusion *out, kp_arena *arena, kp_str json, kp_error *err)
{
    const kp_json *report;
    if (kp_json_parse(&report, arena, json, err) != KP_OK)
        return kp_context(err, KP_FAILED, "the server's report");
    kp_fields fields = kp_fields_of(report, err);
    *out = kp_field_choice(&fields, "conclusion", kp_conclusion_names, KP_FAIL);
    return fields.status == KP_OK ? KP_OK : kp_context(err, KP_FAILED, "the server's report");
}
