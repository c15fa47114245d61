#include "server/service/pulls/overview.h"
#include "server/http/handlers/handlers.h"
#include "server/service/access/projects.h"

enum { DEFAULT_COMMITS = 8 };

static void write_verdict(kp_writer *writer, const verdict *now)
{
    kp_write_string(writer, "state", now->state);
    kp_write_string(writer, "summary", now->summary);
    if (now->job_id)
        kp_write_int(writer, "job", now->job_id);
    if (!now->has_report)
        return;
    kp_write_number(writer, "impact", now->impact);
    kp_write_optional(writer, "impact_unit", now->impact != 0 ? now->impact_unit : NULL);
    kp_write_object(writer, "counts");
    for (size_t i = 0; i < KP_ROW_STATUSES; i++)
        kp_write_int(writer, kp_row_status_names[i], (int64_t)now->counts[i]);
    kp_write_int(writer, "unaffected", (int64_t)now->unaffected);
    kp_write_object_end(writer);
}

static int64_t write_pull(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const pull_verdict *one = item;
    kp_write_object(writer, NULL);
    kp_write_int(writer, "number", one->pull.number);
    kp_write_string(writer, "title", one->pull.title);
    kp_write_string(writer, "head", one->pull.head);
    kp_write_bool(writer, "fork", one->pull.from_fork);
    kp_write_time(writer, "updated", one->pull.updated_ms);
    write_verdict(writer, &one->now);
    kp_write_object_end(writer);
    return one->pull.number;
}

kp_status handle_pull_list(http_exchange *x, kp_error *err)
{
    store_page page;
    pull_verdicts found;
    KP_TRY(http_page(&page, x, err));
    page.limit = page.limit <= MOST_VERDICTS ? page.limit : MOST_VERDICTS + 1;
    KP_TRY(overview_pulls(&found, &x->call, &x->grant.project, page, err));
    return http_reply_list(x, page, HTTP_LIST("pulls", found, write_pull));
}

kp_status handle_verdict_list(http_exchange *x, kp_error *err)
{
    int64_t limit;
    commit_verdicts found;
    const char *branch = http_query(x, "branch");
    KP_TRY(http_query_count(&limit, x, "limit", err));
    limit = !limit ? DEFAULT_COMMITS : limit < MOST_VERDICTS ? limit : MOST_VERDICTS;
    if (!branch)
        KP_TRY(project_default_branch(&branch, &x->call, x->grant.project.id, err));
    KP_TRY(overview_branch(&found, &x->call, &x->grant.project, branch, limit, err));

    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "branch", branch);
    kp_write_array(&writer, "commits");
    for (size_t i = 0; i < found.count; i++) {
        const branch_commit *commit = &found.items[i].commit;
        kp_write_object(&writer, NULL);
        kp_write_string(&writer, "commit", commit->sha);
        kp_write_string(&writer, "subject", commit->subject);
        kp_write_string(&writer, "author", commit->author);
        kp_write_time(&writer, "time", commit->time_ms);
        write_verdict(&writer, &found.items[i].now);
        kp_write_object_end(&writer);
    }
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_ref_list(http_exchange *x, kp_error *err)
{
    store_page page;
    kp_properties refs;
    const char *prefix = http_query(x, "prefix");
    KP_TRY(http_page(&page, x, err));
    KP_TRY(overview_refs(&refs, &x->call, x->grant.project.id, prefix ? prefix : "", page.limit - 1,
                         err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_properties_write(&writer, "refs", &refs);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status handle_evidence(http_exchange *x, kp_error *err)
{
    const char *head = http_query(x, "head");
    if (!head)
        return kp_fail(err, KP_INVALID, "give head=, as a commit, a branch or a tag");
    comparison found;
    KP_TRY(overview_comparison(&found, &x->call, x->grant.project.id, http_query(x, "base"), head,
                               err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "evidence",
                    found.why_none ? "none"
                    : found.paired ? "paired"
                                   : "unpaired");
    kp_write_optional(&writer, "reason", found.why_none);
    if (found.asked.id)
        http_write_job(&writer, "job", &found.asked);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}
