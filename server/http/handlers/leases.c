#include "server/service/queue/leases.h"
#include "core/base/log.h"
#include "core/formats/measurement_json.h"
#include "server/http/handlers/handlers.h"

#include <inttypes.h>

enum { LONGEST_WAIT_S = 30 };

/* Runners may be newer than the server, so their bodies may have fields that we do not know. */

static kp_status read_proof(lease_proof *out, const http_exchange *x, kp_error *err)
{
    *out = (lease_proof){.job_id = x->grant.job.id, .token_id = x->grant.token.id};
    KP_TRY(http_query_count(&out->attempt, x, "attempt", err));
    return out->attempt ? KP_OK : kp_fail(err, KP_INVALID, "give attempt=, from the claim");
}

static kp_log_subject about_job(const http_exchange *x)
{
    return (kp_log_subject){x->grant.project.name, x->grant.job.runner, .job = x->grant.job.id};
}

kp_status handle_claim(http_exchange *x, kp_error *err)
{
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, NULL, err));
    kp_runner runner = kp_runner_read(x->call.arena, &fields);
    int64_t wait_s = kp_field_int(&fields, "wait_s", 0);
    KP_TRY(fields.status);

    kp_lease lease;
    wait_s = wait_s < 0 ? 0 : wait_s > LONGEST_WAIT_S ? LONGEST_WAIT_S : wait_s;
    kp_status status = lease_claim(&lease, &x->call, &x->grant.token, &runner, wait_s, err);
    if (status == KP_NOT_FOUND)
        return http_reply_empty(x);
    KP_TRY(status);
    kp_log(KP_LOG_INFO, (kp_log_subject){lease.project, runner.name, .job = lease.job_id},
           "%s: %s took job %" PRId64, lease.project, runner.name, lease.job_id);
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_lease_write(&writer, NULL, &lease);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_heartbeat(http_exchange *x, kp_error *err)
{
    lease_proof proof;
    kp_fields fields;
    kp_progress progress;
    KP_TRY(read_proof(&proof, x, err));
    KP_TRY(http_body_fields(&fields, x, NULL, err));
    KP_TRY(kp_progress_read(&progress, fields.object, err));
    kp_health health = kp_health_read(&fields);
    KP_TRY(fields.status);
    KP_TRY(lease_renew(&x->call, proof, *progress.phase ? &progress : NULL,
                       kp_json_at(fields.object, "health") ? &health : NULL, err));
    return http_reply_empty(x);
}

kp_status handle_log_append(http_exchange *x, kp_error *err)
{
    lease_proof proof;
    int64_t offset;
    KP_TRY(read_proof(&proof, x, err));
    KP_TRY(http_query_count(&offset, x, "offset", err));
    KP_TRY(lease_append_log(&x->call, proof, offset, x->body, err));
    return http_reply_empty(x);
}

kp_status handle_finish(http_exchange *x, kp_error *err)
{
    lease_proof proof;
    const kp_json *body;
    kp_measurement measurement;
    KP_TRY(read_proof(&proof, x, err));
    kp_status status =
        kp_json_parse_up_to(&body, x->call.arena, x->body, KP_MOST_MEASUREMENT_VALUES, err);
    if (status != KP_OK)
        return kp_context(err, status, "the body");
    if (kp_job_has_measurement(&x->grant.job.spec)) {
        KP_TRY(kp_measurement_read(&measurement, x->call.arena, body, err));
        KP_TRY(lease_finish(&x->call, proof, &measurement, err));
    } else {
        KP_TRY(lease_conclude(&x->call, proof, body, err));
    }
    kp_log(KP_LOG_INFO, about_job(x), "%s: job %" PRId64 " is done", x->grant.project.name,
           proof.job_id);
    return http_reply_empty(x);
}

kp_status handle_fail(http_exchange *x, kp_error *err)
{
    lease_proof proof;
    kp_fields fields;
    KP_TRY(read_proof(&proof, x, err));
    KP_TRY(http_body_fields(&fields, x, NULL, err));
    const char *reason = kp_field_required(&fields, "reason");
    KP_TRY(fields.status);
    KP_TRY(lease_fail(&x->call, proof, reason, err));
    kp_log(KP_LOG_INFO, about_job(x), "%s: job %" PRId64 " failed: %s", x->grant.project.name,
           proof.job_id, reason);
    return http_reply_empty(x);
}

kp_status handle_release(http_exchange *x, kp_error *err)
{
    lease_proof proof;
    KP_TRY(read_proof(&proof, x, err));
    const char *reason = "its runner was stopped";
    if (x->body.size) {
        kp_fields fields;
        KP_TRY(http_body_fields(&fields, x, NULL, err));
        reason = kp_field_string(&fields, "reason", reason);
        KP_TRY(fields.status);
    }
    KP_TRY(lease_release(&x->call, proof, reason, err));
    return http_reply_empty(x);
}
