#include "server/service/outbox/sender.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/map.h"
#include "server/service/outbox/outgoing_webhook.h"
#include "server/service/outbox/pace.h"
#include "server/service/outbox/project_forge.h"

#include <stdatomic.h>

enum {
    IDLE_MS = 100,
    LOOK_FOR_POLLS_MS = 500,
    LONGEST_OUTAGE_WAIT_MS = 2 * 60000,
    LONGEST_REFUSAL_WAIT_MS = 3600000,
    MOST_REFUSALS = 36, /* About a day. */
};

/* A project's client, which holds its connection and an App's token. */
typedef struct {
    int64_t project_id;
    kp_arena *arena;
    const char *settings; /* Those that it was opened with. */
    forge_client *client;
    int64_t outages; /* In a row. */
    int64_t poll_began_ms;
} line;

typedef struct {
    service *backend;
    const char *public_url;
    pthread_t thread;
    atomic_bool stopping;
    kp_arena arena; /* The thread's own. */
    KP_LIST(line) lines;
    kp_map paces; /* By account, since projects can share one. */
} outbox_sender;

static bool is_stopping(void *self)
{
    return ((outbox_sender *)self)->stopping;
}

/* It holds until the next call. */
static line *line_of(outbox_sender *self, int64_t project_id)
{
    for (size_t i = 0; i < self->lines.count; i++)
        if (self->lines.items[i].project_id == project_id)
            return &self->lines.items[i];
    line *fresh = KP_PUSH(&self->arena, &self->lines);
    *fresh = (line){project_id, kp_arena_nested(&self->arena), .client = NULL};
    return fresh;
}

static kp_status set_out(project_forge *out, outbox_sender *self, const service_call *call,
                         const project *owner, kp_error *err)
{
    const forge_settings *given = &owner->forge;
    const char *const parts[] = {given->kind,  given->api_url, given->repo,
                                 given->token, given->app_id,  given->app_key};
    kp_buf settings = {.arena = call->arena};
    for (size_t i = 0; i < KP_COUNT(parts); i++)
        kp_buf_printf(&settings, "%s\n", parts[i] ? parts[i] : "");
    line *held = line_of(self, owner->id);
    *out = (project_forge){call, owner, .public_url = self->public_url};
    if (!kp_equal(held->settings, kp_buf_text(&settings))) {
        kp_arena_free(held->arena);
        held->settings = NULL;
        KP_TRY(forge_client_open(&held->client, held->arena, given, is_stopping, self, err));
        held->settings = kp_strdup(held->arena, kp_buf_text(&settings));
    }
    out->client = held->client;
    return forge_find(&out->api, given->kind, err);
}

static write_pace *pace_of(outbox_sender *self, kp_arena *scratch, const forge_settings *settings)
{
    const char *account = kp_sprintf(scratch, "%s %s", settings->api_url ? settings->api_url : "",
                                     settings->app_id ? settings->app_id : settings->token);
    write_pace *pace = kp_map_get(&self->paces, account);
    if (!pace) {
        pace = KP_NEW(&self->arena, write_pace, 1);
        kp_map_put(&self->paces, &self->arena, kp_strdup(&self->arena, account), pace);
    }
    return pace;
}

static int64_t back_off_ms(int64_t failures, int64_t longest_ms)
{
    int64_t wait_ms = (int64_t)500 << (failures < 20 ? failures : 20);
    return wait_ms < longest_ms ? wait_ms : longest_ms;
}

/* An outage or a rate limit pauses the whole project, and that outlasts a restart. */
static kp_status note_call(outbox_sender *self, store_txn *txn, const project_forge *on,
                           kp_status outcome, const char *why, int64_t polled_ms, kp_error *err)
{
    line *held = line_of(self, on->owner->id);
    held->outages = outcome == KP_UNAVAILABLE ? held->outages + 1 : 0;
    int64_t paused_ms = 0;
    if (held->outages) {
        int64_t asked_ms = on->client ? forge_client_retry_after_ms(on->client) : 0;
        int64_t own_ms = back_off_ms(held->outages, LONGEST_OUTAGE_WAIT_MS);
        paused_ms = kp_unix_ms() + (asked_ms > own_ms ? asked_ms : own_ms);
    }
    if (why && !kp_equal(why, on->owner->forge_error))
        kp_log(KP_LOG_WARNING, (kp_log_subject){.project = on->owner->name}, "%s: %s",
               on->owner->name, why);
    return store_project_note_call(txn, on->owner->id, why, paused_ms, polled_ms, err);
}

/* If its account has written enough for now, it pauses the project instead, and zeroes the id. */
static kp_status begin_attempt(outbox_entry *entry, project *owner, outbox_sender *self,
                               store_txn *txn, const service_call *call, kp_error *err)
{
    const forge *kind;
    KP_TRY(store_outbox_next(entry, txn, call->now_ms, err));
    KP_TRY(store_project_get(owner, txn, entry->project_id, err));
    KP_TRY(forge_find(&kind, owner->forge.kind, err));
    int64_t wait_ms = entry->kind == OUTBOX_ANNOUNCEMENT
                          ? 0
                          : write_pace_wait_ms(pace_of(self, call->arena, &owner->forge),
                                               kind->writes_a_minute, kp_monotonic_ms());
    if (wait_ms) {
        entry->id = 0;
        return store_project_note_call(txn, owner->id, owner->forge_error, call->now_ms + wait_ms,
                                       0, err);
    }
    entry->attempts++;
    return store_outbox_defer(txn, entry, 0, err);
}

static kp_status end_attempt(store_txn *txn, outbox_entry *entry, kp_status outcome, kp_error *err)
{
    if (outcome == KP_OK)
        return store_outbox_finish(txn, entry, err);
    if (outcome == KP_UNAVAILABLE) { /* It is no refusal, so it counts only as a doubt. */
        entry->attempts = 1;
        return store_outbox_defer(txn, entry, 0, err);
    }
    if (entry->attempts < MOST_REFUSALS)
        return store_outbox_defer(
            txn, entry, kp_unix_ms() + back_off_ms(entry->attempts, LONGEST_REFUSAL_WAIT_MS), err);
    entry->posted_hash = "";
    return store_outbox_finish(txn, entry, err);
}

/* It is no call to the forge, so its failure pauses nothing else. */
static kp_status announce(outbox_sender *self, const service_call *call, const project *owner,
                          outbox_entry *entry, kp_error *err)
{
    kp_error why;
    announcer via = {call, owner, self->public_url, is_stopping, self};
    kp_status outcome = announcement_send(entry, &via, &why);
    if (outcome == KP_CANCELLED)
        return KP_OK;
    if (outcome != KP_OK && !kp_equal(why.message, owner->notify_error))
        kp_log(KP_LOG_WARNING, (kp_log_subject){.project = owner->name}, "%s: %s", owner->name,
               why.message);
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = end_attempt(txn, entry, outcome == KP_OK ? KP_OK : KP_FAILED, err);
    if (status == KP_OK)
        status = store_project_note_announcement(txn, owner->id,
                                                 outcome == KP_OK ? NULL : why.message, err);
    return store_end(txn, status, err);
}

/* KP_NOT_FOUND if nothing is due. */
static kp_status deliver_next(outbox_sender *self, const service_call *call, kp_error *err)
{
    store_txn *txn;
    outbox_entry entry;
    project owner = {0};
    KP_TRY(service_read(&txn, call, err)); /* Mostly there is nothing, and writers need not wait. */
    KP_TRY(store_end(txn, store_outbox_next(&entry, txn, call->now_ms, err), err));
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, begin_attempt(&entry, &owner, self, txn, call, err), err));
    if (!entry.id)
        return KP_OK;
    if (entry.kind == OUTBOX_ANNOUNCEMENT)
        return announce(self, call, &owner, &entry, err);

    project_forge on;
    kp_error why;
    const char *hash_before = entry.posted_hash;
    kp_status outcome = set_out(&on, self, call, &owner, &why);
    if (outcome == KP_OK)
        outcome = outbox_deliver(&entry, &on, &why);
    if (on.client)
        write_pace_note(pace_of(self, call->arena, &owner.forge),
                        forge_client_take_writes(on.client), kp_monotonic_ms());
    if (outcome == KP_CANCELLED)
        return KP_OK;
    KP_TRY(service_write(&txn, call, err));
    bool waits_for_pipeline = outcome == KP_CONFLICT && entry.kind == OUTBOX_STATUS;
    bool tells_nothing =
        waits_for_pipeline || (outcome == KP_OK && kp_equal(hash_before, entry.posted_hash));
    kp_status status = end_attempt(txn, &entry, outcome, err);
    if (status == KP_OK && !tells_nothing)
        status = note_call(self, txn, &on, outcome, outcome == KP_OK ? NULL : why.message, 0, err);
    return store_end(txn, status, err);
}

static kp_status poll_project(outbox_sender *self, const service_call *call, const project *owner,
                              kp_error *err)
{
    project_forge on;
    kp_error why;
    kp_status outcome = set_out(&on, self, call, owner, &why);
    if (outcome == KP_OK)
        outcome = forge_poll(&on, &why);
    if (outcome == KP_CANCELLED)
        return KP_OK;
    if (outcome != KP_OK)
        kp_error_prefix(&why, "polling");
    /* A token that reads well may still be unable to post. */
    bool keeps_error = owner->forge_error && !kp_after(owner->forge_error, "polling");
    const char *error = outcome != KP_OK ? why.message : keeps_error ? owner->forge_error : NULL;
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(
        txn, note_call(self, txn, &on, outcome, error, outcome == KP_OK ? call->now_ms : 0, err),
        err);
}

/* Polls the project that has waited longest beyond its interval, if there is one. */
static kp_status poll_next(outbox_sender *self, const service_call *call, kp_error *err)
{
    store_txn *txn;
    project_list all;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_projects_all(&all, txn, err), err));
    const project *chosen = NULL;
    int64_t earliest_ms = call->now_ms;
    for (size_t i = 0; i < all.count; i++) {
        const project *owner = &all.items[i];
        if (!owner->poll_ms || !forge_can_post(&owner->forge) || owner->paused_ms > call->now_ms)
            continue;
        int64_t due_ms = line_of(self, owner->id)->poll_began_ms + owner->poll_ms;
        if (due_ms <= earliest_ms) {
            earliest_ms = due_ms;
            chosen = owner;
        }
    }
    if (!chosen)
        return KP_OK;
    line_of(self, chosen->id)->poll_began_ms = call->now_ms;
    return poll_project(self, call, chosen, err);
}

static void *work(void *context)
{
    outbox_sender *self = context;
    for (int64_t looked_ms = 0; !self->stopping;) {
        kp_arena scratch = {0};
        kp_error err;
        service_call call = {self->backend, &scratch, .now_ms = kp_unix_ms()};
        kp_status status;
        if (kp_monotonic_ms() - looked_ms >= LOOK_FOR_POLLS_MS) {
            status = poll_next(self, &call, &err);
            looked_ms = kp_monotonic_ms();
        } else {
            status = deliver_next(self, &call, &err);
        }
        kp_arena_free(&scratch);
        if (status != KP_OK && status != KP_NOT_FOUND)
            kp_log_warning("the outbox: %s", err.message);
        if (status != KP_OK)
            kp_sleep_ms(status == KP_NOT_FOUND ? IDLE_MS : 10 * IDLE_MS);
    }
    kp_arena_free(&self->arena);
    return NULL;
}

static void stop(void *context)
{
    outbox_sender *self = context;
    self->stopping = true;
    pthread_join(self->thread, NULL);
}

kp_status outbox_sender_start(kp_arena *arena, service *backend, const char *public_url,
                              kp_error *err)
{
    outbox_sender *self = KP_NEW(arena, outbox_sender, 1);
    self->backend = backend;
    self->public_url = public_url;
    if (pthread_create(&self->thread, NULL, work, self) != 0)
        return kp_fail(err, KP_FAILED, "cannot start the thread that posts to forges");
    kp_arena_defer(arena, stop, self);
    return KP_OK;
}
