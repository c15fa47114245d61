/* The operations' references by their position in the tables, for Python to call through ctypes. */
#include "bench/families.h"

#include <stdlib.h>

const char *shim_name(int index);
size_t shim_parameter_bytes(int index);
void shim_draw(int index, void *parameters, uint64_t seed, tensor in);
tensor shim_output_shape(int index, tensor in);
void shim_reference(int index, tensor out, tensor in, const void *parameters);

const char *shim_name(int index)
{
    return operation_at(index) ? operation_at(index)->name : NULL;
}

size_t shim_parameter_bytes(int index)
{
    return operation_at(index)->parameter_bytes;
}

void shim_draw(int index, void *parameters, uint64_t seed, tensor in)
{
    operation_draw(operation_at(index), parameters, seed, in);
}

tensor shim_output_shape(int index, tensor in)
{
    return operation_output_shape(operation_at(index), in);
}

void shim_reference(int index, tensor out, tensor in, const void *parameters)
{
    const operation *row = operation_at(index);
    operation_call call = {out, in, parameters, malloc(operation_scratch_bytes(row, in) + 1)};
    if (!call.workspace)
        abort();
    operation_reference(row, &call);
    free(call.workspace);
}
