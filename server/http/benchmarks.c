#include "server/http/handlers.h"
#include "server/service/projects.h"

#include <math.h>

static int64_t write_benchmark(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const benchmark *record = item;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", record->identity.name);
    kp_write_string(writer, "suite", record->identity.suite);
    kp_write_string(writer, "instrument", record->identity.instrument);
    kp_write_string(writer, "group", record->identity.group);
    kp_write_bool(writer, "archived", record->identity.archived);
    kp_properties_write(writer, "params", &record->identity.params);
    kp_write_object_end(writer);
    return record->id;
}

kp_status handle_benchmark_list(http_exchange *x, kp_error *err)
{
    store_page page;
    benchmark_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(project_benchmarks(&found, &x->call, &x->grant.project, page, err));
    return http_reply_list(x, page, HTTP_LIST("benchmarks", found, write_benchmark));
}

kp_status handle_archive(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"benchmark", "archived", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    const char *pattern = kp_field_required(&fields, "benchmark");
    bool archived = kp_field_bool(&fields, "archived", true);
    KP_TRY(fields.status);

    size_t count;
    KP_TRY(project_archive(&count, &x->call, &x->grant.project, pattern, archived, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_int(&writer, "benchmarks", (int64_t)count);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

/* A page has the newest points, and `next` leads to older ones. */
kp_status handle_history(http_exchange *x, kp_error *err)
{
    history_search search = {x->grant.project.id,      http_query(x, "benchmark"),
                             http_query(x, "suite"),   http_query(x, "instrument"),
                             http_query(x, "testbed"), http_query(x, "branch")};
    if (!search.name)
        return kp_fail(err, KP_INVALID, "give benchmark=, with its whole name");
    store_page page;
    history_points points;
    KP_TRY(http_page(&page, x, err));
    if (!http_query(x, "limit"))
        page.limit = HTTP_LARGEST_PAGE + 1;
    KP_TRY(project_history(&points, &x->call, search, page, err));

    bool more = points.count == (size_t)page.limit;
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "points");
    for (size_t i = points.count - more; i-- > 0;) {
        kp_write_object(&writer, NULL);
        kp_write_string(&writer, "commit", points.items[i].sha);
        kp_write_time(&writer, "time", points.items[i].time_ms);
        kp_write_number(&writer, "value", points.items[i].value);
        kp_write_string(&writer, "unit", points.items[i].unit);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_number(&writer, "next", more ? (double)points.items[points.count - 2].run_id : NAN);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}
