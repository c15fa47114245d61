#include "server/store/uploads.h"

#include "server/store/query.h"

kp_status store_upload_add(store_txn *txn, int64_t run_id, upload_record record, kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO upload (run_id, hash, project_id, file, apart)"
                         " SELECT id, :hash, project_id, :file, :apart FROM run WHERE id = :run");
    query_bind_int(&q, ":run", run_id);
    query_bind_text(&q, ":hash", record.hash);
    query_bind_text(&q, ":file", record.file);
    query_bind_int(&q, ":apart", record.apart);
    return query_finish(&q, err);
}

kp_status store_upload_file(file_record *out, store_txn *txn, int64_t project_id, int64_t run_id,
                            const char *file, kp_error *err)
{
    query q = query_start(
        txn, "WITH here AS (SELECT max(apart) AS apart FROM upload"
             "  WHERE run_id = :run AND file = :file),"
             " known AS (SELECT coalesce((SELECT apart FROM here), (SELECT apart FROM upload"
             "  WHERE project_id = :project AND file = :file ORDER BY run_id LIMIT 1)) AS apart)"
             " SELECT known.apart IS NOT NULL, known.apart, here.apart IS NOT NULL,"
             "  EXISTS (SELECT 1 FROM upload WHERE run_id = :run AND file != :file)"
             " FROM known, here");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":run", run_id);
    query_bind_text(&q, ":file", file);
    *out = (file_record){0};
    if (query_next(&q)) {
        out->seen = query_int(&q);
        out->apart = query_int(&q);
        out->in_run = query_int(&q);
        out->run_has_others = query_int(&q);
    }
    return query_finish(&q, err);
}
