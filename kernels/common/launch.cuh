/*
 * The two pieces of CUDA syntax that a C++ compiler cannot parse, as macros. A kernel file that
 * uses them also compiles against the tests' CPU emulation, which defines them its own way.
 */
#pragma once

#include <cuda_runtime.h>

#include "common/portable.h"

#ifdef __CUDACC__
/* Parenthesise a `kernel` whose template arguments hold a comma. */
#define LAUNCH(kernel, grid, block, shared_bytes, stream, ...) \
    kernel<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__)

/* Declares `name` as the start of the launch's `shared_bytes`, aligned to 16. */
#define DYNAMIC_SHARED(name) extern __shared__ __align__(16) unsigned char name[]
#endif

constexpr int WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;
