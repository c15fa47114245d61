#include "server/store/kernels.h"

#include "server/store/query.h"

kp_status store_kernels_add(store_txn *txn, int64_t job_id, const kp_kernel_findings *findings,
                            kp_error *err)
{
    if (findings->compared == 0 && !findings->unchecked && !findings->stands_alone)
        return KP_OK;
    kp_writer writer = kp_writer_new(txn->arena);
    kp_kernel_findings_write(&writer, NULL, findings);
    query q = query_start(txn, "INSERT INTO kernel_findings (job_id, findings)"
                               " VALUES (:job, :findings)");
    query_bind_int(&q, ":job", job_id);
    query_bind_text(&q, ":findings", kp_buf_text(&writer.text));
    return query_finish(&q, err);
}

kp_status store_kernels_load(kp_kernel_findings *out, store_txn *txn, int64_t job_id, kp_error *err)
{
    query q = query_start(txn, "SELECT findings FROM kernel_findings WHERE job_id = :job");
    query_bind_int(&q, ":job", job_id);
    const char *text = query_next(&q) ? query_text(&q) : NULL;
    KP_TRY(query_finish(&q, err));
    const kp_json *object = NULL;
    if (text)
        KP_TRY(kp_json_parse(&object, txn->arena, kp_str_of(text), err));
    return kp_kernel_findings_read(out, txn->arena, object, err);
}
