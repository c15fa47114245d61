/* A backup of the whole database, taken while the server runs. */
#pragma once

#include "server/service/service.h"

typedef struct {
    uint64_t size_bytes;
    kp_status (*read)(void *out, void *source, uint64_t offset, size_t size, kp_error *err);
    void *source;
} byte_stream;

/* `read` gives exactly the bytes that it is asked for, for as long as the call's arena lives.
 * KP_UNAVAILABLE while another backup is being taken. */
KP_CHECKED kp_status backup_take(byte_stream *out, const service_call *call, int64_t token_id,
                                 kp_error *err);
