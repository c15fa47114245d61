#include "server/forge/gitlab_status.h"

#include "server/forge/payload.h"

#include <inttypes.h>
#include <string.h>

enum { TEXT_LIMIT_CHARACTERS = 255 };

/* The pipeline that a status joins. GitLab makes one for the ref if the commit has none there. */
typedef struct {
    const char *ref;     /* NULL: GitLab chooses. */
    int64_t pipeline_id; /* 0: the newest. */
    const char *state;   /* That of our unfinished status there, or NULL. */
} place;

/* A status must end in the pipeline where it began, or that pipeline would wait for ever. */
static kp_status find_unfinished(place *out, forge_client *client, kp_arena *arena,
                                 const forge_check *check, kp_error *err)
{
    const char *path =
        client_path(client, arena, "/repository/commits/%s/statuses?name=%s&per_page=100",
                    kp_url_escape(arena, check->commit), kp_url_escape(arena, check->name));
    client_pages pages = client_pages_of(client, arena, path, RIGHT_STATUS);
    for (const kp_json *item; (item = client_pages_next(&pages, err));) {
        kp_fields fields = kp_fields_of(item, err);
        place found = {payload_string(arena, &fields, "ref"),
                       kp_field_int(&fields, "pipeline_id", 0),
                       payload_string(arena, &fields, "status")};
        KP_TRY(client_replied(client, &fields));
        if (kp_equal(found.state, "pending") || kp_equal(found.state, "running"))
            *out = found;
    }
    return pages.status;
}

/* A merge request shows one pipeline. We join it, as one of our own would take its place. */
static kp_status find_for_merge_request(place *out, forge_client *client, kp_arena *arena,
                                        const forge_check *check, kp_error *err)
{
    const kp_json *reply;
    const char *path = client_path(client, arena, "/merge_requests/%" PRId64, check->pull);
    KP_TRY(client_call(&reply, client, arena,
                       (client_request){"GET", path, .right = RIGHT_READ_PULLS}, err));
    kp_fields fields = kp_fields_of(reply, err);
    if (kp_equal(kp_field_string(&fields, "head_pipeline.sha", NULL), check->commit) &&
        payload_same(arena, reply, "head_pipeline.project_id", "target_project_id"))
        *out = (place){kp_field_string(&fields, "head_pipeline.ref", NULL),
                       .pipeline_id = payload_id(&fields, "head_pipeline.id")};
    else if (payload_same(arena, reply, "source_project_id", "target_project_id"))
        out->ref = kp_field_required(&fields, "source_branch");
    else /* A fork's branch may share its name with one of ours. */
        out->ref = kp_sprintf(arena, "refs/merge-requests/%" PRId64 "/head", check->pull);
    return client_replied(client, &fields);
}

kp_status gitlab_post_status(forge_client *client, kp_arena *arena, const forge_check *check,
                             kp_error *err)
{
    static const char *const states[] = {
        [CHECK_QUEUED] = "pending",     [CHECK_RUNNING] = "running", [CHECK_PASS] = "success",
        [CHECK_NEUTRAL] = "success",    [CHECK_FAIL] = "failed",     [CHECK_ERROR] = "failed",
        [CHECK_CANCELLED] = "canceled",
    };
    place where = {.ref = check->branch};
    KP_TRY(find_unfinished(&where, client, arena, check, err));
    /* GitLab would refuse these, and the status already says that there is no verdict yet. */
    if (where.state &&
        (check->state == CHECK_QUEUED || kp_equal(where.state, states[check->state])))
        return KP_OK;
    if (!where.state && check->pull)
        KP_TRY(find_for_merge_request(&where, client, arena, check, err));

    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "state", states[check->state]);
    kp_write_string(&body, "name", check->name);
    kp_write_string(&body, "description",
                    client_cut(arena, check->description, SIZE_MAX, TEXT_LIMIT_CHARACTERS));
    if (check->url && strlen(check->url) <= TEXT_LIMIT_CHARACTERS)
        kp_write_string(&body, "target_url", check->url);
    kp_write_optional(&body, "ref", where.ref);
    if (where.pipeline_id)
        kp_write_int(&body, "pipeline_id", where.pipeline_id);
    kp_write_object_end(&body);

    const char *path =
        client_path(client, arena, "/statuses/%s", kp_url_escape(arena, check->commit));
    return client_call(NULL, client, arena,
                       (client_request){"POST", path, RIGHT_STATUS, .body = &body}, err);
}
