#include "server/service/queue/fleet.h"
#include "server/http/handlers/handlers.h"

/* These lists change from moment to moment, so they have no cursor, and only say if they are cut.
 */
static kp_status reply_first(http_exchange *x, store_page page, http_list list,
                             const kp_strings *testbeds)
{
    bool more = list.count == (size_t)page.limit;
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_bool(&writer, "more", more);
    if (testbeds)
        kp_write_strings(&writer, "testbeds", testbeds);
    kp_write_array(&writer, list.name);
    for (size_t i = 0; i < list.count - more; i++)
        list.write_item(&writer, x, (const char *)list.items + i * list.item_size);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_queue(http_exchange *x, kp_error *err)
{
    store_page page;
    job_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(fleet_queue(&found, &x->call, access_scope(&x->grant, x->call.arena), page.limit, err));
    kp_strings testbeds;
    int64_t project_id = x->grant.project.id;
    if (project_id)
        KP_TRY(fleet_testbeds(&testbeds, &x->call, project_id, err));
    return reply_first(x, page, HTTP_LIST("jobs", found, http_write_listed_job),
                       project_id ? &testbeds : NULL);
}

static int64_t write_runner(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const runner_record *record = item;
    kp_write_object(writer, NULL);
    kp_runner_write(writer, &record->said);
    kp_write_string(writer, "state", runner_state_names[record->state]);
    kp_write_string(writer, "project", record->project);
    kp_write_time(writer, "seen", record->seen_ms);
    if (record->present.id)
        http_write_job(writer, "job", &record->present);
    kp_write_object_end(writer);
    return 0;
}

kp_status handle_runner_list(http_exchange *x, kp_error *err)
{
    store_page page;
    runner_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(fleet_runners(&found, &x->call, &x->grant.token, page.limit, err));
    return reply_first(x, page, HTTP_LIST("runners", found, write_runner), NULL);
}
