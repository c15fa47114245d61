#include "server/service/pulls/warming.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "server/service/access/projects.h"
#include "server/service/pulls/overview.h"
#include "server/service/results/report_view.h"

/* The answers of more projects than this would push each other out of the memo. */
enum { MOST_WAITING = 16 };
enum { QUIET_MS = 1000, IDLE_MS = 50 };
/* As many as the dashboard's overview shows. */
enum { SHOWN_COMMITS = 5, SHOWN_PULLS = 10 };

typedef struct {
    int64_t project_id, changed_ms;
} waiting_project;

struct warming {
    pthread_mutex_t lock;
    waiting_project waiting[MOST_WAITING];
    size_t count;
    pthread_t thread;
    _Atomic bool stopping;
};

warming *warming_new(kp_arena *arena)
{
    warming *self = KP_NEW(arena, warming, 1);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return self;
}

void warming_note_change(service *backend, int64_t project_id, int64_t now_ms)
{
    warming *self = backend->warming;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    size_t index = 0;
    while (index < self->count && self->waiting[index].project_id != project_id)
        index++;
    if (index < MOST_WAITING) {
        self->waiting[index] = (waiting_project){project_id, now_ms};
        self->count += index == self->count;
    }
    pthread_mutex_unlock(&self->lock);
}

/* The project that has been quiet the longest; 0 if none has been for long enough. */
static int64_t take_quiet(warming *self, int64_t now_ms)
{
    int64_t project_id = 0;
    pthread_mutex_lock(&self->lock);
    waiting_project *oldest = self->waiting;
    for (size_t i = 1; i < self->count; i++)
        oldest = self->waiting[i].changed_ms < oldest->changed_ms ? &self->waiting[i] : oldest;
    if (self->count && now_ms - oldest->changed_ms >= QUIET_MS) {
        project_id = oldest->project_id;
        *oldest = self->waiting[--self->count];
    }
    pthread_mutex_unlock(&self->lock);
    return project_id;
}

/* Whoever asks for a page that cannot be made hears why. */
static void warm_page(const service_call *call, report_source source)
{
    if (call->service->warming->stopping)
        return;
    kp_arena brief = {0};
    service_call apart = {call->service, &brief, .now_ms = call->now_ms};
    report_page page;
    kp_error why;
    if (report_first_page(&page, &apart, source, FIRST_PAGE_ROWS, &why) != KP_OK)
        kp_log(KP_LOG_DEBUG, (kp_log_subject){0}, "a report was not made ahead: %s", why.message);
    kp_arena_free(&brief);
}

/* The lists grow by one at a time, so that a stop waits for no more than one report. */
static kp_status warm(const service_call *call, int64_t project_id, kp_error *err)
{
    const warming *self = call->service->warming;
    const project owner = {.id = project_id};
    const char *branch;
    commit_verdicts commits = {0};
    pull_verdicts pulls = {0};
    KP_TRY(project_default_branch(&branch, call, project_id, err));
    for (size_t had = 0; had < SHOWN_COMMITS && had == commits.count && !self->stopping; had++)
        KP_TRY(overview_branch(&commits, call, &owner, branch, (int64_t)had + 1, err));
    for (size_t had = 0; had < SHOWN_PULLS && had <= pulls.count && !self->stopping; had++)
        KP_TRY(overview_pulls(&pulls, call, &owner, (store_page){.limit = (int64_t)had + 2}, err));
    for (size_t i = 0; i < commits.count; i++)
        if (commits.items[i].now.has_report)
            warm_page(call, (report_source){project_id, .head = commits.items[i].commit.sha});
    for (size_t i = 0; i < pulls.count; i++)
        if (pulls.items[i].now.has_report)
            warm_page(call, (report_source){project_id, .pull = pulls.items[i].pull.number});
    return KP_OK;
}

kp_status warming_step(service *backend, int64_t now_ms, kp_error *err)
{
    int64_t project_id = take_quiet(backend->warming, now_ms);
    if (!project_id)
        return kp_fail(err, KP_NOT_FOUND, "no project is waiting");
    kp_arena scratch = {0};
    service_call call = {backend, &scratch, .now_ms = kp_unix_ms()};
    kp_status status = warm(&call, project_id, err);
    kp_arena_free(&scratch);
    return status;
}

/* It rests for as long as it has worked, and so takes at most half of a core. */
static void *work(void *context)
{
    service *backend = context;
    for (int64_t rested_ms = 0; !backend->warming->stopping; kp_sleep_ms(IDLE_MS)) {
        int64_t start_ms = kp_monotonic_ms();
        if (start_ms < rested_ms)
            continue;
        kp_error err;
        kp_status status = warming_step(backend, start_ms, &err);
        if (status != KP_OK && status != KP_NOT_FOUND)
            kp_log_warning("judging ahead: %s", err.message);
        rested_ms = 2 * kp_monotonic_ms() - start_ms;
    }
    return NULL;
}

static void stop(void *context)
{
    warming *self = context;
    self->stopping = true;
    pthread_join(self->thread, NULL);
}

kp_status warming_start(kp_arena *arena, service *backend, kp_error *err)
{
    store_txn *txn;
    project_list all = {0};
    KP_TRY(store_read(&txn, backend->db, arena, err));
    KP_TRY(store_end(txn, store_projects_all(&all, txn, err), err));
    for (size_t i = 0; i < all.count; i++)
        warming_note_change(backend, all.items[i].id, kp_monotonic_ms());
    if (pthread_create(&backend->warming->thread, NULL, work, backend) != 0)
        return kp_fail(err, KP_FAILED, "cannot start the thread that judges ahead");
    kp_arena_defer(arena, stop, backend->warming);
    return KP_OK;
}
