/* The little of CUPTI that the tracer uses, so that it builds with no toolkit. Each record is the
 * start of CUPTI's own, which has only grown at its end from CUDA 11.2 to 13.
 * tests/support/cuda_driver/cupti.c holds them against the real headers. */
#pragma once

#include <stdint.h>

/* CUpti_ActivityKind. The other kind of kernel, 3, would run them one at a time. */
enum { RECORD_COPY = 1, RECORD_MEMSET = 2, RECORD_KERNEL = 10, RECORD_MEMORY = 49 };
enum { MEMORY_ALLOCATED = 1, MEMORY_OF_DEVICE = 3, MEMORY_MANAGED = 5, FORCED_FLUSH = 1 };

typedef struct {
    uint32_t kind;
    uint8_t unused_1[12];
    uint64_t start, end;
    uint8_t unused_2[20];
    int32_t grid[3], block[3], static_bytes, dynamic_bytes;
    uint8_t unused_3[20];
    const char *name;
} kernel_record;

/* A memset's has its value in place of the direction. */
typedef struct {
    uint32_t kind;
    uint8_t direction;
    uint64_t bytes, start, end;
} copy_record;

typedef struct {
    uint32_t kind, operation, memory_kind, correlation;
    uint64_t address, bytes, time;
} memory_record;
