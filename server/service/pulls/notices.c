#include "server/service/pulls/notices.h"

#include "core/report/markdown_escape.h"
#include "core/report/render.h"
#include "core/report/wording.h"
#include "server/service/pulls/pulls.h"
#include "server/service/results/reports.h"

#include <inttypes.h>
#include <string.h>

/* For what stands around the report, of which a note and a job's reason are the longest. */
enum { FRAME_BYTES = 5000, LONGEST_REASON_BYTES = 2000 };

static const char *address(const notice_context *context, const char *kind, int64_t id)
{
    return kp_sprintf(context->in.arena, "%s/projects/%s/%s/%" PRId64, context->public_url,
                      context->owner->name, kind, id);
}

/* The more it stands in the way of a merge, the higher. */
static int gravity(forge_check_state state)
{
    static const int order[] = {
        [CHECK_PASS] = 0,    [CHECK_NEUTRAL] = 1, [CHECK_CANCELLED] = 2, [CHECK_QUEUED] = 3,
        [CHECK_RUNNING] = 4, [CHECK_ERROR] = 5,   [CHECK_FAIL] = 6};
    return order[state];
}

static head_state of_job(const notice_context *context, const job *cause)
{
    static const struct {
        forge_check_state state;
        const char *word;
    } by_state[] = {[JOB_HELD] = {CHECK_QUEUED, "Held"},
                    [JOB_QUEUED] = {CHECK_QUEUED, "Queued"},
                    [JOB_RUNNING] = {CHECK_RUNNING, "Measuring"},
                    [JOB_FAILED] = {CHECK_ERROR, "Could not run"},
                    [JOB_CANCELLED] = {CHECK_CANCELLED, "Cancelled"}};
    const char *reason = cause->reason ? cause->reason : "";
    return (head_state){by_state[cause->state].state,
                        kp_sprintf(context->in.arena, "%s%s%.*s", by_state[cause->state].word,
                                   *reason ? ": " : "", (int)strcspn(reason, "\n"), reason),
                        address(context, "jobs", cause->id), .cause = cause};
}

static head_state of_report(kp_arena *arena, const kp_report *report, const char *url)
{
    static const forge_check_state by_conclusion[] = {[KP_PASS] = CHECK_PASS,
                                                      [KP_NEUTRAL] = CHECK_NEUTRAL,
                                                      [KP_INCOMPLETE] = CHECK_ERROR,
                                                      [KP_FAIL] = CHECK_FAIL};
    return (head_state){by_conclusion[report->conclusion],
                        kp_sprintf(arena, "%s%s", report->summary, kp_totals_text(arena, report)),
                        url, .report = report};
}

/* The first that has not ended, else one that is needed and gave no report; else NULL. */
static const job *obstacle(const job_list *jobs)
{
    const job *found = NULL;
    for (size_t i = 0; i < jobs->count; i++) {
        const job *member = &jobs->items[i];
        if (!job_has_ended(member))
            return member;
        if (member->state != JOB_DONE && job_is_needed(member) &&
            (!found || member->state == JOB_FAILED))
            found = member;
    }
    return found;
}

/* KP_NOT_FOUND if the head has no job and no results. */
static kp_status assess(head_state *out, const notice_context *context, const job_list *jobs,
                        const char *head, const char *url, kp_error *err)
{
    kp_arena *arena = context->in.arena;
    kp_report *report = KP_NEW(arena, kp_report, 1);
    job *instead = KP_NEW(arena, job, 1);
    KP_TRY(report_of_jobs_in(report, instead, context->in, jobs, head, err));
    const job *in_the_way = obstacle(jobs);
    if (instead->id) {
        *out = of_job(context, in_the_way ? in_the_way : instead);
        return KP_OK;
    }
    *out = of_report(arena, report, url);
    if (in_the_way && !job_has_ended(in_the_way) && report->conclusion != KP_FAIL)
        *out = of_job(context, in_the_way);
    out->report = report;
    return KP_OK;
}

static kp_status of_pull(head_state *out, job_list *jobs, const notice_context *context,
                         const pull_request *pull, kp_error *err)
{
    kp_arena *arena = context->in.arena;
    KP_TRY(store_job_of_pull(jobs, context->in.txn, pull, err));
    kp_status status =
        assess(out, context, jobs, pull->head, address(context, "pulls", pull->number), err);
    bool called_off =
        status == KP_OK && out->state == CHECK_CANCELLED && !out->report && !out->cause->in_ci;
    if (pull->wanted || pull->closed || (status != KP_NOT_FOUND && !called_off))
        return status;
    /* A required check that never came would keep the pull request from being merged. */
    *out =
        (head_state){CHECK_NEUTRAL,
                     kp_sprintf(arena, "Not judged: %s", pull_why_unwanted(arena, context->owner)),
                     kp_sprintf(arena, "%s/projects/%s", context->public_url, context->owner->name),
                     .cause = NULL};
    return KP_OK;
}

kp_status head_state_of_pull(head_state *out, const notice_context *context,
                             const pull_request *pull, kp_error *err)
{
    job_list jobs;
    return of_pull(out, &jobs, context, pull, err);
}

kp_status head_state_of_push(head_state *out, const notice_context *context, const char *sha,
                             kp_error *err)
{
    job_list jobs;
    KP_TRY(store_job_of_commit(&jobs, context->in.txn, context->owner->id, sha, err));
    if (jobs.count && jobs.items[0].origin == ORIGIN_PUSH)
        return assess(out, context, &jobs, sha, NULL, err);
    kp_report *report = KP_NEW(context->in.arena, kp_report, 1);
    KP_TRY(report_of_commits_in(report, context->in, NULL, sha, err));
    *out = of_report(context->in.arena, report, NULL);
    return KP_OK;
}

/* A merge queue's commit that no runner is to measure is judged by CI or by uploads, or not at all.
 */
static kp_status of_own_jobs(head_state *out, const notice_context *context, const job_list *jobs,
                             const char *sha, kp_error *err)
{
    kp_arena *arena = context->in.arena;
    job_list meant = {0};
    for (size_t i = 0; i < jobs->count; i++)
        if (!kp_equal(jobs->items[i].reason, ONLY_ON_REQUEST))
            *KP_PUSH(arena, &meant) = jobs->items[i];
    if (meant.count)
        return assess(out, context, &meant, sha, address(context, "jobs", meant.items[0].id), err);
    const char *url = kp_sprintf(arena, "%s/projects/%s/compare?head=%s", context->public_url,
                                 context->owner->name, sha);
    kp_report *report = KP_NEW(arena, kp_report, 1);
    kp_status status = report_of_commits_in(report, context->in, NULL, sha, err);
    *out = status == KP_OK
               ? of_report(arena, report, url)
               : (head_state){CHECK_NEUTRAL, "Not judged: " ONLY_ON_REQUEST, .url = url};
    return status == KP_NOT_FOUND ? KP_OK : status;
}

/* Anyone can open a pull request that is held or not measured, for any commit. */
static bool is_idle(const head_state *one)
{
    return !one->report && (!one->cause || one->cause->state == JOB_HELD);
}

static bool outweighs(const head_state *one, const head_state *other)
{
    return is_idle(one) != is_idle(other) ? is_idle(other)
                                          : gravity(one->state) > gravity(other->state);
}

/* A status is the commit's, so of several pull requests for it, the worst counts. Once they are all
 * closed, it belongs to the push that merged it, if there was one. */
static kp_status of_commit(head_state *out, forge_check *place, const notice_context *context,
                           const char *sha, kp_error *err)
{
    pull_list pulls;
    job_list jobs, newest;
    KP_TRY(store_pulls_at(&pulls, context->in.txn, context->owner->id, sha, err));
    KP_TRY(store_job_of_commit(&newest, context->in.txn, context->owner->id, sha, err));
    bool any_open = false, merged = newest.count && newest.items[0].origin != ORIGIN_PULL_REQUEST;
    for (size_t i = 0; i < pulls.count; i++)
        any_open |= !pulls.items[i].closed;

    *out = (head_state){0};
    for (size_t i = 0; i < pulls.count; i++) {
        head_state one;
        if (pulls.items[i].closed && (any_open || merged))
            continue;
        kp_status status = of_pull(&one, &jobs, context, &pulls.items[i], err);
        if (status == KP_NOT_FOUND)
            continue;
        KP_TRY(status);
        if (!out->headline || outweighs(&one, out)) {
            *out = one;
            place->pull = pulls.items[i].number;
            place->branch = pulls.items[i].from_fork ? NULL : pulls.items[i].branch;
        }
    }
    if (out->headline && !(merged && is_idle(out)))
        return KP_OK;
    if (newest.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "no event has queued %.7s", sha);
    place->pull = merged ? 0 : newest.items[0].pull;
    place->branch = newest.items[0].spec.untrusted ? NULL : newest.items[0].spec.head_branch;
    return of_own_jobs(out, context, &newest, sha, err);
}

kp_status notice_status(forge_check *out, const notice_context *context, const char *sha,
                        kp_error *err)
{
    kp_arena *arena = context->in.arena;
    head_state now;
    *out = (forge_check){.name = FORGE_CHECK_NAME, .commit = sha};
    KP_TRY(of_commit(&now, out, context, sha, err));
    out->state = now.state;
    out->description = now.headline;
    out->url = now.url;
    if (now.report)
        out->details = kp_render_markdown(arena, now.report).data;
    if (context->owner->informational && gravity(now.state) > gravity(CHECK_NEUTRAL)) {
        out->state = CHECK_NEUTRAL;
        out->description = kp_sprintf(arena, "Informational: %s", now.headline);
    }
    return KP_OK;
}

static void put_without_report(kp_buf *text, const head_state *now, const pull_request *pull)
{
    const char *mark = now->state == CHECK_ERROR                                   ? "❌"
                       : now->state == CHECK_QUEUED || now->state == CHECK_RUNNING ? "⏳"
                                                                                   : "⚪";
    /* Queued and running read alike, as each edit counts against the forge's rate limit. */
    bool is_under_way = now->cause && !now->cause->reason;
    kp_buf_printf(text, "## %s kernelpace: no verdict\n\n", mark);
    kp_markdown_text(text, is_under_way ? "Being measured" : now->headline);
    kp_buf_printf(text, ".\n\nThe head is `%.7s`", pull->head);
    if (pull->base)
        kp_buf_printf(text, ", and its base branch is at `%.7s`", pull->base);
    kp_buf_puts(text, ".\n\n");
    const char *output = now->cause && now->cause->reason ? strchr(now->cause->reason, '\n') : NULL;
    if (output)
        kp_markdown_block(text, kp_sprintf(text->arena, "%.*s", LONGEST_REASON_BYTES, output + 1));
}

static void put_remarks(kp_buf *text, const notice_context *context, const head_state *now,
                        const pull_request *pull, const job_list *jobs)
{
    if (now->cause && now->cause->state == JOB_HELD)
        kp_buf_printf(text,
                      "This would run the fork's code on the benchmark machine. Once you have read "
                      "it, and if you have write access, comment `/kernelpace approve %s`.\n\n",
                      pull->head);
    bool only_in_ci = jobs->count && jobs->items[0].in_ci;
    if (only_in_ci && now->state == CHECK_ERROR)
        kp_buf_puts(text, "To measure again, run the CI job again.\n\n");
    else if (!only_in_ci && now->report && now->report->conclusion == KP_INCOMPLETE)
        kp_buf_puts(text,
                    "To measure again, comment `/kernelpace run`, or for only some benchmarks "
                    "`/kernelpace run PATTERN`.\n\n");
    else if (!only_in_ci && now->report && now->report->unaffected)
        kp_buf_puts(text, "To measure the unaffected too, comment `/kernelpace run`.\n\n");
    if (now->report && now->report->conclusion >= KP_INCOMPLETE && now->report->acceptable)
        kp_buf_puts(text, "To let this through as it is, comment `/kernelpace accept REASON`.\n\n");
    if (context->owner->informational)
        kp_buf_puts(text, "This check is informational, and blocks nothing.\n\n");
    if (!pull->note)
        return;
    kp_buf_puts(text, "> ");
    kp_markdown_text(text, pull->note);
    const job *newest = jobs->count ? &jobs->items[0] : NULL;
    if (newest && newest->spec.filter && newest->state == JOB_FAILED && now->report)
        kp_markdown_text(text,
                         kp_sprintf(text->arena, " It could not run: %.300s", newest->reason));
    kp_buf_puts(text, "\n\n");
}

kp_status notice_comment(comment_notice *out, const notice_context *context, int64_t number,
                         kp_error *err)
{
    kp_arena *arena = context->in.arena;
    pull_request pull;
    head_state now;
    job_list jobs;
    KP_TRY(store_pull_get(&pull, context->in.txn, context->owner->id, number, err));
    KP_TRY(of_pull(&now, &jobs, context, &pull, err));

    kp_buf text = {.arena = arena};
    out->marker = kp_sprintf(arena, "<!-- kernelpace %s -->", context->owner->key);
    kp_buf_printf(&text, "%s\n", out->marker);
    if (now.report) {
        kp_buf_append(&text, kp_render_markdown_within(arena, now.report,
                                                       context->limit_bytes - FRAME_BYTES));
        kp_buf_putc(&text, '\n');
    } else {
        put_without_report(&text, &now, &pull);
    }
    put_remarks(&text, context, &now, &pull, &jobs);
    kp_buf_printf(&text, "[%s](%s)\n", !now.cause && now.report ? "The full report" : "Details",
                  now.url);
    out->text = kp_buf_text(&text);
    bool needs_someone = now.cause && (now.cause->state == JOB_HELD || now.state == CHECK_ERROR);
    out->only_as_edit = !now.report && !needs_someone && !pull.note;
    return KP_OK;
}
