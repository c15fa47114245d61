#include "server/store/acknowledgements.h"

#include "server/store/query.h"

kp_status store_acknowledgement_add(kp_acknowledgement *record, store_txn *txn, int64_t project_id,
                                    acknowledgement_place place, kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO acknowledgement (project_id, scope, commit_sha, cause,"
                         " benchmark_id, testbed, change, head, who, reason, created_ms)"
                         " VALUES (:project, :scope, :sha, :cause,"
                         " (SELECT id FROM benchmark WHERE project_id = :project AND name = :name"
                         "  AND suite = :suite AND instrument = :instrument),"
                         " :testbed, :change, :head, :who, :reason, :now) RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":scope", place.scope);
    query_bind_text(&q, ":sha", place.head);
    query_bind_text(&q, ":cause", kp_causes[record->cause].code);
    query_bind_text(&q, ":suite", record->benchmark.suite);
    query_bind_text(&q, ":name", record->benchmark.name);
    query_bind_text(&q, ":instrument", record->benchmark.instrument);
    query_bind_text(&q, ":testbed", record->testbed);
    query_bind_real(&q, ":change", record->change);
    query_bind_real(&q, ":head", record->head);
    query_bind_text(&q, ":who", record->by);
    query_bind_text(&q, ":reason", record->reason);
    query_bind_int(&q, ":now", record->time_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    return query_finish(&q, err);
}

void query_acknowledgement(kp_acknowledgement *out, query *q)
{
    out->id = query_int(q);
    out->benchmark.suite = query_text(q);
    out->benchmark.name = query_text(q);
    out->benchmark.instrument = query_text(q);
    out->testbed = query_text(q);
    out->change = query_real(q);
    out->head = query_real(q);
    out->by = query_text(q);
    out->reason = query_text(q);
    out->time_ms = query_int(q);
}

kp_status store_acknowledgements_in(kp_acknowledgements *out, store_txn *txn, int64_t project_id,
                                    acknowledgement_place place, const kp_strings *commits,
                                    kp_error *err)
{
    query q = query_start(
        txn,
        "WITH holding AS (SELECT :scope"
        "  UNION SELECT 'pull/' || number FROM json_each(:commits) CROSS JOIN pull"
        "   INDEXED BY pull_by_head ON project_id = :project AND head = value"
        "  UNION SELECT 'pull/' || number FROM json_each(:commits) CROSS JOIN pull"
        "   INDEXED BY pull_by_merge_commit ON project_id = :project AND merge_commit = value)"
        " SELECT cause, commit_sha = :sha OR EXISTS (SELECT 1 FROM pull INDEXED BY pull_by_head"
        "  WHERE pull.project_id = :project AND pull.head = commit_sha AND scope = 'pull/' || "
        "number)," ACKNOWLEDGEMENT_COLUMNS
        " WHERE given.project_id = :project AND scope IN holding ORDER BY given.id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":scope", place.scope);
    query_bind_text(&q, ":sha", place.head);
    query_bind_strings(&q, ":commits", commits);
    *out = (kp_acknowledgements){0};
    while (query_next(&q)) {
        kp_cause cause = kp_cause_named(query_text(&q));
        bool is_of_this_code = query_int(&q);
        if (kp_causes[cause].acceptance == KP_ACCEPT_ONE_HEAD && !is_of_this_code)
            continue;
        kp_acknowledgement *given = KP_PUSH(txn->arena, out);
        given->cause = cause;
        query_acknowledgement(given, &q);
    }
    return query_finish(&q, err);
}

kp_status store_acknowledgements_delete(kp_strings *out_scopes, store_txn *txn, int64_t project_id,
                                        const store_ids *ids, kp_error *err)
{
    *out_scopes = (kp_strings){0};
    for (size_t i = 0; i < ids->count; i++) {
        query q = query_start(txn, "DELETE FROM acknowledgement"
                                   " WHERE project_id = :project AND id = :id RETURNING scope");
        query_bind_int(&q, ":project", project_id);
        query_bind_int(&q, ":id", ids->items[i]);
        if (query_next(&q))
            *KP_PUSH(txn->arena, out_scopes) = query_text(&q);
        KP_TRY(query_finish(&q, err));
    }
    return KP_OK;
}
