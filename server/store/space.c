#include "server/store/space.h"

#include "server/store/connections.h"
#include "server/store/query.h"

kp_status store_space(file_space *out, store_txn *txn, kp_error *err)
{
    query q = query_start(
        txn, "SELECT (page_count - freelist_count) * page_size, freelist_count * page_size"
             " FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
    out->used_bytes = query_next(&q) ? query_int(&q) : 0;
    out->free_bytes = q.rows ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_shrink_some(store_txn *txn, kp_error *err)
{
    file_space before, after;
    KP_TRY(store_space(&before, txn, err));
    KP_TRY(query_execute(txn, "PRAGMA incremental_vacuum(1000)", err));
    KP_TRY(store_space(&after, txn, err));
    return after.free_bytes < before.free_bytes ? KP_OK
                                                : kp_fail(err, KP_NOT_FOUND, "no page is free");
}

void store_truncate_files(store *db)
{
    pthread_mutex_lock(&db->writer_lock);
    store_empty_log(db, SQLITE_CHECKPOINT_TRUNCATE);
    pthread_mutex_unlock(&db->writer_lock);
}
