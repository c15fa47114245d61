#include "core/formats/measurement_json.h"
#include "server/http/handlers/handlers.h"
#include "server/service/housekeeping/deletion.h"
#include "server/service/housekeeping/renaming.h"
#include "server/service/housekeeping/transfer.h"

kp_status handle_project_delete(http_exchange *x, kp_error *err)
{
    KP_TRY(project_delete(&x->call, x->grant.project.id, err));
    return http_reply_empty(x);
}

kp_status handle_runs_delete(http_exchange *x, kp_error *err)
{
    /* A misspelt `testbed` would delete the others' runs too. */
    KP_TRY(http_query_only(x, (const char *const[]){"commit", "testbed", NULL}, err));
    const char *commit = http_query(x, "commit");
    if (!commit)
        return kp_fail(err, KP_INVALID, "give commit=, whose runs are to go");
    size_t count;
    KP_TRY(
        runs_delete(&count, &x->call, x->grant.project.id, commit, http_query(x, "testbed"), err));
    return http_reply_count(x, "deleted", count);
}

kp_status handle_benchmark_rename(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"benchmark", "suite", "new_name", "new_suite", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    kp_benchmark_id from = {.name = kp_field_required(&fields, "benchmark")};
    kp_benchmark_id to = {.name = kp_field_required(&fields, "new_name")};
    from.suite = kp_field_string(&fields, "suite", NULL);
    to.suite = kp_field_string(&fields, "new_suite", NULL);
    KP_TRY(fields.status);
    size_t count;
    KP_TRY(benchmark_rename(&count, &x->call, x->grant.project.id, from, to, err));
    return http_reply_count(x, "benchmarks", count);
}

kp_status handle_export(http_exchange *x, kp_error *err)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    KP_TRY(export_page(&writer, &x->call, x->grant.project.id, http_query(x, "cursor"), err));
    return http_reply_json(x, 200, &writer);
}

kp_status handle_import(http_exchange *x, kp_error *err)
{
    const kp_json *page;
    import_counts counts;
    kp_status status =
        kp_json_parse_up_to(&page, x->call.arena, x->body, KP_MOST_MEASUREMENT_VALUES, err);
    if (status != KP_OK)
        return kp_context(err, status, "that is no whole page of an export");
    KP_TRY(import_page(&counts, &x->call, x->grant.project.id, page, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_int(&writer, "added", (int64_t)counts.added);
    kp_write_int(&writer, "skipped", (int64_t)counts.skipped);
    kp_write_bool(&writer, "more", kp_json_at(page, "next"));
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_compact(http_exchange *x, kp_error *err)
{
    compaction done;
    KP_TRY(database_compact(&done, &x->call, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_int(&writer, "freed_bytes", done.freed_bytes);
    kp_write_int(&writer, "database_bytes", done.database_bytes);
    kp_write_bool(&writer, "more", done.more);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}
