#include "core/client/runner_api.h"

#include <inttypes.h>

enum { SHORT_TIMEOUT_MS = 15000, RESULT_TIMEOUT_MS = 600000 };

kp_status kp_api_claim(kp_lease *out, kp_arena *arena, kp_client *client, const kp_runner *runner,
                       int wait_s, bool (*cancelled)(void), kp_error *err)
{
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_runner_write(&body, runner);
    kp_write_int(&body, "wait_s", wait_s);
    kp_write_object_end(&body);

    const kp_json *reply;
    kp_request request = {"POST", "/jobs/claim", kp_buf_str(&body.text),
                          .timeout_ms = wait_s * 1000 + SHORT_TIMEOUT_MS, .cancelled = cancelled};
    kp_status status = kp_client_json(&reply, arena, client, &request, err);
    if (status != KP_OK) /* A 404 is a wrong address, and must not read as an empty queue. */
        return status == KP_NOT_FOUND ? KP_FAILED : status;
    if (!reply)
        return kp_fail(err, KP_NOT_FOUND, "no job is queued");
    return kp_lease_read(out, reply, err);
}

/* Frees `scratch`, which holds the request. `action` ends where another parameter can follow. */
static kp_status post(kp_arena *scratch, kp_client *client, const kp_lease *lease,
                      const char *action, kp_request request, kp_error *err)
{
    const char *path = kp_sprintf(scratch, "/jobs/%" PRId64 "/%sattempt=%" PRId64, lease->job_id,
                                  action, lease->attempt);
    kp_reply reply;
    request.method = "POST";
    request.path = path;
    request.timeout_ms = request.timeout_ms ? request.timeout_ms : SHORT_TIMEOUT_MS;
    kp_properties_set(&request.headers, scratch, "Authorization",
                      kp_sprintf(scratch, "Bearer %s", lease->token));
    kp_status status = kp_client_send(&reply, scratch, client, &request, err);
    kp_arena_free(scratch);
    return status;
}

kp_status kp_api_heartbeat(kp_client *client, const kp_lease *lease, const kp_progress *progress,
                           const kp_health *health, kp_error *err)
{
    kp_arena scratch = {0};
    kp_writer body = kp_writer_new(&scratch);
    kp_write_object(&body, NULL);
    if (progress) {
        kp_write_string(&body, "phase", progress->phase);
        kp_write_number(&body, "fraction", progress->fraction);
        kp_health_write(&body, health);
    }
    kp_write_object_end(&body);
    return post(&scratch, client, lease, "heartbeat?", (kp_request){.body = kp_buf_str(&body.text)},
                err);
}

kp_status kp_api_append_log(kp_client *client, const kp_lease *lease, int64_t offset, kp_str bytes,
                            kp_error *err)
{
    kp_arena scratch = {0};
    const char *action = kp_sprintf(&scratch, "log?offset=%" PRId64 "&", offset);
    return post(&scratch, client, lease, action, (kp_request){.body = bytes}, err);
}

kp_status kp_api_finish(kp_client *client, const kp_lease *lease, kp_str results,
                        bool (*cancelled)(void), kp_error *err)
{
    kp_arena scratch = {0};
    return post(
        &scratch, client, lease, "finish?",
        (kp_request){.body = results, .timeout_ms = RESULT_TIMEOUT_MS, .cancelled = cancelled},
        err);
}

static kp_status post_reason(kp_client *client, const kp_lease *lease, const char *action,
                             const char *reason, kp_error *err)
{
    kp_arena scratch = {0};
    kp_writer body = kp_writer_new(&scratch);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "reason", reason);
    kp_write_object_end(&body);
    return post(&scratch, client, lease, action, (kp_request){.body = kp_buf_str(&body.text)}, err);
}

kp_status kp_api_fail(kp_client *client, const kp_lease *lease, const char *reason, kp_error *err)
{
    return post_reason(client, lease, "fail?", reason, err);
}

kp_status kp_api_release(kp_client *client, const kp_lease *lease, const char *reason,
                         kp_error *err)
{
    return post_reason(client, lease, "release?", reason, err);
}
