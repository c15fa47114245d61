#include "core/base/crypto.h"
#include "core/base/log.h"
#include "server/service/outbox/project_forge.h"
#include "server/service/pulls/commands.h"
#include "server/service/pulls/notices.h"
#include "server/service/pulls/pulls.h"

#include <inttypes.h>
#include <stdlib.h>

static kp_status open_context(notice_context *out, const project_forge *on, kp_error *err)
{
    /* GitLab takes a megabyte, which nobody would read. */
    enum { LONGEST_COMMENT_BYTES = 65000 };
    size_t limit = on->api->comment_limit_bytes;
    *out = (notice_context){lineage_of(NULL, on->call->arena, on->owner->id), on->owner,
                            on->public_url,
                            limit < LONGEST_COMMENT_BYTES ? limit : LONGEST_COMMENT_BYTES};
    return service_read(&out->in.txn, on->call, err);
}

/* An earlier attempt may have arrived though we saw it fail, so then the forge's state is unknown.
 */
static bool is_news(const outbox_entry *entry, const char *hash)
{
    return entry->attempts > 1 || !kp_equal(hash, entry->posted_hash);
}

static kp_status deliver_status(outbox_entry *entry, const project_forge *on, kp_error *err)
{
    kp_arena *arena = on->call->arena;
    notice_context context;
    forge_check check;
    KP_TRY(open_context(&context, on, err));
    kp_status status =
        store_end(context.in.txn, notice_status(&check, &context, entry->subject, err), err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status;
    const char *hash = kp_sha256(
        arena, kp_str_of(kp_sprintf(arena, "%d %s %s", check.state, check.url, check.description)));
    enum { WAITING_ATTEMPTS = 6 }; /* With their pauses, about a minute. */
    check.may_wait = entry->attempts <= WAITING_ATTEMPTS;
    if (is_news(entry, hash) || (on->api->has_pipelines && check.pull))
        KP_TRY(on->api->post_check(on->client, arena, &check, err));
    entry->posted_hash = hash;
    return KP_OK;
}

static kp_status deliver_comment(outbox_entry *entry, const project_forge *on, kp_error *err)
{
    kp_arena *arena = on->call->arena;
    int64_t number = strtoll(entry->subject, NULL, 10);
    notice_context context;
    comment_notice comment;
    KP_TRY(open_context(&context, on, err));
    kp_status status =
        store_end(context.in.txn, notice_comment(&comment, &context, number, err), err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status;
    const char *hash = kp_sha256(arena, kp_str_of(comment.text));
    if (!is_news(entry, hash) ||
        (comment.only_as_edit && !entry->comment_id && entry->attempts == 1))
        return KP_OK;

    status = entry->comment_id ? on->api->save_comment(&entry->comment_id, on->client, arena,
                                                       number, comment.text, err)
                               : KP_NOT_FOUND;
    /* It was deleted, is another account's by now, or was added without our hearing of it. */
    if (status == KP_NOT_FOUND || status == KP_FORBIDDEN) {
        KP_TRY(on->api->find_comment(&entry->comment_id, on->client, arena, number, comment.marker,
                                     err));
        status = entry->comment_id || !comment.only_as_edit
                     ? on->api->save_comment(&entry->comment_id, on->client, arena, number,
                                             comment.text, err)
                     : KP_OK;
    }
    KP_TRY(status);
    entry->posted_hash = hash;
    return KP_OK;
}

/* The entry ends in the command's own transaction, so that no crash can have it obeyed twice. */
static kp_status obey(const intake *in, const outbox_entry *entry, const forge_pull *news,
                      const stored_command *command, kp_error *err)
{
    if (news)
        KP_TRY(pull_follow(in, news, err));
    KP_TRY(command_obey(in, command, err));
    return store_outbox_finish(in->txn, entry, err);
}

static kp_status read_command(stored_command *command, bool *pull_known, store_txn *txn,
                              const outbox_entry *entry, kp_error *err)
{
    KP_TRY(
        store_command_get(command, txn, entry->project_id, strtoll(entry->subject, NULL, 10), err));
    pull_request pull;
    kp_status status = store_pull_get(&pull, txn, entry->project_id, command->comment.pull, err);
    *pull_known = pull.fetch_ref != NULL;
    return status == KP_NOT_FOUND ? KP_OK : status;
}

static kp_status deliver_command(outbox_entry *entry, const project_forge *on, kp_error *err)
{
    kp_arena *arena = on->call->arena;
    store_txn *txn;
    stored_command command;
    bool pull_known = false, may_write;
    KP_TRY(service_read(&txn, on->call, err));
    KP_TRY(store_end(txn, read_command(&command, &pull_known, txn, entry, err), err));
    KP_TRY(on->api->author_may_write(&may_write, on->client, arena, &command.comment, err));
    if (!may_write) { /* No answer, or anyone could make us write. */
        kp_log(KP_LOG_INFO, (kp_log_subject){.project = on->owner->name},
               "%s: ignored a command in pull request %" PRId64 " from %s, who lacks write access",
               on->owner->name, command.comment.pull, command.comment.author);
        return KP_OK;
    }
    forge_pull news;
    if (!pull_known)
        KP_TRY(on->api->get_pull(&news, on->client, arena, command.comment.pull, err));
    intake in = {.call = on->call, .owner = on->owner, .outcome = &(event_outcome){0}};
    KP_TRY(service_write(&in.txn, on->call, err));
    KP_TRY(intake_end(&in, obey(&in, entry, pull_known ? NULL : &news, &command, err), err));
    entry->id = 0; /* Another entry may have that id by now. */
    return KP_OK;
}

kp_status outbox_deliver(outbox_entry *entry, const project_forge *on, kp_error *err)
{
    static kp_status (*const by_kind[])(outbox_entry *, const project_forge *,
                                        kp_error *) = {[OUTBOX_STATUS] = deliver_status,
                                                       [OUTBOX_COMMENT] = deliver_comment,
                                                       [OUTBOX_COMMAND] = deliver_command};
    return by_kind[entry->kind](entry, on, err);
}
