#include "server/forge/gitlab_status.h"

#include "server/forge/payload.h"

#include <inttypes.h>
#include <string.h>

enum { TEXT_LIMIT_CHARACTERS = 255, MOST_PIPELINES = 20 };

#define MERGE_REQUEST_REFS "refs/merge-requests/"

/* Where a status goes. GitLab makes a pipeline for the ref if the commit has none there. */
typedef struct {
    const char *commit; /* With merged results or a train, it is not the head. */
    const char *ref;    /* NULL: GitLab chooses. */
    int64_t id;         /* 0: the newest. */
} pipeline;

typedef KP_LIST(pipeline) pipeline_list;

/* Our latest status in a pipeline; the state is NULL if there is none. */
typedef struct {
    const char *state, *description;
    pipeline in;
} posted;

static kp_status get(kp_fields *out, forge_client *client, kp_arena *arena, const char *path,
                     forge_right right, kp_error *err)
{
    const kp_json *reply;
    KP_TRY(client_call(&reply, client, arena, (client_request){"GET", path, .right = right}, err));
    *out = kp_fields_of(reply, err);
    return KP_OK;
}

kp_status gitlab_learn_project(forge_client *client, kp_arena *arena, kp_error *err)
{
    if (client->knows_project)
        return KP_OK;
    kp_fields project;
    kp_status status = get(&project, client, arena, client->repo_path, RIGHT_READ_CODE, err);
    KP_TRY(status == KP_NOT_FOUND ? KP_FORBIDDEN : status); /* No comment was deleted. */
    int64_t id = payload_id(&project, "id");
    client->has_ci = !kp_equal(kp_field_string(&project, "builds_access_level", NULL), "disabled");
    KP_TRY(client_replied(client, &project));
    client->repo_path = kp_sprintf(client->token_arena, "/projects/%" PRId64, id);
    client->knows_project = true;
    return KP_OK;
}

static bool is_unfinished(const posted *status)
{
    return kp_equal(status->state, "pending") || kp_equal(status->state, "running");
}

static kp_status find_posted(posted *out, forge_client *client, kp_arena *arena, pipeline where,
                             const char *name, kp_error *err)
{
    const char *path =
        client_path(client, arena, "/repository/commits/%s/statuses?name=%s&per_page=100",
                    kp_url_escape(arena, where.commit), kp_url_escape(arena, name));
    client_pages pages = client_pages_of(client, arena, path, RIGHT_STATUS);
    *out = (posted){0};
    for (const kp_json *item; (item = client_pages_next(&pages, err));) {
        kp_fields fields = kp_fields_of(item, err);
        posted found = {payload_string(arena, &fields, "status"),
                        payload_string(arena, &fields, "description"),
                        {where.commit, payload_string(arena, &fields, "ref"),
                         kp_field_int(&fields, "pipeline_id", 0)}};
        KP_TRY(client_replied(client, &fields));
        bool is_there = where.id && found.in.id ? where.id == found.in.id
                                                : !where.ref || kp_equal(where.ref, found.in.ref);
        if (is_there && !is_unfinished(out))
            *out = found;
    }
    return pages.status;
}

/* Sends nothing that the pipeline has already, or that GitLab would refuse. */
static kp_status update(forge_client *client, kp_arena *arena, const forge_check *check,
                        pipeline where, const posted *last, kp_error *err)
{
    static const char *const states[] = {
        [CHECK_QUEUED] = "pending",     [CHECK_RUNNING] = "running", [CHECK_PASS] = "success",
        [CHECK_NEUTRAL] = "success",    [CHECK_FAIL] = "failed",     [CHECK_ERROR] = "failed",
        [CHECK_CANCELLED] = "canceled",
    };
    const char *description =
        client_cut(arena, check->description, SIZE_MAX, TEXT_LIMIT_CHARACTERS);
    bool has_state = kp_equal(last->state, states[check->state]);
    if (is_unfinished(last) ? has_state || check->state == CHECK_QUEUED
                            : has_state && kp_equal(last->description, description))
        return KP_OK;
    /* A status must end where it began, or that pipeline would wait for ever. */
    if (is_unfinished(last) && !where.id)
        where = last->in;

    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "state", states[check->state]);
    kp_write_string(&body, "name", check->name);
    kp_write_string(&body, "description", description);
    if (check->url && strlen(check->url) <= TEXT_LIMIT_CHARACTERS)
        kp_write_string(&body, "target_url", check->url);
    kp_write_optional(&body, "ref", where.ref);
    if (where.id)
        kp_write_int(&body, "pipeline_id", where.id);
    kp_write_object_end(&body);
    const char *path =
        client_path(client, arena, "/statuses/%s", kp_url_escape(arena, where.commit));
    return client_call(NULL, client, arena,
                       (client_request){"POST", path, RIGHT_STATUS, .body = &body}, err);
}

/* A push takes a merge request off its train, so a train's pipeline is for the present head. */
static kp_status tests_head(bool *out, forge_client *client, kp_arena *arena, pipeline one,
                            const char *head, bool is_present_head, kp_error *err)
{
    const char *special = kp_after(one.ref, MERGE_REQUEST_REFS);
    *out = kp_equal(one.commit, head) ||
           (special && kp_ends_with(special, "/train") && is_present_head);
    if (*out || !special || !kp_ends_with(special, "/merge"))
        return KP_OK;
    kp_fields merge;
    const char *path = client_path(client, arena, "/repository/commits/%s", one.commit);
    kp_status status = get(&merge, client, arena, path, RIGHT_READ_CODE, err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status;
    KP_JSON_EACH (parent, kp_field_array(&merge, "parent_ids"))
        *out |= kp_equal(kp_json_as_string(parent), head);
    return client_replied(client, &merge);
}

typedef struct {
    pipeline_list of_ci; /* In this project, for the head; first the one that gates the merge. */
    bool runs_in_fork;   /* Where we cannot post. */
    pipeline own;        /* For want of any of those. */
} merge_request;

static kp_status read_merge_request(merge_request *out, forge_client *client, kp_arena *arena,
                                    const forge_check *check, kp_error *err)
{
    kp_fields request;
    const char *path = client_path(client, arena, "/merge_requests/%" PRId64, check->pull);
    KP_TRY(get(&request, client, arena, path, RIGHT_READ_PULLS, err));
    int64_t project_id = payload_id(&request, "target_project_id");
    bool is_present_head = kp_equal(kp_field_string(&request, "sha", NULL), check->commit);
    /* A fork's branch may share its name with one of ours. */
    *out = (merge_request){
        .own = {check->commit, .ref = kp_field_int(&request, "source_project_id", 0) == project_id
                                          ? kp_field_required(&request, "source_branch")
                                          : kp_sprintf(arena, MERGE_REQUEST_REFS "%" PRId64 "/head",
                                                       check->pull)}};
    KP_TRY(client_replied(client, &request));

    /* GitLab lists a merge request's own pipelines before its branch's, each the newest first. */
    client_pages pages =
        client_pages_of(client, arena, kp_sprintf(arena, "%s/pipelines", path), RIGHT_READ_PULLS);
    const kp_json *item;
    for (int i = 0; i < MOST_PIPELINES && (item = client_pages_next(&pages, err)); i++) {
        kp_fields fields = kp_fields_of(item, err);
        pipeline one = {payload_required_commit(arena, &fields, "sha"),
                        kp_strdup(arena, kp_field_required(&fields, "ref")),
                        payload_id(&fields, "id")};
        bool is_here = kp_field_int(&fields, "project_id", project_id) == project_id;
        bool is_of_ci = !kp_equal(kp_field_string(&fields, "source", NULL), "external"), fits;
        KP_TRY(client_replied(client, &fields));
        KP_TRY(tests_head(&fits, client, arena, one, check->commit, is_present_head, err));
        out->runs_in_fork |= fits && is_of_ci && !is_here;
        if (fits && is_of_ci && is_here)
            *KP_PUSH(arena, &out->of_ci) = one;
    }
    return pages.status;
}

/* Older releases make a branch's pipeline the merge request's as soon as it gets a status. Our
 * success there could hide CI's failure, so what is unfinished there stays so. */
static kp_status end_in_superseded(forge_client *client, kp_arena *arena, const forge_check *check,
                                   const pipeline_list *pipelines, kp_error *err)
{
    if (check->state == CHECK_QUEUED || check->state == CHECK_RUNNING)
        return KP_OK;
    for (size_t i = 1; i < pipelines->count; i++) {
        pipeline older = pipelines->items[i];
        posted last;
        if (!kp_after(older.ref, MERGE_REQUEST_REFS))
            continue;
        KP_TRY(find_posted(&last, client, arena, older, check->name, err));
        if (is_unfinished(&last))
            KP_TRY(update(client, arena, check, older, &last, err));
    }
    return KP_OK;
}

kp_status gitlab_post_status(forge_client *client, kp_arena *arena, const forge_check *check,
                             kp_error *err)
{
    KP_TRY(gitlab_learn_project(client, arena, err));
    merge_request request = {.own = {check->commit, .ref = check->branch}};
    if (check->pull)
        KP_TRY(read_merge_request(&request, client, arena, check, err));
    pipeline where = request.of_ci.count ? request.of_ci.items[0] : request.own;
    posted last;
    KP_TRY(find_posted(&last, client, arena, where, check->name, err));
    bool ci_may_come = check->pull && client->has_ci && !where.id && !request.runs_in_fork;
    if (ci_may_come && !last.state && check->may_wait)
        return kp_fail(err, KP_CONFLICT, "the merge request has no pipeline for its head yet");
    KP_TRY(update(client, arena, check, where, &last, err));
    return end_in_superseded(client, arena, check, &request.of_ci, err);
}
