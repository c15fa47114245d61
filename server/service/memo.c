#include "server/service/memo.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 512, MOST_BYTES = 32 << 20, LARGEST_ENTRY_BYTES = 4 << 20 };

/* Only `changes` and `used` ever change, under the memo's lock. */
typedef struct {
    kp_arena arena;
    const char *key;
    kp_str answer;
    store_reads reads;
    int64_t changes; /* The store's count when the reads last held. */
    uint64_t used;
    size_t holders; /* The memo, and each call that is checking it. */
} entry;

/* An answer that some call is computing. It lives on that call's stack. */
typedef struct pending {
    const char *key;
    struct pending *next;
} pending;

struct memo {
    pthread_mutex_t lock;
    pthread_cond_t computed;
    pending *pending;
    entry *entries[MOST_ENTRIES];
    size_t count, bytes;
    uint64_t uses;
};

static void let_go(entry *kept)
{
    if (--kept->holders)
        return;
    kp_arena_free(&kept->arena);
    free(kept);
}

static void forget(memo *self, size_t index)
{
    entry *kept = self->entries[index];
    self->entries[index] = self->entries[--self->count];
    self->bytes -= kept->arena.total_bytes;
    let_go(kept);
}

static void forget_all(void *object)
{
    for (memo *self = object; self->count;)
        forget(self, 0);
}

memo *memo_new(kp_arena *arena)
{
    memo *self = KP_NEW(arena, memo, 1);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->computed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    kp_arena_defer(arena, forget_all, self);
    return self;
}

/* The count if there is none. */
static size_t index_of(const memo *self, const char *key)
{
    size_t index = 0;
    while (index < self->count && !kp_equal(self->entries[index]->key, key))
        index++;
    return index;
}

static size_t least_lately_used(const memo *self)
{
    size_t index = 0;
    for (size_t i = 1; i < self->count; i++)
        index = self->entries[i]->used < self->entries[index]->used ? i : index;
    return index;
}

static void keep(memo *self, entry *fresh)
{
    size_t index = index_of(self, fresh->key);
    if (index < self->count)
        forget(self, index);
    while (self->count == MOST_ENTRIES || self->bytes + fresh->arena.total_bytes > MOST_BYTES)
        forget(self, least_lately_used(self));
    fresh->holders++;
    fresh->used = ++self->uses;
    self->bytes += fresh->arena.total_bytes;
    self->entries[self->count++] = fresh;
}

static bool reads_hold(const service_call *call, const entry *kept)
{
    store_txn *txn;
    kp_error unread;
    if (service_read(&txn, call, &unread) != KP_OK)
        return false;
    bool holds = store_reads_still_hold(txn, &kept->reads);
    return store_end(txn, KP_OK, &unread) == KP_OK && holds;
}

/* The check runs outside the lock, as it can take some milliseconds. */
static bool recall(kp_str *out, memo *self, const service_call *call, const char *key,
                   int64_t changes)
{
    pthread_mutex_lock(&self->lock);
    size_t index = index_of(self, key);
    entry *kept = index < self->count ? self->entries[index] : NULL;
    bool holds = kept && kept->changes == changes;
    if (kept)
        kept->holders++;
    pthread_mutex_unlock(&self->lock);
    if (!kept)
        return false;

    holds = holds || reads_hold(call, kept);
    if (holds)
        *out = (kp_str){kp_str_copy(call->arena, kept->answer), kept->answer.size};
    pthread_mutex_lock(&self->lock);
    if (holds)
        kept->changes = changes;
    kept->used = ++self->uses;
    let_go(kept);
    pthread_mutex_unlock(&self->lock);
    return holds;
}

static bool is_pending(const memo *self, const char *key)
{
    const pending *other = self->pending;
    while (other && !kp_equal(other->key, key))
        other = other->next;
    return other != NULL;
}

/* Waits while another call computes the same answer, and tells whether one did. Otherwise `mine`
 * is pending from now on. */
static bool await_another(memo *self, pending *mine)
{
    pthread_mutex_lock(&self->lock);
    bool has_waited = false;
    for (; is_pending(self, mine->key); has_waited = true)
        pthread_cond_wait(&self->computed, &self->lock);
    if (!has_waited) {
        mine->next = self->pending;
        self->pending = mine;
    }
    pthread_mutex_unlock(&self->lock);
    return has_waited;
}

static void end_pending(memo *self, const pending *mine)
{
    pthread_mutex_lock(&self->lock);
    pending **link = &self->pending;
    while (*link != mine)
        link = &(*link)->next;
    *link = mine->next;
    pthread_cond_broadcast(&self->computed);
    pthread_mutex_unlock(&self->lock);
}

static kp_status compute(kp_str *out, entry *fresh, service_call call, memo_question question,
                         kp_error *err)
{
    store_txn *txn;
    call.reads = &fresh->reads;
    KP_TRY(service_read(&txn, &call, err));
    KP_TRY(store_end(txn, store_read_benchmarks_version(txn, question.project_id, err), err));
    KP_TRY(question.compute(out, &call, question.context, err));
    fresh->answer = (kp_str){kp_str_copy(&fresh->arena, *out), out->size};
    return KP_OK;
}

static kp_status recall_or_compute(kp_str *out, const service_call *call, memo_question question,
                                   const char *key, kp_error *err)
{
    memo *self = call->service->memo;
    /* Taken before any read, so that a write meanwhile has the entry checked again. */
    int64_t changes = store_changes(call->service->db);
    if (recall(out, self, call, key, changes))
        return KP_OK;

    entry *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return kp_fail(err, KP_FAILED, "out of memory");
    *fresh = (entry){.reads.arena = &fresh->arena, .changes = changes, .holders = 1};
    fresh->key = kp_strdup(&fresh->arena, key);
    kp_status status = compute(out, fresh, *call, question, err);
    pthread_mutex_lock(&self->lock);
    if (status == KP_OK && fresh->arena.total_bytes <= LARGEST_ENTRY_BYTES)
        keep(self, fresh);
    let_go(fresh);
    pthread_mutex_unlock(&self->lock);
    return status;
}

kp_status memo_answer(kp_str *out, const service_call *call, memo_question question, kp_error *err)
{
    memo *self = call->service->memo;
    if (!self)
        return question.compute(out, call, question.context, err);
    pending mine = {
        .key = kp_sprintf(call->arena, "%" PRId64 " %s", question.project_id, question.key)};
    /* Those who waited go on together, so that an answer too large to keep makes no queue. */
    bool has_waited = await_another(self, &mine);
    kp_status status = recall_or_compute(out, call, question, mine.key, err);
    if (!has_waited)
        end_pending(self, &mine);
    return status;
}
