/* /healthz, and /metrics in Prometheus's text format. No label holds a user's text. */
#include "core/base/file.h"
#include "server/http/handlers/handlers.h"
#include "server/http/transport/site.h"
#include "server/service/health.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    kp_buf text;
    const char *name; /* Of the family that is being written. */
} exposition;

static void family(exposition *page, const char *name, const char *type, const char *help)
{
    page->name = name;
    kp_buf_printf(&page->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void sample(exposition *page, const char *label, const char *text, double value)
{
    kp_buf_printf(&page->text, "%s{%s=\"%s\"} %.15g\n", page->name, label, text, value);
}

static void single(exposition *page, const char *name, const char *type, double value,
                   const char *help)
{
    family(page, name, type, help);
    kp_buf_printf(&page->text, "%s %.15g\n", name, value);
}

static void write_process(exposition *page, const http_site *site)
{
    family(page, "kernelpace_build_info", "gauge", "Always 1.");
    sample(page, "version", KERNELPACE_VERSION, 1);
    single(page, "process_start_time_seconds", "gauge", (double)site->started_ms / 1e3,
           "When the server started, since 1970.");
    struct timespec used;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0)
        single(page, "process_cpu_seconds_total", "counter",
               (double)used.tv_sec + (double)used.tv_nsec / 1e9, "Processor time used.");
    kp_str pages;
    kp_error unread;
    if (kp_file_read(&pages, page->text.arena, "/proc/self/statm", 1024, &unread) == KP_OK)
        single(page, "process_resident_memory_bytes", "gauge",
               strtod(pages.data + strcspn(pages.data, " "), NULL) * (double)getpagesize(),
               "Memory in use.");
}

static void write_requests(exposition *page, const request_counts *all)
{
    family(page, "kernelpace_http_requests_total", "counter", "Requests answered.");
    for (size_t i = 0; i < all->outcome_count; i++) {
        const http_route *route = all->outcomes[i].route;
        kp_buf_printf(&page->text, "%s{method=\"%s\",route=\"%s\",code=\"%u\"} %" PRIu64 "\n",
                      page->name, route ? route->method : "other", route ? route->pattern : "other",
                      all->outcomes[i].code, all->outcomes[i].count);
    }
    family(page, "kernelpace_http_request_duration_seconds", "histogram",
           "From a request's last byte until its reply was ready, with the wait for its turn.");
    for (size_t kind = 0; kind <= LANE_NONE; kind++) {
        const char *name = page->name, *lane = kind < LANE_NONE ? lane_rules[kind].name : "other";
        for (size_t i = 0; i < DURATION_BUCKETS; i++)
            kp_buf_printf(&page->text, "%s_bucket{lane=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, lane,
                          duration_bounds_s[i], all->durations[kind].within[i]);
        uint64_t count = all->durations[kind].count;
        kp_buf_printf(&page->text, "%s_bucket{lane=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, lane,
                      count);
        kp_buf_printf(&page->text, "%s_sum{lane=\"%s\"} %.15g\n", name, lane,
                      all->durations[kind].sum_s);
        kp_buf_printf(&page->text, "%s_count{lane=\"%s\"} %" PRIu64 "\n", name, lane, count);
    }
}

static void write_load(exposition *page, http_site *site)
{
    family(page, "kernelpace_http_requests_active", "gauge", "Requests that have their turn.");
    for (lane_kind kind = 0; kind < LANE_COUNT; kind++)
        sample(page, "lane", lane_rules[kind].name,
               (double)lane_load_now(&site->turns, kind).inside);
    family(page, "kernelpace_http_requests_waiting", "gauge", "Requests that wait for their turn.");
    for (lane_kind kind = 0; kind < LANE_COUNT; kind++)
        sample(page, "lane", lane_rules[kind].name,
               (double)lane_load_now(&site->turns, kind).waiting);

    peer_counts connections = peers_count(&site->connections);
    single(page, "kernelpace_http_connections", "gauge", (double)connections.open,
           "Open connections.");
    family(page, "kernelpace_http_connections_cut_total", "counter",
           "Connections that the server ended in the course of a request.");
    sample(page, "reason", "slow", (double)connections.too_slow);
    sample(page, "reason", "crowded", (double)connections.displaced);
    family(page, "kernelpace_http_transfer_bytes", "gauge", "Large bodies and replies in flight.");
    sample(page, "place", "memory",
           (double)(site->for_strangers.memory_bytes + site->for_the_known.memory_bytes));
    sample(page, "place", "disk",
           (double)(site->for_strangers.disk_bytes + site->for_the_known.disk_bytes));
}

static void write_census(exposition *page, const census *now)
{
    family(page, "kernelpace_jobs", "gauge", "Jobs that have not ended.");
    for (job_state state = JOB_HELD; state < JOB_DONE; state++)
        sample(page, "state", job_state_names[state], (double)now->jobs[state]);
    family(page, "kernelpace_jobs_ended_total", "counter", "Jobs that have ended.");
    for (job_state state = JOB_DONE; state <= JOB_CANCELLED; state++)
        sample(page, "state", job_state_names[state], (double)now->jobs[state]);
    single(page, "kernelpace_queue_wait_seconds", "gauge", (double)now->longest_wait_ms / 1e3,
           "The age of the oldest queued job that is no backfill's; 0 without one.");
    family(page, "kernelpace_runners", "gauge", "Runners seen in the last 30 days.");
    for (runner_state state = RUNNER_BUSY; state <= RUNNER_OFFLINE; state++)
        sample(page, "state", runner_state_names[state], (double)now->runners[state]);
    single(page, "kernelpace_forge_posts_pending", "gauge", (double)now->pending_posts,
           "Statuses, comments, commands and notifications that are yet to be dealt with.");
    single(page, "kernelpace_forge_failing_projects", "gauge", (double)now->failing_projects,
           "Projects whose last call to their forge or their notify_url failed.");
    single(page, "kernelpace_database_bytes", "gauge", (double)now->disk.database_bytes,
           "The database with its write-ahead log.");
    single(page, "kernelpace_disk_free_bytes", "gauge", (double)now->disk.free_bytes,
           "Room on the data folder's disk.");
}

kp_status handle_metrics(http_exchange *x, kp_error *err)
{
    exposition page = {.text.arena = x->call.arena};
    request_counts *answered = KP_NEW(x->call.arena, request_counts, 1);
    request_counter_copy(answered, &x->site->answered);
    write_process(&page, x->site);
    write_requests(&page, answered);
    write_load(&page, x->site);
    /* These sum over private projects too. Left out, they cannot pass for an empty queue. */
    if (access_may_read_private(&x->grant.token) && !x->grant.token.project_id) {
        census now;
        KP_TRY(health_census(&now, &x->call, err));
        write_census(&page, &now);
    }
    return http_reply(x, 200, "text/plain; version=0.0.4; charset=utf-8", kp_buf_str(&page.text));
}

kp_status handle_health(http_exchange *x, kp_error *err)
{
    if (health_check(&x->call, err) != KP_OK)
        return KP_UNAVAILABLE;
    return http_reply(x, 200, "text/plain; charset=utf-8", kp_str_of("ok\n"));
}
