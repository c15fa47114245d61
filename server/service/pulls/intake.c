#include "server/service/pulls/intake.h"

kp_status intake_ignore(const intake *in, const char *why)
{
    in->outcome->why_ignored = why;
    return KP_OK;
}

kp_status intake_end(const intake *in, kp_status status, kp_error *err)
{
    KP_TRY(store_end(in->txn, status, err));
    if (in->outcome->job_id)
        queue_announce(&in->call->service->queue);
    return KP_OK;
}
