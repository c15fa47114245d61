#include "server/service/access/access.h"

#include "core/base/crypto.h"
#include "server/store/leases.h"

#include <inttypes.h>
#include <strings.h>

#define JOB_TOKEN_PREFIX "kpj_"

static const char *hash_of(const service_call *call, const char *secret)
{
    return kp_sha256(call->arena, kp_str_of(secret));
}

bool access_may_read_private(const token *holder)
{
    return holder->id && holder->role != ROLE_RUNNER;
}

static bool role_allows(const token *holder, access_level level)
{
    if (level == ACCESS_READ)
        return access_may_read_private(holder);
    if (holder->role == ROLE_RUNNER)
        return level == ACCESS_RUN || level == ACCESS_DESCRIBE;
    if (holder->role == ROLE_UPLOAD)
        return level == ACCESS_UPLOAD || level == ACCESS_DESCRIBE;
    return holder->role == ROLE_ADMIN && (level != ACCESS_SERVER_ADMIN || !holder->project_id);
}

static kp_status hidden(access_request request, kp_error *err)
{
    if (request.job_id)
        return kp_fail(err, KP_NOT_FOUND, "there is no job %" PRId64 " here", request.job_id);
    return kp_fail(err, KP_NOT_FOUND, "there is no project \"%s\"", request.project);
}

static kp_status find_subject(access_grant *grant, store_txn *txn, access_request request,
                              kp_error *err)
{
    const char *name = request.project;
    if (request.job_id) {
        KP_TRY(store_job_get(&grant->job, txn, request.job_id, err));
        if (name && strcasecmp(name, grant->job.project) != 0)
            return KP_NOT_FOUND;
        name = grant->job.project;
    }
    return name ? store_project_named(&grant->project, txn, name, err) : KP_OK;
}

/* It acts for the token that claimed the job, which need not exist any more: the runner of
 * `serve --runner` gets a new one at each start, and may still have results to hand in. */
static kp_status check_job_token(access_grant *grant, store_txn *txn, const service_call *call,
                                 access_request request, kp_error *err)
{
    int64_t job_id = request.level == ACCESS_RUN ? request.job_id : 0;
    kp_status status = store_job_check_token(txn, job_id, hash_of(call, request.secret), err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_UNAUTHORIZED : status;
    status = find_subject(grant, txn, request, err);
    grant->token = (token){.id = grant->job.token_id,
                           .name = grant->job.runner,
                           .role = ROLE_RUNNER,
                           .project_id = grant->job.project_id,
                           .project = grant->job.project};
    return status == KP_NOT_FOUND ? hidden(request, err) : status;
}

static kp_status check(access_grant *grant, store_txn *txn, const service_call *call,
                       access_request request, kp_error *err)
{
    const token *holder = &grant->token;
    if (request.secret && kp_after(request.secret, JOB_TOKEN_PREFIX))
        return check_job_token(grant, txn, call, request, err);
    if (request.secret) {
        kp_status status =
            store_token_with_hash(&grant->token, txn, hash_of(call, request.secret), err);
        if (status != KP_OK)
            return status == KP_NOT_FOUND ? KP_UNAUTHORIZED : status;
    } else if (request.session) {
        KP_TRY(store_session_token(&grant->token, txn, hash_of(call, request.session), call->now_ms,
                                   err));
    }
    kp_status found = find_subject(grant, txn, request, err);
    if (found != KP_OK && found != KP_NOT_FOUND)
        return found;
    if (request.level == ACCESS_ANYONE)
        return KP_OK;
    if (request.level == ACCESS_READ && found == KP_OK && grant->project.is_public)
        return KP_OK;

    if (!holder->id)
        return kp_fail(err, KP_UNAUTHORIZED,
                       "this needs a token, sent as \"Authorization: Bearer TOKEN\"");
    if (!role_allows(holder, request.level))
        return kp_fail(err, KP_FORBIDDEN, "a token with the role %s%s may not do this",
                       token_role_names[holder->role],
                       holder->project_id ? " for one project" : "");
    bool elsewhere =
        holder->project_id && grant->project.id && holder->project_id != grant->project.id;
    return found != KP_OK || elsewhere ? hidden(request, err) : KP_OK;
}

kp_status access_check(access_grant *out, const service_call *call, access_request request,
                       kp_error *err)
{
    *out = (access_grant){0};
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, check(out, txn, call, request, err), err);
}

static kp_status add_token(token *record, store_txn *txn, const char *hash, kp_error *err)
{
    project scope = {0};
    if (record->project)
        KP_TRY(store_project_named(&scope, txn, record->project, err));
    record->project_id = scope.id;
    record->project = scope.name;
    return store_token_add(record, txn, hash, err);
}

kp_status token_issue(const char **out_secret, token *record, const service_call *call,
                      kp_error *err)
{
    *out_secret = kp_sprintf(call->arena, "kp_%s", kp_random_secret(call->arena));
    record->created_ms = call->now_ms;
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, add_token(record, txn, hash_of(call, *out_secret), err), err);
}

const char *token_for_job(const char **out_hash, const service_call *call)
{
    const char *secret =
        kp_sprintf(call->arena, JOB_TOKEN_PREFIX "%s", kp_random_secret(call->arena));
    *out_hash = hash_of(call, secret);
    return secret;
}

kp_status token_page(token_list *out, const service_call *call, store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_token_list(out, txn, page, err), err);
}

kp_status token_revoke(const service_call *call, int64_t id, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_token_delete(txn, id, err);
    if (status == KP_OK)
        status = store_job_revoke_tokens(txn, id, err);
    return store_end(txn, status, err);
}

kp_status token_start_up(bool *out_any, const service_call *call, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, store_token_delete_temporary(txn, err), err));
    token_list first;
    KP_TRY(token_page(&first, call, (store_page){.limit = 1}, err));
    *out_any = first.count > 0;
    return KP_OK;
}

kp_status session_start(const char **out_secret, const service_call *call, const token *holder,
                        kp_error *err)
{
    *out_secret = kp_random_secret(call->arena);
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn,
                     store_session_add(txn, hash_of(call, *out_secret), holder->id, call->now_ms,
                                       call->now_ms + (int64_t)SESSION_S * 1000, err),
                     err);
}

kp_status session_end(const service_call *call, const char *secret, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_session_delete(txn, hash_of(call, secret), err), err);
}
