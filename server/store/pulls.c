#include "server/store/pulls.h"

#include "server/store/query.h"

#include <inttypes.h>

#define COLUMNS                                                                                \
    "project_id, number, head, job_id, old_head, title, branch, base, base_branch, fetch_ref," \
    " closed, from_fork, wanted, approved, note, head_ms, updated_ms, merge_commit"

static void read_pull(pull_request *out, query *q)
{
    out->project_id = query_int(q);
    out->number = query_int(q);
    out->head = query_text(q);
    out->job_id = query_int(q);
    out->old_head = query_text(q);
    out->title = query_text(q);
    out->branch = query_text(q);
    out->base = query_text(q);
    out->base_branch = query_text(q);
    out->fetch_ref = query_text(q);
    out->closed = query_int(q);
    out->from_fork = query_int(q);
    out->wanted = query_int(q);
    out->approved = query_text(q);
    out->note = query_text(q);
    out->head_ms = query_int(q);
    out->updated_ms = query_int(q);
    out->merge_commit = query_text(q);
}

static kp_status read_pulls(pull_list *out, query *q, kp_error *err)
{
    *out = (pull_list){0};
    while (query_next(q))
        read_pull(KP_PUSH(q->txn->arena, out), q);
    return query_finish(q, err);
}

kp_status store_pull_get(pull_request *out, store_txn *txn, int64_t project_id, int64_t number,
                         kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS
                               " FROM pull WHERE project_id = :project AND number = :number");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":number", number);
    *out = (pull_request){.project_id = project_id, .number = number};
    if (query_next(&q))
        read_pull(out, &q);
    return query_finish_one(&q, err, "no webhook or upload has named pull request %" PRId64,
                            number);
}

kp_status store_pulls_at(pull_list *out, store_txn *txn, int64_t project_id, const char *head,
                         kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS
                               " FROM pull WHERE project_id = :project AND head = :head");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":head", head);
    return read_pulls(out, &q, err);
}

kp_status store_pulls_open(pull_list *out, store_txn *txn, int64_t project_id, store_page page,
                           kp_error *err)
{
    query q = query_start(txn, "SELECT " COLUMNS
                               " FROM pull INDEXED BY pull_open WHERE project_id = :project"
                               " AND NOT closed AND number < :cursor"
                               " ORDER BY number DESC LIMIT :limit");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":cursor", page.cursor ? page.cursor : INT64_MAX);
    query_bind_int(&q, ":limit", page.limit);
    return read_pulls(out, &q, err);
}

kp_status store_pull_save(store_txn *txn, const pull_request *pull, kp_error *err)
{
    query q = query_start(txn, "REPLACE INTO pull (" COLUMNS
                               ") VALUES (:project, :number, :head, :job, :old,"
                               " :title, :branch, :base, :base_branch, :fetch_ref, :closed, :fork,"
                               " :wanted, :approved, :note, :head_time, :time, :merge)");
    query_bind_int(&q, ":project", pull->project_id);
    query_bind_int(&q, ":number", pull->number);
    query_bind_text(&q, ":head", pull->head);
    query_bind_id(&q, ":job", pull->job_id);
    query_bind_text(&q, ":old", pull->old_head);
    query_bind_text(&q, ":title", pull->title);
    query_bind_text(&q, ":branch", pull->branch);
    query_bind_text(&q, ":base", pull->base);
    query_bind_text(&q, ":base_branch", pull->base_branch);
    query_bind_text(&q, ":fetch_ref", pull->fetch_ref);
    query_bind_int(&q, ":closed", pull->closed);
    query_bind_int(&q, ":fork", pull->from_fork);
    query_bind_int(&q, ":wanted", pull->wanted);
    query_bind_text(&q, ":approved", pull->approved);
    query_bind_text(&q, ":note", pull->note);
    query_bind_int(&q, ":head_time", pull->head_ms);
    query_bind_int(&q, ":time", pull->updated_ms);
    query_bind_text(&q, ":merge", pull->merge_commit);
    return query_finish(&q, err);
}

kp_status store_command_add(store_txn *txn, int64_t project_id, const forge_comment *comment,
                            int64_t now_ms, kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO command (project_id, comment_id, pull, head, text, author,"
                         " author_id, created_ms, received_ms)"
                         " VALUES (:project, :id, :pull,"
                         " (SELECT head FROM pull WHERE project_id = :project AND number = :pull),"
                         " :text, :author, :author_id, :time, :now)");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":id", comment->id);
    query_bind_int(&q, ":pull", comment->pull);
    query_bind_text(&q, ":text", comment->text);
    query_bind_text(&q, ":author", comment->author);
    query_bind_int(&q, ":author_id", comment->author_id);
    query_bind_int(&q, ":time", comment->created_ms);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}

kp_status store_command_note_access(store_txn *txn, int64_t project_id,
                                    const forge_comment *comment, kp_error *err)
{
    query q = query_start(txn, "UPDATE command SET author_writes = :writes"
                               " WHERE project_id = :project AND comment_id = :id");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":id", comment->id);
    query_bind_int(&q, ":writes", comment->author_access == PERSON_WRITES);
    return query_finish(&q, err);
}

kp_status store_command_get(stored_command *out, store_txn *txn, int64_t project_id,
                            int64_t comment_id, kp_error *err)
{
    query q =
        query_start(txn, "SELECT pull, head, text, author, author_id, created_ms, received_ms,"
                         " coalesce(author_writes, -1) FROM command WHERE project_id = :project "
                         "AND comment_id = :id");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":id", comment_id);
    *out = (stored_command){.comment.id = comment_id};
    if (query_next(&q)) {
        out->comment.pull = query_int(&q);
        out->head = query_text(&q);
        out->comment.text = query_text(&q);
        out->comment.author = query_text(&q);
        out->comment.author_id = query_int(&q);
        out->comment.created_ms = query_int(&q);
        out->received_ms = query_int(&q);
        int64_t writes = query_int(&q);
        if (writes >= 0)
            out->comment.author_access = writes ? PERSON_WRITES : PERSON_READS;
    }
    return query_finish_one(&q, err, "there is no command %" PRId64, comment_id);
}
