/* The copy that the kernels' bandwidth is measured against. */
#ifndef KERNELS_COPY_H
#define KERNELS_COPY_H

#include <stddef.h>

#include "common/portable.h"

/* Queues the driver's own device-to-device copy. A failure is left as CUDA's last error. */
C_LINKAGE void copy_gpu(void *out, const void *in, size_t bytes, gpu_stream stream);

#endif
