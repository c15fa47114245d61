/* Deleting projects and results, and giving the space back. Each works in short transactions. */
#pragma once

#include "server/service/service.h"

/* The project is gone at once, and purge_step then deletes its rows. */
KP_CHECKED kp_status project_delete(const service_call *call, int64_t project_id, kp_error *err);

/* Does a little of that, or gives some space back if much is free. KP_NOT_FOUND if neither is due.
 */
KP_CHECKED kp_status purge_step(const service_call *call, kp_error *err);

/* The runs of a commit, on one testbed or if that is NULL on all. KP_NOT_FOUND if there are none.
 */
KP_CHECKED kp_status runs_delete(size_t *out_count, const service_call *call, int64_t project_id,
                                 const char *commit, const char *testbed, kp_error *err);

typedef struct {
    int64_t freed_bytes, database_bytes;
    bool more; /* It stopped after some seconds, and another call would go on. */
} compaction;

/* Finishes deleting, and gives all free space back. */
KP_CHECKED kp_status database_compact(compaction *out, const service_call *call, kp_error *err);
