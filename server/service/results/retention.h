/* Drops old raw samples and logs. No report or history reads them, so none changes. */
#pragma once

#include "server/service/service.h"

/* How long each is kept; 0 is for ever. */
typedef struct {
    int64_t samples_ms, logs_ms;
} retention;

/* Drops a little of each, in transactions so small that no request waits long for them.
 * KP_NOT_FOUND if nothing is due. */
KP_CHECKED kp_status retention_step(const service_call *call, retention keep, kp_error *err);
