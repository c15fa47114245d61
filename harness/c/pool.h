/* Small allocations that are freed together. A zeroed pool is empty. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

enum { KP__EXIT_OK, KP__EXIT_FAILED, KP__EXIT_USAGE, KP__EXIT_UNABLE };

typedef union kp__block {
    union kp__block *next;
    long double alignment; /* Of the bytes that follow the block. */
} kp__block;

typedef struct {
    kp__block *blocks;
} kp__pool;

/* Zeroed memory. This is for bookkeeping only, so running out of it ends the program. */
static inline void *kp__pool_alloc(kp__pool *pool, size_t bytes)
{
    kp__block *block = (kp__block *)calloc(1, sizeof *block + bytes);
    if (!block) {
        fputs("kernelpace harness: out of memory\n", stderr);
        exit(KP__EXIT_UNABLE);
    }
    block->next = pool->blocks;
    pool->blocks = block;
    return block + 1;
}

/* The first `length` bytes of `text`, terminated. */
static inline char *kp__pool_text(kp__pool *pool, const char *text, size_t length)
{
    return (char *)memcpy(kp__pool_alloc(pool, length + 1), text, length);
}

static inline void kp__pool_free(kp__pool *pool)
{
    while (pool->blocks) {
        kp__block *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
}
