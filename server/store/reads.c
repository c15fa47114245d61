#include "server/store/reads.h"

#include "server/store/query.h"

void store_log_reads(store_txn *txn, store_reads *into)
{
    txn->reads = into;
}

kp_status store_read_benchmarks_version(store_txn *txn, int64_t project_id, kp_error *err)
{
    query q = query_start(txn, "SELECT benchmarks_version FROM project WHERE id = :project");
    query_bind_int(&q, ":project", project_id);
    return query_finish(&q, err);
}

static bool still_holds(store_txn *txn, const logged_read *read)
{
    sqlite3_stmt *statement;
    uint64_t hash = 0;
    int code = sqlite3_prepare_v2(txn->sqlite, read->sql, -1, &statement, NULL);
    while (statement && (code = sqlite3_step(statement)) == SQLITE_ROW)
        hash = query_hash_row(hash, statement);
    sqlite3_finalize(statement);
    return code == SQLITE_DONE && hash == read->rows_hash;
}

bool store_reads_still_hold(store_txn *txn, const store_reads *reads)
{
    for (size_t i = 0; i < reads->log.count; i++)
        if (!still_holds(txn, &reads->log.items[i]))
            return false;
    return true;
}
