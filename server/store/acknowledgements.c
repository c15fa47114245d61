#include "server/store/acknowledgements.h"

#include "server/store/query.h"

#include <inttypes.h>

kp_status store_acknowledgement_add(kp_acknowledgement *record, store_txn *txn, int64_t project_id,
                                    const char *scope, kp_error *err)
{
    query q = query_start(txn, "REPLACE INTO acknowledgement SELECT NULL, :project, :scope, id,"
                               " :testbed, :change, :who, :reason, :now FROM benchmark"
                               " WHERE project_id = :project AND name = :name AND suite = :suite"
                               " AND instrument = :instrument RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":scope", scope);
    query_bind_text(&q, ":suite", record->suite);
    query_bind_text(&q, ":name", record->name);
    query_bind_text(&q, ":instrument", record->instrument);
    query_bind_text(&q, ":testbed", record->testbed);
    query_bind_real(&q, ":change", record->change);
    query_bind_text(&q, ":who", record->by);
    query_bind_text(&q, ":reason", record->reason);
    query_bind_int(&q, ":now", record->time_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    return query_finish_one(&q, err, "there is no benchmark \"%s\"", record->name);
}

kp_status store_acknowledgements_in(kp_acknowledgements *out, store_txn *txn, int64_t project_id,
                                    const char *scope, kp_error *err)
{
    query q =
        query_start(txn, "SELECT given.id, suite, name, instrument, testbed, change, who, reason,"
                         " created_ms FROM acknowledgement AS given"
                         " JOIN benchmark ON benchmark.id = benchmark_id"
                         " WHERE given.project_id = :project AND scope = :scope");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":scope", scope);
    *out = (kp_acknowledgements){0};
    while (query_next(&q)) {
        kp_acknowledgement *given = KP_PUSH(txn->arena, out);
        given->id = query_int(&q);
        given->suite = query_text(&q);
        given->name = query_text(&q);
        given->instrument = query_text(&q);
        given->testbed = query_text(&q);
        given->change = query_real(&q);
        given->by = query_text(&q);
        given->reason = query_text(&q);
        given->time_ms = query_int(&q);
    }
    return query_finish(&q, err);
}

kp_status store_acknowledgement_delete(store_txn *txn, int64_t project_id, int64_t id,
                                       kp_error *err)
{
    query q = query_start(
        txn, "DELETE FROM acknowledgement WHERE project_id = :project AND id = :id RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":id", id);
    return query_finish_one(&q, err, "there is no acknowledgement %" PRId64, id);
}
