/* The one driver that times and verifies all of kornia's operations. */
#include "bench/benchmarks.h"
#include "bench/families.h"

#define ALL_LAUNCHES "stream graph"
enum { BY_STREAM, BY_GRAPH };

/* Never empty, so that every pointer of a call can be rotated. */
static void *allocate(kp_state *state, size_t bytes)
{
    return kp_alloc(state, bytes ? bytes : 1);
}

static tensor input_shape(kp_state *state)
{
    int sides[2];
    if (kp_shape(state, "size", sides, 2) != 2)
        kp_fail(state, "the size of an image is HxW");
    return (tensor){NULL, (int)kp_int(state, "batch"), (int)kp_int(state, "channels"), sides[0],
                    sides[1]};
}

static size_t declared_bytes(const operation *row, const operation_call *call,
                             const char *parameters)
{
    size_t bytes = tensor_bytes(call->out);
    for (int i = 0; i < call->in.count; i++) {
        tensor in = tensor_image(call->in, i);
        bytes += row->read_bytes ? row->read_bytes(tensor_image(call->out, i), in,
                                                   parameters + i * row->parameter_bytes)
                                 : tensor_bytes(in);
    }
    return bytes;
}

static operation_call rotate(kp_state *state, operation_call call)
{
    call.out.values = kp_rotate(state, call.out.values);
    call.in.values = kp_rotate(state, call.in.values);
    call.parameters = kp_rotate(state, call.parameters);
    call.workspace = kp_rotate(state, call.workspace);
    return call;
}

static void verify_launch(kp_state *state, const operation *row, const operation_call *call,
                          const void *parameters)
{
    operation_call expected = {call->out, call->in, parameters,
                               kp_alloc_host(state, operation_scratch_bytes(row, call->in) + 1)};
    expected.in.values = kp_host_copy(state, call->in.values, tensor_bytes(call->in));
    expected.out.values = kp_alloc_host(state, tensor_bytes(call->out));
    if (!kp_ok(state))
        return;
    operation_reference(row, &expected);
    kp_check_f32(state, call->out.values, expected.out.values, tensor_size(call->out),
                 operation_tolerance(row, call->in), 0);
}

static void operation_bench(kp_state *state)
{
    const operation *row = kp_data(state);
    bool launches = USE_KERNELS(state);
    operation_call call = {.in = input_shape(state)};
    call.out = operation_output_shape(row, call.in);
    size_t parameter_bytes = call.in.count * row->parameter_bytes;
    void *parameters = kp_alloc_host(state, parameter_bytes + 1);
    void *uploaded = allocate(state, parameter_bytes);
    call.parameters = uploaded;
    call.in.values = allocate(state, tensor_bytes(call.in));
    call.out.values = allocate(state, tensor_bytes(call.out));
    call.workspace = allocate(state, launches ? operation_workspace_bytes(row, call.in)
                                              : operation_scratch_bytes(row, call.in));
    if (!kp_ok(state))
        return;
    operation_draw(row, parameters, kp_random(state), call.in);
    kp_upload(state, uploaded, parameters, parameter_bytes);
    kp_fill_f32(state, call.in.values, tensor_size(call.in), 0, 1);
    kp_set_bytes(state, declared_bytes(row, &call, parameters));
    if (kp_on_gpu(state) && kp_choice(state, "launch", ALL_LAUNCHES) == BY_GRAPH)
        kp_set_graph(state);

    while (kp_next(state)) {
        if (launches) {
            operation_call rotated = rotate(state, call);
            row->launch(&rotated, kp_stream(state));
        } else {
            operation_reference(row, &call);
        }
    }
    if (!kp_verifying(state))
        return;
    if (launches)
        verify_launch(state, row, &call, parameters);
    else /* The C code is the reference. This hashes its output, and fails on a NaN or a gap. */
        kp_check_f32(state, call.out.values, call.out.values, tensor_size(call.out), 0, 0);
}

void operations_add(kp_suite *suite, const char *sizes)
{
    static const char *const CHANNELS[] = {
        [GRAY_OR_RGB] = "1 3", [GRAY_ONLY] = "1", [RGB_ONLY] = "3"};
    const operation *row;
    for (int i = 0; (row = operation_at(i)); i++) {
        kp_group *group = kp_add(suite, row->name, operation_bench, operation_bench);
        kp_set_data(group, row);
        kp_axis(group, "batch", "1 5");
        kp_axis(group, "channels", CHANNELS[row->channels]);
        kp_axis(group, "size", sizes);
        if (kp_suite_on_gpu(suite)) /* The C code is called, and not launched. */
            kp_axis(group, "launch", ALL_LAUNCHES);
        kp_launches(group, row->kernels, row->block_size);
    }
}
