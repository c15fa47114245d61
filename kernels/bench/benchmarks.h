/*
 * The benchmark functions. Each serves both devices and reads the axes that are named here; which
 * values those take is up to the program that adds it.
 */
#ifndef KERNELS_BENCHMARKS_H
#define KERNELS_BENCHMARKS_H

#include <kernelpace.h>

#include "common/portable.h"

/*
 * Whether to call the CUDA kernels. The build sets KERNELS_CUDA to 1 if it links them, and to 0 if
 * not; the compiler then still checks the GPU's branch, but drops it.
 */
#ifndef USE_KERNELS
#define USE_KERNELS(state) (KERNELS_CUDA && kp_on_gpu(state))
#endif

/* The values that the benchmarks know, in the order of the matching enumerations. */
#define ALL_TYPES "u8 f32"
#define ALL_BORDERS "constant replicate reflect wrap reflect101"
#define ALL_DIRECTIONS "expand contract"
#define ALL_FILTERS "linear cubic lanczos box hamming"

/* Axes: type, shape, var_shape, sigma, border. */
C_LINKAGE void gaussian_bench(kp_state *state);

/* Axes: type, shape (of the input), var_shape, direction, filter. */
C_LINKAGE void resize_bench(kp_state *state);

/* Axes: shape, dim. The group's data is a variance_case. */
C_LINKAGE void variance_bench(kp_state *state);

typedef struct {
    float mean;       /* The inputs are uniform within 1 of it. */
    double tolerance; /* For each output, relative and absolute. */
} variance_case;

/* Adds a group for each of kornia's operations, with `sizes` (HxW) as the values of that axis. */
C_LINKAGE void operations_add(kp_suite *suite, const char *sizes);

/* Axis: mebibytes. A plain copy, whose bandwidth is the most that a kernel can hope for. */
C_LINKAGE void copy_bench(kp_state *state);

#endif
