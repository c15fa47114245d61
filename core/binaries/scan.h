/* What the readers of one binary share. */
#pragma once

#include "core/base/map.h"
#include "core/binaries/binary.h"

typedef struct {
    kp_binary *out;
    kp_arena *arena;
    kp_arena scratch; /* For as long as the scan. */
    kp_map seen;
    uint64_t work_left_bytes;
    size_t most_held_bytes; /* In both arenas. */
    /* If set, no kernel is added. It leads from kp_kernel_identity to a kp_kernel_code to fill. */
    const kp_map *wanted;
    kp_error *err;
} kp_scan;

/* Call it before going through that many bytes. Parts of a file can overlap or be compressed, so
 * its size alone bounds nothing. */
KP_CHECKED kp_status kp_scan_spend(kp_scan *scan, uint64_t bytes);
/* Its bytes are replaced by a copy that lasts, when the first of its kernels is wanted. */
typedef struct {
    kp_str bytes;
    bool lasts;
} kp_scanned_cubin;

/* Copies a kernel that has its symbol as the cubin spells it, and no name yet. */
KP_CHECKED kp_status kp_scan_add(kp_scan *scan, kp_kernel kernel, kp_scanned_cubin *cubin,
                                 size_t symbol_index);

/* A little-endian number of up to 8 bytes; 0 if it is not wholly inside. */
uint64_t kp_uint_at(kp_str bytes, uint64_t offset, size_t size);
/* False, and `out` is empty, if that part is not wholly inside. */
bool kp_slice(kp_str *out, kp_str bytes, uint64_t offset, uint64_t size);
/* How many items of a sorted array have at most `limit` in their uint64_t at `key_offset`. */
size_t kp_count_up_to(const void *items, size_t count, size_t item_bytes, size_t key_offset,
                      uint64_t limit);

static inline uint64_t kp_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}
