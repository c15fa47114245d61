/* The kernels that changed in a job. */
#pragma once

#include "core/model/kernel_findings.h"
#include "server/store/store.h"

KP_CHECKED kp_status store_kernels_add(store_txn *txn, int64_t job_id,
                                       const kp_kernel_findings *findings, kp_error *err);
/* Empty if the job's builds have none. */
KP_CHECKED kp_status store_kernels_load(kp_kernel_findings *out, store_txn *txn, int64_t job_id,
                                        kp_error *err);
