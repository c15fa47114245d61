#include "server/http/handlers/handlers.h"
#include "server/service/access/projects.h"
#include "server/service/history/history.h"

#include <math.h>

static void write_benchmark(kp_writer *writer, const benchmark *record)
{
    kp_write_int(writer, "id", record->id);
    kp_id_write(writer, "name", record->identity.id);
    kp_write_string(writer, "group", record->identity.group);
    kp_write_bool(writer, "archived", record->identity.stored.archived);
    kp_properties_write(writer, "params", &record->identity.params);
    kp_write_string(writer, "unit", record->unit);
    const kp_series *series = &record->series;
    kp_write_string(writer, "better",
                    !record->unit              ? NULL
                    : series->higher_is_better ? "higher"
                                               : "lower");
    kp_write_array(writer, "recent");
    for (size_t i = series->count > KP_NOISE_WINDOW ? series->count - KP_NOISE_WINDOW : 0;
         i < series->count; i++)
        kp_write_number(writer, NULL, series->values[i]);
    kp_write_array_end(writer);
}

static kp_status read_search(benchmark_search *out, const http_exchange *x, kp_error *err)
{
    static const char *const truths[] = {"false", "true", NULL};
    const char *given = http_query(x, "archived");
    int archived = -1;
    if (given)
        KP_TRY(kp_word_choose(&archived, "archived", given, truths, err));
    *out = (benchmark_search){.project_id = x->grant.project.id,
                              .words = http_query(x, "search"),
                              .id = http_query_id(x),
                              .group = http_query(x, "group"),
                              .without_archived = archived == 0,
                              .only_archived = archived == 1};
    return KP_OK;
}

kp_status handle_benchmark_list(http_exchange *x, kp_error *err)
{
    benchmark_search search;
    store_page page;
    history_window window = http_query_window(x);
    window.range = (history_range){0};
    int64_t total = 0;
    KP_TRY(read_search(&search, x, err));
    KP_TRY(http_page(&page, x, err));
    KP_TRY(history_recent(&window, &total, &x->call, search, page, err));

    const benchmark_list *found = &window.benchmarks;
    bool more = found->count == (size_t)page.limit;
    kp_writer writer = http_start_window_reply(x, &window);
    kp_write_int(&writer, "total", total);
    kp_write_array(&writer, "benchmarks");
    for (size_t i = 0; i < found->count - more; i++) {
        kp_write_object(&writer, NULL);
        write_benchmark(&writer, &found->items[i]);
        kp_write_string(&writer, "latest", latest_outcome_names[found->items[i].latest]);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_number(&writer, "next", more ? (double)found->items[found->count - 2].id : NAN);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_archive(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"benchmark", "id", "archived", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    int64_t id = kp_field_int(&fields, "id", 0);
    const char *pattern = id ? NULL : kp_field_required(&fields, "benchmark");
    bool archived = kp_field_bool(&fields, "archived", true);
    KP_TRY(fields.status);

    size_t count;
    KP_TRY(project_archive(&count, &x->call, &x->grant.project, pattern, id, archived, err));
    return http_reply_count(x, "benchmarks", count);
}

static void write_rankings(kp_writer *writer, const history_trends *trends, size_t most)
{
    kp_write_array(writer, "movers");
    for (size_t i = 0; i < trends->movers.count && i < most; i++) {
        const kp_shift *shift = &trends->movers.items[i].shift;
        kp_write_object(writer, NULL);
        write_benchmark(writer, trends->movers.items[i].benchmark);
        kp_write_string(writer, "commit",
                        shift->at ? trends->window.commits.items[shift->at].sha : NULL);
        http_write_differences(writer, "environment", &trends->movers.items[i].environment);
        kp_write_number(writer, "before", shift->before);
        kp_write_number(writer, "after", shift->after);
        kp_write_number(writer, "change", shift->change);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
    kp_write_array(writer, "noisiest");
    for (size_t i = 0; i < trends->noisiest.count && i < most; i++) {
        kp_write_object(writer, NULL);
        write_benchmark(writer, trends->noisiest.items[i].benchmark);
        kp_write_number(writer, "noise", trends->noisiest.items[i].size);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

static kp_status render_trends(http_exchange *x, kp_error *err)
{
    history_trends trends = {.window = http_query_window(x)};
    store_page page;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(history_trends_of(&trends, &x->call, x->grant.project.id, err));
    kp_writer writer = http_start_window_reply(x, &trends.window);
    kp_write_array(&writer, "points");
    for (size_t i = 0; i < trends.window.commits.count; i++) {
        kp_write_object(&writer, NULL);
        kp_write_string(&writer, "commit", trends.window.commits.items[i].sha);
        kp_write_string(&writer, "subject", trends.window.moments.items[i].subject);
        kp_write_time(&writer, "time", trends.window.commits.items[i].time_ms);
        kp_write_number(&writer, "index", trends.index[i]);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    write_rankings(&writer, &trends, (size_t)page.limit - 1);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_trends(http_exchange *x, kp_error *err)
{
    return http_reply_remembered(x, render_trends, err);
}
