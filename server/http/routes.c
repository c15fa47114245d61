#include "server/http/routes.h"

#include "core/formats/format.h"
#include "server/http/handlers/handlers.h"
#include "server/http/transport/credentials.h"

#include <string.h>

#define API "/api/v1"
#define PROJECT "/projects/{project}"
#define JOB "/jobs/{job}"

enum {
    NONE = 1024, /* Some clients send "{}" where nothing is wanted. */
    SMALL = 64 << 10,
    LOG_PIECE = 1 << 20,
    IDS = 1 << 20,
    COMMITS = 4 << 20,
    WEBHOOK = 25 << 20, /* GitHub's own limit. */
    RESULTS = 256 << 20,
};

static const http_route routes[] = {
    {"GET", API "/projects", ACCESS_ANYONE, handle_project_list, NONE},
    {"POST", API "/projects", ACCESS_SERVER_ADMIN, handle_project_create, SMALL},
    {"GET", API PROJECT, ACCESS_READ, handle_project_get, NONE},
    {"PATCH", API PROJECT, ACCESS_ADMIN, handle_project_change, SMALL},
    {"DELETE", API PROJECT, ACCESS_SERVER_ADMIN, handle_project_delete, NONE},
    {"GET", API PROJECT "/export", ACCESS_ADMIN, handle_export, NONE},
    {"POST", API PROJECT "/import", ACCESS_ADMIN, handle_import, RESULTS},
    {"POST", API PROJECT "/webhook", ACCESS_ANYONE, handle_webhook, WEBHOOK},
    {"GET", API PROJECT "/deliveries", ACCESS_ADMIN, handle_delivery_list, NONE},
    {"GET", API PROJECT "/benchmarks", ACCESS_READ, handle_benchmark_list, NONE},
    {"POST", API PROJECT "/benchmarks/archive", ACCESS_ADMIN, handle_archive, SMALL},
    {"POST", API PROJECT "/benchmarks/rename", ACCESS_ADMIN, handle_benchmark_rename, SMALL},
    {"GET", API PROJECT "/history", ACCESS_READ, handle_history, NONE},
    {"GET", API PROJECT "/history/sources", ACCESS_READ, handle_history_sources, NONE},
    {"GET", API PROJECT "/trends", ACCESS_READ, handle_trends, NONE},
    {"GET", API PROJECT "/change-points", ACCESS_READ, handle_change_points, NONE},
    {"POST", API PROJECT "/runs", ACCESS_UPLOAD, handle_upload, KP_RESULT_FILE_LIMIT_BYTES},
    {"DELETE", API PROJECT "/runs", ACCESS_ADMIN, handle_runs_delete, NONE},
    {"POST", API PROJECT "/ci-jobs", ACCESS_UPLOAD, handle_ci_job_start, SMALL},
    {"PUT", API PROJECT "/commits/{name}", ACCESS_DESCRIBE, handle_commit, COMMITS},
    {"POST", API PROJECT "/acknowledgements", ACCESS_WRITE, handle_acknowledge, SMALL},
    {"POST", API PROJECT "/acknowledgements/withdraw", ACCESS_WRITE, handle_withdraw_many, IDS},
    {"DELETE", API PROJECT "/acknowledgements/{number}", ACCESS_WRITE, handle_withdraw, NONE},
    {"GET", API PROJECT "/compare", ACCESS_READ, handle_compare, NONE},
    {"GET", API PROJECT "/pulls/{number}", ACCESS_READ, handle_pull_report, NONE},
    {"GET", API PROJECT "/jobs", ACCESS_READ, handle_job_list, NONE},
    {"POST", API PROJECT "/jobs", ACCESS_WRITE, handle_job_create, SMALL},
    {"POST", API PROJECT "/backfill", ACCESS_WRITE, handle_backfill_start, SMALL},
    {"DELETE", API PROJECT "/backfill", ACCESS_WRITE, handle_backfill_cancel, NONE},
    {"GET", API PROJECT "/queue", ACCESS_READ, handle_queue, NONE},
    {"GET", API PROJECT "/pulls", ACCESS_READ, handle_pull_list, NONE},
    {"GET", API PROJECT "/verdicts", ACCESS_READ, handle_verdict_list, NONE},
    {"GET", API PROJECT "/refs", ACCESS_READ, handle_ref_list, NONE},
    {"GET", API PROJECT "/evidence", ACCESS_READ, handle_evidence, NONE},

    /* Each of these can also follow PROJECT. */
    {"GET", API JOB, ACCESS_READ, handle_job_get, NONE},
    {"GET", API JOB "/report", ACCESS_READ, handle_job_report, NONE},
    {"GET", API JOB "/results", ACCESS_READ, handle_job_results, NONE},
    {"GET", API JOB "/log", ACCESS_READ, handle_job_log, NONE},
    {"POST", API JOB "/approve", ACCESS_WRITE, handle_job_approve, NONE},
    {"POST", API JOB "/cancel", ACCESS_WRITE, handle_job_cancel, NONE},
    {"POST", API JOB "/retry", ACCESS_WRITE, handle_job_retry, SMALL},
    {"POST", API JOB "/heartbeat", ACCESS_RUN, handle_heartbeat, SMALL},
    {"POST", API JOB "/log", ACCESS_RUN, handle_log_append, LOG_PIECE},
    {"POST", API JOB "/finish", ACCESS_RUN, handle_finish, RESULTS},
    {"POST", API JOB "/fail", ACCESS_RUN, handle_fail, SMALL},
    {"POST", API JOB "/release", ACCESS_RUN, handle_release, SMALL},

    {"POST", API "/jobs/claim", ACCESS_RUN, handle_claim, SMALL},
    {"GET", API "/jobs", ACCESS_ANYONE, handle_job_list, NONE},
    {"GET", API "/queue", ACCESS_ANYONE, handle_queue, NONE},
    {"GET", API "/runners", ACCESS_READ, handle_runner_list, NONE},

    {"GET", API "/session", ACCESS_ANYONE, handle_session_get, NONE},
    {"POST", API "/session", ACCESS_READ, handle_session_start, NONE},
    {"DELETE", API "/session", ACCESS_ANYONE, handle_session_end, NONE},
    {"POST", API "/oauth-apps", ACCESS_SERVER_ADMIN, handle_oauth_app_create, SMALL},
    {"DELETE", API "/oauth-apps/{number}", ACCESS_SERVER_ADMIN, handle_oauth_app_delete, NONE},
    {"GET", API "/sign-in/{number}", ACCESS_ANYONE, handle_sign_in, NONE},
    {"GET", API "/sign-in/callback", ACCESS_ANYONE, handle_sign_in_callback, NONE},
    {"GET", API "/tokens", ACCESS_SERVER_ADMIN, handle_token_list, NONE},
    {"POST", API "/tokens", ACCESS_SERVER_ADMIN, handle_token_create, SMALL},
    {"DELETE", API "/tokens/{number}", ACCESS_SERVER_ADMIN, handle_token_revoke, NONE},
    {"GET", API "/backup", ACCESS_SERVER_ADMIN, handle_backup, NONE},

    {"POST", API "/compact", ACCESS_SERVER_ADMIN, handle_compact, NONE},
    {"GET", API "/openapi.json", ACCESS_ANYONE, handle_openapi, NONE},
    {"GET", "/healthz", ACCESS_ANYONE, handle_health, NONE},
    {"GET", "/metrics", ACCESS_ANYONE, handle_metrics, NONE},
    {"GET", "/projects/{name}/badge.svg", ACCESS_ANYONE, handle_badge, NONE},
    {"GET", "/assets/{name}", ACCESS_ANYONE, handle_asset, NONE},
};

/* The dashboard is one page that holds no data. It has the address of any API route that can be
 * read, without the prefix, and a few of its own. */
static const http_route page_route = {"GET", "/", ACCESS_ANYONE, handle_page, NONE};
static const http_route unknown_page_route = {"GET", "/", ACCESS_ANYONE, handle_unknown_page, NONE};

typedef struct {
    const char *project, *name;
    int64_t job_id, number;
} captures;

static bool capture(captures *found, kp_arena *arena, const char *placeholder, kp_str segment)
{
    const char *text = kp_str_copy(arena, segment);
    if (kp_after(placeholder, "{project}") || kp_after(placeholder, "{name}")) {
        *(kp_after(placeholder, "{name}") ? &found->name : &found->project) = text;
        return segment.size > 0;
    }
    int64_t *number = kp_after(placeholder, "{job}") ? &found->job_id : &found->number;
    return kp_parse_int(number, text) && *number > 0;
}

static bool matches(captures *found, kp_arena *arena, const char *pattern, const char *path)
{
    *found = (captures){0};
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        kp_str segment = {path, strcspn(path, "/")};
        if (!capture(found, arena, pattern, segment))
            return false;
        pattern += strcspn(pattern, "/");
        path += segment.size;
    }
    return !*path;
}

static bool serves(captures *found, kp_arena *arena, const http_route *route, const char *path)
{
    const char *of_job = kp_after(route->pattern, API JOB);
    return matches(found, arena, route->pattern, path) ||
           (of_job && matches(found, arena, kp_sprintf(arena, API PROJECT JOB "%s", of_job), path));
}

/* `allowed` gathers the methods that the path does have. */
static const http_route *find(captures *found, kp_buf *allowed, const char *method,
                              const char *path)
{
    for (size_t i = 0; i < KP_COUNT(routes); i++) {
        if (!serves(found, allowed->arena, &routes[i], path))
            continue;
        if (strcmp(routes[i].method, method) == 0)
            return &routes[i];
        kp_buf_printf(allowed, "%s%s", allowed->size ? ", " : "", routes[i].method);
    }
    return NULL;
}

static bool is_page(kp_arena *arena, const char *path)
{
    captures ignored;
    kp_buf allowed = {.arena = arena};
    if (kp_ends_with(path, "/"))
        path = kp_str_copy(arena, (kp_str){path, strlen(path) - 1});
    return !*path || kp_equal(path, "/server") ||
           matches(&ignored, arena, PROJECT "/settings", path) ||
           matches(&ignored, arena, PROJECT "/plot", path) ||
           find(&ignored, &allowed, "GET", kp_sprintf(arena, API "%s", path));
}

static bool spans_projects(const http_route *route)
{
    return route->handler == handle_project_list || route->handler == handle_job_list ||
           route->handler == handle_queue;
}

/* A program that has the address wrong is better served by the API's own error. */
static bool is_from_browser(const http_exchange *x)
{
    const char *accepted = kp_properties_get(&x->headers, "accept");
    return accepted && strstr(accepted, "text/html") && !kp_after(x->path, "/api/");
}

kp_status http_admit(const http_route **out, http_exchange *x, kp_error *err)
{
    kp_arena *arena = x->call.arena;
    const char *method = kp_equal(x->method, "HEAD") ? "GET" : x->method;
    captures found;
    kp_buf allowed = {.arena = arena};
    *out = find(&found, &allowed, method, x->path);
    if (*out) {
        x->number = found.number;
        x->name = found.name;
        x->project_name = found.project;
        access_request request = {(*out)->access, http_bearer_token(x), .project = found.project,
                                  .job_id = found.job_id, .spans_projects = spans_projects(*out)};
        if (!request.secret)
            KP_TRY(http_session_cookie(&request.session, x, err));
        return access_check(&x->grant, &x->call, request, err);
    }
    if (allowed.size) {
        kp_properties_set(&x->reply.headers, arena, "Allow", allowed.data);
        return kp_fail(err, KP_INVALID, "%s takes %s, not %s", x->path, allowed.data, x->method);
    }
    bool is_known = is_page(arena, x->path);
    if (!kp_equal(method, "GET") || !(is_known || is_from_browser(x)))
        return kp_fail(err, KP_NOT_FOUND, "there is nothing at %s%s", x->path,
                       kp_after(x->path, API) ? "" : "; the API is under " API);
    *out = is_known ? &page_route : &unknown_page_route;
    return KP_OK;
}

lane_kind lane_of(const http_route *route, size_t body_bytes)
{
    if (body_bytes > LANE_LARGE_BYTES)
        return LANE_LARGE;
    if (route->handler == handle_webhook)
        return LANE_WEBHOOK;
    if (route->handler == handle_claim)
        return LANE_CLAIM;
    if (route->access == ACCESS_UPLOAD || route->access == ACCESS_DESCRIBE ||
        route->handler == handle_finish || route->handler == handle_import)
        return LANE_UPLOAD;
    if (route->handler == handle_sign_in_callback) /* It waits for a forge, and readers must not. */
        return LANE_NONE;
    bool reads = kp_equal(route->method, "GET") && kp_after(route->pattern, "/api/");
    return reads || route->handler == handle_badge ? LANE_READ : LANE_NONE;
}
