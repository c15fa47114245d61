#include "server/service/history/history.h"
#include "core/compare/environment.h"
#include "server/http/handlers/handlers.h"
#include "server/service/history/changes.h"

#include <math.h>

history_window http_query_window(const http_exchange *x)
{
    return (history_window){.branch = http_query(x, "branch"),
                            .testbed = http_query(x, "testbed"),
                            .range = {http_query(x, "since"), http_query(x, "until")}};
}

kp_writer http_start_window_reply(const http_exchange *x, const history_window *window)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "branch", window->branch);
    kp_write_string(&writer, "testbed", window->testbed);
    kp_write_strings(&writer, "testbeds", &window->testbeds);
    if (window->commits_left_out)
        kp_write_int(&writer, "commits_left_out", (int64_t)window->commits_left_out);
    return writer;
}

static kp_status read_search(history_search *out, const http_exchange *x, kp_error *err)
{
    *out = (history_search){x->grant.project.id, http_query_id(x), http_query(x, "testbed"),
                            http_query(x, "branch")};
    return out->id.name ? KP_OK : kp_fail(err, KP_INVALID, "give benchmark=, with its whole name");
}

static void write_point(kp_writer *writer, const history_point *point)
{
    kp_write_object(writer, NULL);
    kp_write_string(writer, "commit", point->sha);
    kp_write_string(writer, "subject", point->subject);
    kp_write_time(writer, "time", point->time_ms);
    kp_write_number(writer, "value", point->value);
    kp_write_number(writer, "low", point->low);
    kp_write_number(writer, "high", point->high);
    kp_write_string(writer, "unit", point->unit);
    kp_write_string(writer, "better", point->higher_is_better ? "higher" : "lower");
    kp_write_object_end(writer);
}

void http_write_differences(kp_writer *writer, const char *key, const kp_differences *fields)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < fields->count; i++) {
        kp_write_object(writer, NULL);
        kp_write_string(writer, "key", fields->items[i].key);
        kp_write_string(writer, "base", fields->items[i].base);
        kp_write_string(writer, "head", fields->items[i].head);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

static void write_bisection(kp_writer *writer, const job *bisection)
{
    const kp_json *outcome = NULL;
    kp_error unreadable;
    if (bisection->outcome && kp_json_parse(&outcome, writer->text.arena,
                                            kp_str_of(bisection->outcome), &unreadable) != KP_OK)
        outcome = NULL;
    kp_write_object(writer, "bisection");
    kp_write_int(writer, "job", bisection->id);
    kp_write_string(writer, "state", job_state_names[bisection->state]);
    kp_write_string(writer, "commit", kp_json_as_string(kp_json_at(outcome, "commit")));
    kp_write_object_end(writer);
}

/* Its fields, as members of an open object. */
static void write_change(kp_writer *writer, const level_change *change)
{
    kp_write_string(writer, "commit", change->commit);
    kp_write_number(writer, "change", change->change);
    kp_write_number(writer, "before", change->before);
    kp_write_number(writer, "after", change->after);
    kp_write_string(writer, "unit", change->unit);
    kp_write_string(writer, "good", change->good);
    kp_write_string(writer, "bad", change->bad);
    http_write_differences(writer, "environment", &change->environment);
    if (change->bisection)
        write_bisection(writer, change->bisection);
}

static void write_environment_change(kp_writer *writer, kp_arena *arena, const history_point *base,
                                     const history_point *head)
{
    kp_differences fields =
        kp_environment_differences(arena, &base->environment, &head->environment);
    if (fields.count == 0)
        return;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "commit", head->sha);
    http_write_differences(writer, "fields", &fields);
    kp_write_object_end(writer);
}

/* A page has the newest points, and `next` leads to older ones. */
kp_status handle_history(http_exchange *x, kp_error *err)
{
    history_search search;
    store_page page;
    history_page found;
    level_changes changes;
    KP_TRY(read_search(&search, x, err));
    KP_TRY(http_page(&page, x, err));
    if (!http_query(x, "limit"))
        page.limit = HTTP_LARGEST_PAGE + 1;
    KP_TRY(history_of_benchmark(&found, &x->call, search, http_query_window(x).range, page, err));
    KP_TRY(changes_in_history(&changes, &x->call, search, &found, err));

    const history_points points = found.all;
    bool more = found.end < points.count;
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "points");
    for (size_t i = found.end; i-- > found.first;)
        write_point(&writer, &points.items[i]);
    kp_write_array_end(&writer);
    /* The point beyond the page shows a change that falls between two pages. */
    kp_write_array(&writer, "environment_changes");
    for (size_t i = found.end + more; i-- > found.first + 1;)
        write_environment_change(&writer, x->call.arena, &points.items[i], &points.items[i - 1]);
    kp_write_array_end(&writer);
    kp_write_array(&writer, "change_points");
    for (size_t i = 0; i < changes.count; i++) {
        kp_write_object(&writer, NULL);
        write_change(&writer, &changes.items[i]);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_number(&writer, "next", more ? (double)points.items[found.end - 1].run_id : NAN);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_history_sources(http_exchange *x, kp_error *err)
{
    history_search search;
    history_sources sources;
    KP_TRY(read_search(&search, x, err));
    KP_TRY(history_choices(&sources, &x->call, &search, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "branch", search.branch);
    kp_write_array(&writer, "sources");
    for (size_t i = 0; i < sources.count; i++) {
        kp_write_object(&writer, NULL);
        kp_write_string(&writer, "suite", sources.items[i].suite);
        kp_write_string(&writer, "instrument", sources.items[i].instrument);
        kp_write_string(&writer, "testbed", sources.items[i].testbed);
        kp_write_string(&writer, "branch", sources.items[i].branch);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

/* They have no ids, so the cursor counts those already seen. */
static kp_status render_change_points(http_exchange *x, kp_error *err)
{
    static const char *const orders[] = {"time", "size", NULL};
    int by_size = 0;
    if (http_query(x, "sort"))
        KP_TRY(kp_word_choose(&by_size, "sort", http_query(x, "sort"), orders, err));
    history_window window = http_query_window(x);
    store_page page;
    level_changes changes;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(changes_in_project(&changes, &window, &x->call, x->grant.project.id, by_size, err));

    kp_writer writer = http_start_window_reply(x, &window);
    kp_write_int(&writer, "commits", (int64_t)window.commits.count);
    kp_write_array(&writer, "change_points");
    size_t at = (size_t)page.cursor;
    for (int64_t shown = 1; at < changes.count && shown < page.limit; at++, shown++) {
        const level_change *change = &changes.items[at];
        kp_write_object(&writer, NULL);
        kp_id_write(&writer, "name", change->benchmark->id);
        kp_write_string(&writer, "subject", change->subject);
        kp_write_time(&writer, "time", change->time_ms);
        write_change(&writer, change);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_number(&writer, "next", at < changes.count ? (double)at : NAN);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_change_points(http_exchange *x, kp_error *err)
{
    return http_reply_remembered(x, render_change_points, err);
}
