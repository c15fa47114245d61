#include "server/service/results/uploads.h"
#include "core/base/crypto.h"
#include "core/formats/format.h"
#include "core/formats/measurement_json.h"
#include "server/http/handlers/handlers.h"

#include <string.h>

/* A bare ?name is true. */
static kp_status read_switch(bool *out, http_exchange *x, const char *name, kp_error *err)
{
    static const char *const truths[] = {"false", "true", "0", "1", NULL};
    int index = kp_properties_get(&x->query, name) != NULL;
    if (http_query(x, name))
        KP_TRY(kp_word_choose(&index, name, http_query(x, name), truths, err));
    *out = index % 2;
    return KP_OK;
}

/* A misspelt `base` or `pull` would quietly change the verdict. */
static kp_status read_parameters(upload *out, http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"commit", "branch",  "parent",       "base", "pull",
                                        "suite",  "testbed", "partial",      "time", "format",
                                        "file",   "several", "gate_metrics", NULL};
    KP_TRY(http_query_only(x, known, err));
    *out = (upload){.project_id = x->grant.project.id,
                    .commit = http_query(x, "commit"),
                    .parent = http_query(x, "parent"),
                    .base = http_query(x, "base"),
                    .branch = http_query(x, "branch"),
                    .suite = http_query(x, "suite"),
                    .file = http_query(x, "file"),
                    .testbed = http_query(x, "testbed")};
    if (!out->commit)
        return kp_fail(err, KP_INVALID, "give commit=, as its full id");
    if (out->branch && kp_after(out->branch, "refs/heads/"))
        out->branch = kp_after(out->branch, "refs/heads/");
    KP_TRY(http_query_count(&out->pull, x, "pull", err));
    KP_TRY(read_switch(&out->partial, x, "partial", err));
    KP_TRY(read_switch(&out->several, x, "several", err));
    if (http_query(x, "time") && !kp_parse_time(&out->time_ms, http_query(x, "time")))
        return kp_fail(err, KP_INVALID,
                       "time must be as in 2026-01-31T12:00:00Z, or seconds since 1970");
    return KP_OK;
}

static const char *hash_of_request(http_exchange *x)
{
    kp_writer all = kp_writer_new(x->call.arena);
    kp_properties_sort(&x->query);
    kp_properties_write(&all, NULL, &x->query);
    kp_write_string(&all, NULL, kp_sha256(x->call.arena, x->body));
    return kp_sha256(x->call.arena, kp_buf_str(&all.text));
}

kp_status handle_upload(http_exchange *x, kp_error *err)
{
    kp_arena *arena = x->call.arena;
    upload given;
    kp_results results;
    KP_TRY(read_parameters(&given, x, err));
    kp_read_options options = {.format = http_query(x, "format")};
    for (char *rest = kp_strdup(arena, http_query(x, "gate_metrics")); rest;)
        *KP_PUSH(arena, &options.gated_metrics) = strsep(&rest, ",");
    KP_TRY(kp_results_parse(&results, arena, x->body, options, err));
    if (results.benchmarks.count == 0)
        return kp_fail(err, KP_INVALID, "the file has no benchmarks");
    for (size_t i = 0; i < results.benchmarks.count; i++)
        results.benchmarks.items[i].pairs.count = 0;
    given.results = &results;
    given.hash = hash_of_request(x);
    if (!given.testbed)
        given.testbed = kp_default_testbed(&results.environment);

    upload_receipt receipt;
    KP_TRY(upload_receive(&receipt, &x->call, &given, err));
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "commit", receipt.sha);
    kp_write_string(&writer, "testbed", receipt.testbed);
    kp_write_int(&writer, "benchmarks", (int64_t)results.benchmarks.count);
    kp_write_bool(&writer, "repeated", receipt.repeated);
    kp_write_string(&writer, "url",
                    kp_sprintf(arena, "%s/projects/%s/compare?head=%s", x->public_url,
                               x->grant.project.name, receipt.sha));
    kp_write_object_end(&writer);
    return http_reply_json(x, 201, &writer);
}

/* A list of bare ids is a chain of first parents, the nearest first. */
static void read_chain(commit_description *given, kp_arena *arena, kp_fields *fields,
                       const kp_json *chain)
{
    KP_JSON_EACH (item, chain) {
        const char *sha = kp_json_as_string(item);
        if (!sha || !kp_is_sha(sha)) {
            kp_fields_fail(fields, "an ancestor must be given as its full id");
            return;
        }
        kp_commits *older = &given->ancestors;
        kp_commit *child = older->count ? &older->items[older->count - 1] : &given->commit;
        if (child->parents.count == 0)
            *KP_PUSH(arena, &child->parents) = sha;
        KP_PUSH(arena, older)->sha = sha;
    }
}

kp_status handle_commit(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"parents", "ancestors", "message", "author", "time",
                                        "tags",    "config",    "pull",    NULL};
    kp_arena *arena = x->call.arena;
    if (!kp_is_sha(x->name))
        return kp_fail(err, KP_INVALID, "\"%s\" is no full commit id", x->name);
    commit_description given = {.project_id = x->grant.project.id, .commit.sha = x->name};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    kp_commit_read(&given.commit, arena, &fields);
    /* A pull request's own file must never become the policy of anything. */
    if (!kp_field_int(&fields, "pull", 0))
        given.config = kp_field_string(&fields, "config", NULL);
    KP_JSON_EACH (tag, kp_field_array(&fields, "tags")) {
        if (!kp_json_as_string(tag))
            kp_fields_fail(&fields, "a tag must be a string");
        *KP_PUSH(arena, &given.tags) = kp_json_as_string(tag);
    }
    const kp_json *older = kp_field_array(&fields, "ancestors");
    bool is_chain = kp_json_as_string(kp_json_first(older));
    if (is_chain)
        read_chain(&given, arena, &fields, older);
    KP_TRY(fields.status);
    if (!is_chain)
        KP_TRY(kp_commits_read(&given.ancestors, arena, older, err));
    KP_TRY(upload_describe_commit(&x->call, &given, err));

    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_commit_write(&writer, &given.commit);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}
