/*
 * Every row of every family: its kernels under the emulation, against its reference. An argument
 * picks operations by a pattern, such as 'plasma_*'.
 */
#include "bench/families.h"
#include "fixtures.h"

#include <math.h>
#include <string.h>

typedef struct {
    int count, height, width;
    int skew_values; /* How far the tensors start from an aligned address. */
} operation_case;

/* Odd sides, sides below any tile, several tiles each way, and with and without aligned rows. */
static const operation_case CASES[] = {
    {1, 1, 1, 0},   {2, 2, 3, 0},   {1, 7, 5, 1},   {3, 16, 16, 0},  {2, 19, 35, 0},
    {1, 20, 24, 3}, {1, 9, 271, 0}, {1, 139, 9, 0}, {1, 70, 136, 0},
};

static tensor tensor_create(tensor shape, int skew_values)
{
    shape.values = buffer_create(tensor_bytes(shape), skew_values * (int)sizeof(float));
    return shape;
}

/* Black and white are common, since operations treat them apart. */
static tensor noise_create(tensor shape, int skew_values, uint32_t seed)
{
    tensor noise = tensor_create(shape, skew_values);
    for (size_t i = 0; i < tensor_size(noise); i++)
        noise.values[i] = fminf(fmaxf(1.2F * random_fraction(&seed) - 0.1F, 0), 1);
    return noise;
}

static void assert_near(const operation *row, const operation_call *actual, tensor expected)
{
    tensor in = actual->in;
    for (size_t i = 0; i < tensor_size(expected); i++) {
        if (fabsf(actual->out.values[i] - expected.values[i]) <= operation_tolerance(row, in))
            continue;
        int place = (int)(i % tensor_plane_size(expected));
        fail_msg("%s of %dx%dx%dx%d: plane %d, row %d, column %d is %.9g, not %.9g", row->name,
                 in.count, in.channels, in.height, in.width, (int)(i / tensor_plane_size(expected)),
                 place / expected.width, place % expected.width, actual->out.values[i],
                 expected.values[i]);
    }
}

static void check(const operation *row, tensor shape, int skew_values, uint32_t seed)
{
    tensor in = noise_create(shape, skew_values, seed);
    tensor out_shape = operation_output_shape(row, in);
    void *parameters = buffer_create(in.count * row->parameter_bytes, 0);
    operation_draw(row, parameters, seed, in);
    operation_call expected = {tensor_create(out_shape, 0), in, parameters,
                               buffer_create(operation_scratch_bytes(row, in), 0)};
    operation_reference(row, &expected);

    /* The second launch finds the first one's workspace, as a timed loop does. */
    void *workspace = buffer_create(operation_workspace_bytes(row, in), 0);
    for (int order = 0; order < ORDER_COUNT; order++) {
        emulation_set_order(order);
        operation_call actual = {tensor_create(out_shape, skew_values), in, parameters, workspace};
        row->launch(&actual, NULL);
        assert_near(row, &actual, expected.out);
        buffer_free(actual.out.values);
    }

    tensor untouched = noise_create(shape, 0, seed);
    assert_memory_equal(in.values, untouched.values, tensor_bytes(in));
    void *buffers[] = {untouched.values,   workspace,  expected.out.values,
                       expected.workspace, parameters, in.values};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static void matches_its_reference(void **state)
{
    const operation *row = *state;
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        operation_case given = CASES[i];
        tensor shape = {NULL, given.count, 1, max_int(given.height, row->smallest_side),
                        max_int(given.width, row->smallest_side)};
        if (row->channels != RGB_ONLY)
            check(row, shape, given.skew_values, 2 * i);
        shape.channels = 3;
        if (row->channels != GRAY_ONLY)
            check(row, shape, given.skew_values, 2 * i + 1);
    }
}

int main(int argc, char **argv)
{
    enum { MOST_OPERATIONS = 256 };
    static struct CMUnitTest tests[MOST_OPERATIONS];
    int count = 0;
    for (const operation *row; count < MOST_OPERATIONS && (row = operation_at(count)); count++)
        tests[count] =
            (struct CMUnitTest){row->name, matches_its_reference, .initial_state = (void *)row};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("operations", tests, count, NULL, NULL);
}
