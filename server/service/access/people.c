#include "server/service/access/people.h"

#include "core/base/crypto.h"
#include "core/base/log.h"
#include "server/forge/oauth.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A list asks about every project, so it does that less often. */
enum { RECHECK_MS = 2 * 60000, RECHECK_IN_LIST_MS = 5 * 60000, RETRY_MS = 15000 };
enum { LONGEST_PAGE_BYTES = 1000 };

kp_status oauth_app_add(oauth_app *record, const service_call *call, kp_error *err)
{
    char *url = kp_strdup(call->arena, record->url);
    while (kp_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    record->url = url;
    KP_TRY(oauth_check_app(call->arena, record, err));
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_oauth_app_add(record, txn, err), err);
}

kp_status oauth_app_list(oauth_apps *out, const service_call *call, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_oauth_apps(out, txn, err), err);
}

kp_status oauth_app_remove(const service_call *call, int64_t id, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_oauth_app_delete(txn, id, err), err);
}

static kp_status find_app(oauth_app *out, const service_call *call, int64_t id, kp_error *err)
{
    oauth_apps all = {0};
    KP_TRY(oauth_app_list(&all, call, err));
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].id == id) {
            *out = all.items[i];
            return KP_OK;
        }
    return kp_fail(err, KP_INVALID, "there is no application %" PRId64, id);
}

/* Or a link could lead through the sign-in to any site. */
static bool is_our_page(const char *page)
{
    if (!page || page[0] != '/' || !isalnum((unsigned char)page[1]) ||
        strlen(page) > LONGEST_PAGE_BYTES)
        return false;
    while (isascii((unsigned char)*page) && isgraph((unsigned char)*page))
        page++;
    return !*page;
}

/* The state is APP.SIGNATURE.PAGE. */
static oauth_attempt attempt_of(kp_arena *arena, const sign_in *attempt, int64_t app_id)
{
    const char *secret = attempt->browser_secret, *page = attempt->next_page;
    const char *signature =
        kp_hmac_sha256(arena, secret, kp_str_of(kp_sprintf(arena, "%" PRId64 "%s", app_id, page)));
    return (oauth_attempt){attempt->callback_url,
                           kp_sprintf(arena, "%" PRId64 ".%s.%s", app_id, signature, page),
                           kp_hmac_sha256(arena, secret, kp_str_of("verifier"))};
}

kp_status sign_in_begin(const char **out_url, sign_in *attempt, const service_call *call,
                        int64_t app_id, kp_error *err)
{
    oauth_app app = {0};
    attempt->next_page = is_our_page(attempt->next_page) ? attempt->next_page : "/";
    attempt->browser_secret = kp_random_secret(call->arena);
    KP_TRY(find_app(&app, call, app_id, err));
    return oauth_consent_url(out_url, call->arena, &app, attempt_of(call->arena, attempt, app_id),
                             err);
}

static kp_str seal(kp_arena *arena, const char *cookie, oauth_tokens tokens)
{
    return kp_seal(arena, cookie, kp_sprintf(arena, "%s %s", tokens.access, tokens.refresh));
}

static const char *hash_of(const service_call *call, const char *cookie)
{
    return kp_sha256(call->arena, kp_str_of(cookie));
}

kp_status sign_in_finish(const char **out_cookie, sign_in *attempt, const service_call *call,
                         const char *state, const char *code, kp_error *err)
{
    kp_arena *arena = call->arena;
    int64_t app_id = strtoll(state, NULL, 10);
    const char *page = strchr(state, '/');
    attempt->next_page = is_our_page(page) ? page : "/";
    if (!attempt->browser_secret ||
        !kp_secret_equal(state, attempt_of(arena, attempt, app_id).state))
        return kp_fail(err, KP_INVALID,
                       "the browser did not begin this sign-in, or began it too long ago");
    if (!code)
        return kp_fail(err, KP_CANCELLED, "the forge gave no code");

    forge_session session = {0};
    oauth_tokens tokens;
    KP_TRY(find_app(&session.app, call, app_id, err));
    KP_TRY(oauth_trade_code(&tokens, arena, &session.app, attempt_of(arena, attempt, app_id), code,
                            err));
    oauth_account account = {.token = tokens.access};
    KP_TRY(oauth_find_account(&account, arena, &session.app, err));
    *out_cookie = kp_random_secret(arena);
    session.name = account.name;
    session.account_id = account.id;
    session.sealed_tokens = seal(arena, *out_cookie, tokens);
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn,
                     store_forge_session_add(txn, &session, hash_of(call, *out_cookie),
                                             call->now_ms, call->now_ms + (int64_t)SESSION_S * 1000,
                                             err),
                     err);
}

/* KP_UNAUTHORIZED if the forge has ended the session. */
static kp_status ask_forge(person_access *out, person *who, const service_call *call,
                           const char *repo, kp_error *err)
{
    forge_session *session = &who->session;
    char *refresh = kp_unseal(call->arena, who->cookie, session->sealed_tokens);
    if (!refresh)
        return kp_fail(err, KP_UNAUTHORIZED, "the session's tokens are damaged");
    oauth_tokens tokens = {.access = strsep(&refresh, " ")};
    tokens.refresh = refresh;
    oauth_account account = {session->name, session->account_id, tokens.access};
    kp_status status = oauth_find_access(out, call->arena, &session->app, &account, repo, err);
    if (status != KP_UNAUTHORIZED)
        return status;

    KP_TRY(oauth_refresh(&tokens, call->arena, &session->app, err));
    session->sealed_tokens = seal(call->arena, who->cookie, tokens);
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, store_forge_session_set_tokens(txn, session, err), err));
    account.token = tokens.access;
    return oauth_find_access(out, call->arena, &session->app, &account, repo, err);
}

/* Reads the session again, as another request may have renewed its tokens. Gives the projects that
 * the forge must be asked about. */
static kp_status read_known(project_list *out_due, person *who, store_txn *txn,
                            const service_call *call, const project *only, kp_error *err)
{
    project_list all = {0};
    *out_due = all;
    who->known.count = 0;
    KP_TRY(
        store_forge_session_get(&who->session, txn, hash_of(call, who->cookie), call->now_ms, err));
    if (only)
        *KP_PUSH(call->arena, &all) = *only;
    else
        KP_TRY(store_projects_all(&all, txn, err));
    for (size_t i = 0; who->session.id && i < all.count; i++) {
        forge_access known = {.project_id = all.items[i].id};
        if (!oauth_app_covers(call->arena, &who->session.app, &all.items[i].forge))
            continue;
        KP_TRY(store_forge_access_get(&known, txn, who->session.id, err));
        int64_t lasts_ms = only ? RECHECK_MS : RECHECK_IN_LIST_MS;
        if (llabs(call->now_ms - known.checked_ms) <
            (known.access == PERSON_UNCONFIRMED ? RETRY_MS : lasts_ms))
            *KP_PUSH(call->arena, &who->known) = known;
        else
            *KP_PUSH(call->arena, out_due) = all.items[i];
    }
    return KP_OK;
}

static kp_status find_due(project_list *out, person *who, const service_call *call,
                          const project *only, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, read_known(out, who, txn, call, only, err), err);
}

static kp_status end_session(person *who, const service_call *call, kp_error *err)
{
    const char *hash = hash_of(call, who->cookie);
    *who = (person){0};
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_forge_session_delete(txn, hash, err), err);
}

static kp_status check_due(person *who, const service_call *call, const project *only,
                           kp_error *err)
{
    project_list due = {0};
    KP_TRY(find_due(&due, who, call, only, err));
    kp_status status = KP_OK;
    for (size_t i = 0; i < due.count; i++) {
        const project *owner = &due.items[i];
        forge_access found = {owner->id, .checked_ms = call->now_ms};
        kp_error why;
        /* One outage is waited for, and not one for each project. */
        if (status != KP_UNAVAILABLE) {
            status = ask_forge(&found.access, who, call, owner->forge.repo, &why);
            if (status != KP_OK)
                kp_log(KP_LOG_INFO, (kp_log_subject){.project = owner->name},
                       "%s: cannot tell what %s may do: %s", owner->name, who->session.name,
                       why.message);
        }
        if (status == KP_UNAUTHORIZED)
            return end_session(who, call, err);
        found.access = status == KP_OK ? found.access : PERSON_UNCONFIRMED;
        *KP_PUSH(call->arena, &who->known) = found;
        store_txn *txn;
        KP_TRY(service_write(&txn, call, err));
        KP_TRY(store_end(
            txn, store_forge_access_set(txn, who->session.id, found, &owner->forge, err), err));
    }
    return KP_OK;
}

kp_status person_check_access(person *who, const service_call *call, const project *only,
                              kp_error *err)
{
    project_list due = {0};
    KP_TRY(find_due(&due, who, call, only, err));
    if (due.count == 0)
        return KP_OK;
    /* A page sends several requests at once, and a refresh token works only once. */
    pthread_mutex_t *lock = &call->service->session_locks[who->session.id % SESSION_LOCKS];
    pthread_mutex_lock(lock);
    kp_status status = check_due(who, call, only, err);
    pthread_mutex_unlock(lock);
    return status;
}

person_access person_access_to(const person *who, int64_t project_id)
{
    for (size_t i = 0; i < who->known.count; i++)
        if (who->known.items[i].project_id == project_id)
            return who->known.items[i].access;
    return PERSON_NONE;
}
