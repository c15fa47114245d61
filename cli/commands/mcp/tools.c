#include "cli/commands/mcp/tools.h"

#include <string.h>

#define CHANGE "A change is base time / head time - 1, so a negative one is worse."

enum { MOST_ARGUMENTS = 9, MOST_ROUTES = 3 };

static const struct {
    const char *name, *type, *description;
} arguments[] = {
    {"project", "string", "The project's name."},
    {"pull", "integer", "A pull request's number."},
    {"job", "integer", "A job's id."},
    {"head", "string", "A commit, branch or tag."},
    {"base", "string", "What the head is compared with; by default its own base."},
    {"benchmark", "string", "A benchmark's whole name."},
    {"suite", "string", "Needed only where several have the name."},
    {"instrument", "string", "Such as gpu_time, wall_time or peak_memory."},
    {"testbed", "string", "The kind of machine."},
    {"branch", "string", "By default the project's default branch."},
    {"search", "string", "Words that are all in the name."},
    {"since", "string",
     "A tag, a commit, a date such as 2026-01-31, a duration such as 90d, or all."},
    {"sort", "string", "time (the default) or size."},
    {"filter", "string", "A pattern with * of the benchmarks to measure."},
    {"merge_base", "boolean", "Measure from where the head left the base, as for a pull request."},
    {"limit", "integer", "The most items to give."},
};

typedef struct {
    const char *name, *description;
    const char *method;
    /* The first whose {arguments} are all given is taken. */
    const char *routes[MOST_ROUTES + 1];
    const char *arguments[MOST_ARGUMENTS + 1]; /* The first `required` of them must be given. */
    size_t required;
    const char *limit; /* If none is given; may be NULL. */
} tool;

#define REPORT_ROUTES                                                                \
    {                                                                                \
        "/projects/{project}/jobs/{job}/report", "/projects/{project}/pulls/{pull}", \
            "/projects/{project}/compare?head={head}"                                \
    }

static const tool tools[] = {
    {"list_projects", "Lists the projects that the token may read.", "GET",
     .routes = {"/projects"}},
    {"list_pull_requests",
     "Lists the open pull requests, each with its verdict.",
     "GET",
     {"/projects/{project}/pulls"},
     {"project", "limit"},
     .required = 1},
    {"get_report",
     "Gives the verdict on a pull request, a job or a head, with the worst benchmarks first and "
     "the cause of each regression. While it is being measured, it gives the job. " CHANGE,
     "GET",
     REPORT_ROUTES,
     {"project", "pull", "job", "head", "base", "limit"},
     1,
     "20"},
    {"explain_benchmark",
     "Gives all that is known of one benchmark in a report: its cause, the kernels that it "
     "launched, their machine code's diff, and the functions that grew. " CHANGE,
     "GET",
     REPORT_ROUTES,
     {"project", "benchmark", "pull", "job", "head", "base", "suite", "instrument", "testbed"},
     .required = 2},
    {"list_benchmarks",
     "Lists benchmarks with their recent values.",
     "GET",
     {"/projects/{project}/benchmarks"},
     {"project", "search", "branch", "testbed", "limit"},
     1,
     "50"},
    {"get_history",
     "Gives a benchmark's value at each commit, oldest first, with its change points. " CHANGE,
     "GET",
     {"/projects/{project}/history"},
     {"project", "benchmark", "suite", "instrument", "branch", "testbed", "since", "limit"},
     2,
     "100"},
    {"list_change_points",
     "Lists where benchmarks moved to a new level on a branch. " CHANGE,
     "GET",
     {"/projects/{project}/change-points"},
     {"project", "branch", "testbed", "since", "sort", "limit"},
     1,
     "20"},
    {"queue_comparison",
     "Has a runner build two pushed commits and time them in turn, which takes a GPU for minutes. "
     "It gives the job; ask get_report for that until it is done.",
     "POST",
     {"/projects/{project}/jobs"},
     {"project", "head", "base", "merge_base", "filter", "testbed"},
     .required = 2},
    {"get_job",
     "Gives a job's state and progress, or why it failed.",
     "GET",
     {"/projects/{project}/jobs/{job}"},
     {"project", "job"},
     .required = 2},
};

static const tool *find_tool(const char *name)
{
    for (size_t i = 0; i < KP_COUNT(tools); i++)
        if (kp_equal(tools[i].name, name))
            return &tools[i];
    return NULL;
}

bool mcp_has_tool(const char *name)
{
    return find_tool(name) != NULL;
}

static void write_schema(kp_writer *out, const tool *offered, const mcp_server *server)
{
    kp_write_object(out, "inputSchema");
    kp_write_string(out, "type", "object");
    kp_write_bool(out, "additionalProperties", false);
    kp_write_object(out, "properties");
    for (size_t i = 0; i < KP_COUNT(arguments); i++) {
        if (kp_word_index(arguments[i].name, offered->arguments) < 0)
            continue;
        kp_write_object(out, arguments[i].name);
        kp_write_string(out, "type", arguments[i].type);
        kp_write_string(out, "description", arguments[i].description);
        kp_write_object_end(out);
    }
    kp_write_object_end(out);
    kp_write_array(out, "required");
    for (size_t i = server->project ? 1 : 0; i < offered->required; i++)
        kp_write_string(out, NULL, offered->arguments[i]);
    kp_write_array_end(out);
    kp_write_object_end(out);
}

void mcp_write_tools(kp_writer *out, const mcp_server *server)
{
    kp_write_array(out, "tools");
    for (size_t i = 0; i < KP_COUNT(tools); i++) {
        kp_write_object(out, NULL);
        kp_write_string(out, "name", tools[i].name);
        kp_write_string(out, "description", tools[i].description);
        write_schema(out, &tools[i], server);
        kp_write_object(out, "annotations");
        kp_write_bool(out, "readOnlyHint", kp_equal(tools[i].method, "GET"));
        kp_write_bool(out, "destructiveHint", false);
        kp_write_object_end(out);
        kp_write_object_end(out);
    }
    kp_write_array_end(out);
}

static kp_status read_arguments(kp_properties *out, kp_arena *arena, const tool *called,
                                const mcp_server *server, const kp_json *given, kp_error *err)
{
    if (called->required)
        kp_properties_set(out, arena, "project", server->project);
    kp_properties_set(out, arena, "limit", called->limit);
    KP_JSON_EACH (member, kp_json_is_object(given) ? given : NULL) {
        const char *name = kp_json_name(member), *text = kp_json_as_text(arena, member);
        if (kp_word_index(name, called->arguments) < 0)
            return kp_fail(err, KP_INVALID, "%s takes no \"%s\"", called->name, name);
        if (!text && kp_json_at(given, name))
            return kp_fail(err, KP_INVALID, "\"%s\" must be one value", name);
        if (text)
            kp_properties_set(out, arena, name, text);
    }
    for (size_t i = 0; i < called->required; i++)
        if (!kp_properties_get(out, called->arguments[i]))
            return kp_fail(err, KP_INVALID, "give \"%s\"", called->arguments[i]);
    return KP_OK;
}

/* False if an argument of the route is not given. */
static bool fill_route(kp_buf *path, const char *route, const kp_properties *given)
{
    for (; *route; route++) {
        if (*route != '{') {
            kp_buf_putc(path, *route);
            continue;
        }
        size_t size = strcspn(++route, "}");
        const char *value =
            kp_properties_get(given, kp_str_copy(path->arena, (kp_str){route, size}));
        if (!value)
            return false;
        kp_buf_puts(path, kp_url_escape(path->arena, value));
        route += size;
    }
    return true;
}

static kp_status make_request(kp_request *out, kp_arena *arena, const tool *called,
                              const kp_properties *given, const kp_json *typed, kp_error *err)
{
    const char *const *route = called->routes;
    kp_buf path = {.arena = arena};
    for (; *route && !fill_route(&path, *route, given); route++)
        path = (kp_buf){.arena = arena};
    if (!*route)
        return kp_fail(err, KP_INVALID, "give \"pull\", \"job\" or \"head\"");
    kp_writer body = kp_writer_new(arena);
    bool has_body = kp_equal(called->method, "POST");
    kp_write_object(&body, NULL);
    for (size_t i = 0; i < given->count; i++) {
        const kp_property *argument = &given->items[i];
        if (strstr(*route, kp_sprintf(arena, "{%s}", argument->key)))
            continue;
        if (has_body)
            kp_json_copy(&body, argument->key, kp_json_at(typed, argument->key));
        else
            kp_query_add(&path, argument->key, argument->value);
    }
    kp_write_object_end(&body);
    *out = (kp_request){called->method, kp_buf_text(&path),
                        .body = has_body ? kp_buf_str(&body.text) : (kp_str){0}};
    return KP_OK;
}

/* Without what only a chart could use, as an agent pays for every word. */
static void copy_briefly(kp_writer *out, const kp_json *reply)
{
    static const char *const bulk[] = {"samples", "pair_changes", "calls", NULL};
    kp_write_object(out, NULL);
    KP_JSON_EACH (member, reply) {
        if (!kp_equal(kp_json_name(member), "benchmarks")) {
            kp_json_copy(out, kp_json_name(member), member);
            continue;
        }
        kp_write_array(out, "benchmarks");
        KP_JSON_EACH (row, member) {
            kp_write_object(out, NULL);
            KP_JSON_EACH (field, row)
                if (kp_word_index(kp_json_name(field), bulk) < 0)
                    kp_json_copy(out, kp_json_name(field), field);
            kp_write_object_end(out);
        }
        kp_write_array_end(out);
    }
    kp_write_object_end(out);
}

kp_status mcp_call_tool(const char **out, kp_arena *arena, const mcp_server *server,
                        const char *name, const kp_json *arguments_given, kp_error *err)
{
    const tool *called = find_tool(name);
    kp_properties given = {0};
    kp_request request;
    const kp_json *reply;
    KP_TRY(read_arguments(&given, arena, called, server, arguments_given, err));
    KP_TRY(make_request(&request, arena, called, &given, arguments_given, err));
    KP_TRY(kp_client_json(&reply, arena, server->client, &request, err));
    kp_writer answer = kp_writer_new(arena);
    copy_briefly(&answer, reply);
    *out = kp_buf_text(&answer.text);
    return KP_OK;
}
