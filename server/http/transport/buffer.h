/* The bytes of a body or a reply while they are on the network. They are in memory while a shared
 * allowance lasts, and else in a nameless file, so that slow clients cost a bounded amount. */
#pragma once

#include "core/base/str.h"

#include <stdatomic.h>

enum {
    BUFFER_FREE_BYTES = 32 << 10,  /* This much is never refused, and counts against nothing. */
    BUFFER_MEMORY_BYTES = 2 << 20, /* More always goes to a file. */
};

/* What many buffers may hold together. Safe from any thread. */
typedef struct {
    const char *folder;
    size_t memory_limit_bytes, disk_limit_bytes;
    atomic_size_t memory_bytes, disk_bytes;
} buffer_allowance;

/* Start with `{.allowance = allowance}`. */
typedef struct {
    buffer_allowance *allowance;
    size_t size;
    bool on_disk;
    int fd;     /* If on disk. */
    char *data; /* Else; or the file's mapping. */
    size_t capacity_bytes, charged_bytes;
} transfer_buffer;

/* KP_UNAVAILABLE if the allowance is spent, KP_FAILED if the disk fails. Then only free it. */
KP_CHECKED kp_status buffer_append(transfer_buffer *self, kp_str bytes, kp_error *err);
/* All the bytes, until it is freed. Nothing may be appended afterwards. */
KP_CHECKED kp_status buffer_read(kp_str *out, transfer_buffer *self, kp_error *err);
/* Leaves it empty and ready for use. */
void buffer_free(transfer_buffer *self);
