#include "bench/benchmarks.h"
#include "reductions/variance.h"

enum { MAX_DIMENSIONS = 8 };

static variance_shape read_shape(kp_state *state)
{
    int sizes[MAX_DIMENSIONS];
    int dimensions = kp_shape(state, "shape", sizes, MAX_DIMENSIONS);
    int64_t dim = kp_int(state, "dim");

    variance_shape shape = {.outer = 1, .inner = 1};
    for (int i = 0; i < dimensions; i++) {
        if (i < dim)
            shape.outer *= sizes[i];
        else if (i == dim)
            shape.length = sizes[i];
        else
            shape.inner *= sizes[i];
    }
    if (shape.length < 2)
        kp_fail(state, "dim must name a dimension of at least 2 values");
    return shape;
}

/* The definition is quick enough to judge both devices. */
static void verify(kp_state *state, const float *out, const float *in, variance_shape shape,
                   double tolerance)
{
    int outputs = variance_outputs(shape);
    if (USE_KERNELS(state))
        in = kp_host_copy(state, in, variance_inputs(shape) * sizeof *in);
    double *expected = kp_alloc_host(state, outputs * sizeof *expected);
    if (!kp_ok(state))
        return;
    for (int output = 0; output < outputs; output++)
        expected[output] = variance_definition(in, shape, output);
    kp_check_f32_f64(state, out, expected, outputs, tolerance, tolerance);
}

void variance_bench(kp_state *state)
{
    const variance_case *data = kp_data(state);
    variance_shape shape = read_shape(state);
    if (!kp_ok(state))
        return;

    size_t in_bytes = variance_inputs(shape) * sizeof(float);
    size_t out_bytes = variance_outputs(shape) * sizeof(float);
    float *in = kp_alloc(state, in_bytes);
    float *out = kp_alloc(state, out_bytes);
    kp_fill_f32(state, in, variance_inputs(shape), data->mean - 1, data->mean + 1);
    kp_set_bytes(state, in_bytes + out_bytes);

    if (USE_KERNELS(state)) {
        size_t workspace_bytes = variance_workspace_bytes(shape);
        void *workspace = workspace_bytes ? kp_alloc(state, workspace_bytes) : NULL;
        while (kp_next(state))
            variance_gpu(kp_rotate(state, out), kp_rotate(state, in), shape,
                         workspace ? kp_rotate(state, workspace) : NULL, kp_stream(state));
    } else {
        while (kp_next(state))
            variance_cpu(out, in, shape);
    }
    if (kp_verifying(state))
        verify(state, out, in, shape, data->tolerance);
}
