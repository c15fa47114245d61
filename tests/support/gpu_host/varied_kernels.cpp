/* Its kernels take 20 ns for each unit of work, and do not run. */
#include "program.h"

#define __syncthreads() /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define LAUNCH(kernel, blocks, stream, job) \
    ((void)(blocks), standin::launch(stream, 20 * (int64_t)(job).work))
#include "../../gpu/noise/varied_kernels.cu"
