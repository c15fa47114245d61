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

static kp_status identify(access_grant *grant, store_txn *txn, const service_call *call,
                          access_request request, kp_error *err)
{
    if (request.secret) {
        kp_status status =
            store_token_with_hash(&grant->token, txn, hash_of(call, request.secret), err);
        return status == KP_NOT_FOUND ? KP_UNAUTHORIZED : status;
    }
    if (!request.session)
        return KP_OK;
    const char *hash = hash_of(call, request.session);
    grant->person.cookie = request.session;
    KP_TRY(store_session_token(&grant->token, txn, hash, call->now_ms, err));
    return store_forge_session_get(&grant->person.session, txn, hash, call->now_ms, err);
}

static kp_status look_up(access_grant *grant, bool *out_found, store_txn *txn,
                         const service_call *call, access_request request, kp_error *err)
{
    KP_TRY(identify(grant, txn, call, request, err));
    kp_status status = find_subject(grant, txn, request, err);
    *out_found = status == KP_OK;
    return status == KP_NOT_FOUND ? KP_OK : status;
}

static kp_status admit_token(const access_grant *grant, bool found, access_request request,
                             kp_error *err)
{
    const token *holder = &grant->token;
    if (!holder->id)
        return kp_fail(err, KP_UNAUTHORIZED,
                       "this needs a token, sent as \"Authorization: Bearer TOKEN\"");
    if (!role_allows(holder, request.level))
        return kp_fail(err, KP_FORBIDDEN, "a token with the role %s%s may not do this",
                       token_role_names[holder->role],
                       holder->project_id ? " for one project" : "");
    bool elsewhere =
        holder->project_id && grant->project.id && holder->project_id != grant->project.id;
    return !found || elsewhere ? hidden(request, err) : KP_OK;
}

static kp_status admit_person(const access_grant *grant, bool found, access_request request,
                              kp_error *err)
{
    bool has_subject = request.project || request.job_id;
    if (!has_subject || (request.level != ACCESS_READ && request.level != ACCESS_WRITE))
        return kp_fail(err, KP_FORBIDDEN, "this needs an administrator's token");
    person_access access =
        found ? person_access_to(&grant->person, grant->project.id) : PERSON_NONE;
    if (access >= (request.level == ACCESS_READ ? PERSON_READS : PERSON_WRITES))
        return KP_OK;
    if (access == PERSON_UNCONFIRMED)
        return kp_fail(err, KP_UNAVAILABLE,
                       "%s does not answer, so your access cannot be confirmed",
                       grant->person.session.app.url);
    if (access == PERSON_READS || (found && grant->project.is_public))
        return kp_fail(err, KP_FORBIDDEN, "this needs write access to the repository");
    return hidden(request, err);
}

kp_status access_check(access_grant *out, const service_call *call, access_request request,
                       kp_error *err)
{
    *out = (access_grant){0};
    store_txn *txn;
    bool found = false;
    KP_TRY(service_read(&txn, call, err));
    if (request.secret && kp_after(request.secret, JOB_TOKEN_PREFIX))
        return store_end(txn, check_job_token(out, txn, call, request, err), err);
    KP_TRY(store_end(txn, look_up(out, &found, txn, call, request, err), err));
    bool has_project = found && out->project.id;
    if (out->person.session.id && (has_project || (found && request.spans_projects)))
        KP_TRY(person_check_access(&out->person, call, has_project ? &out->project : NULL, err));

    bool is_open = request.level == ACCESS_ANYONE ||
                   (request.level == ACCESS_READ && found && out->project.is_public);
    if (is_open)
        return KP_OK;
    return (out->person.session.id ? admit_person : admit_token)(out, found, request, err);
}

access_level access_to(const access_grant *grant, int64_t project_id)
{
    const token *holder = &grant->token;
    if (holder->id && holder->role == ROLE_ADMIN &&
        (!holder->project_id || holder->project_id == project_id))
        return ACCESS_ADMIN;
    return person_access_to(&grant->person, project_id) == PERSON_WRITES ? ACCESS_WRITE
                                                                         : ACCESS_READ;
}

project_scope access_scope(const access_grant *grant, kp_arena *arena)
{
    project_scope scope = {0};
    if (grant->project.id) {
        *KP_PUSH(arena, &scope.ids) = grant->project.id;
        return scope;
    }
    bool reads = access_may_read_private(&grant->token);
    scope.with_public = true;
    scope.with_all = reads && !grant->token.project_id;
    if (reads && grant->token.project_id)
        *KP_PUSH(arena, &scope.ids) = grant->token.project_id;
    for (size_t i = 0; i < grant->person.known.count; i++)
        if (grant->person.known.items[i].access >= PERSON_READS)
            *KP_PUSH(arena, &scope.ids) = grant->person.known.items[i].project_id;
    return scope;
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
    kp_status status = store_session_delete(txn, hash_of(call, secret), err);
    if (status == KP_OK)
        status = store_forge_session_delete(txn, hash_of(call, secret), err);
    return store_end(txn, status, err);
}
