#include "warps/elastic.h"
#include "warps/reference.h"
#include "warps/warps.h"

#define DEFINE_WARP(name, kind, ...)                                                           \
    static void name##_reference(const operation_call *call)                                   \
    {                                                                                          \
        kind##_map map = name##_solve((warp_input){call->out, call->in, call->parameters, 0}); \
        kind##_apply(call->out, call->in, &map);                                               \
    }                                                                                          \
    static size_t name##_read_bytes(tensor out, tensor in, const void *parameters)             \
    {                                                                                          \
        kind##_map map = name##_solve((warp_input){out, in, parameters, 0});                   \
        return kind##_reads(out, in, &map);                                                    \
    }                                                                                          \
    static size_t name##_workspace_bytes(tensor in)                                            \
    {                                                                                          \
        return kind##_is_stored ? in.count * sizeof(kind##_map) : 0;                           \
    }
WARPS(DEFINE_WARP)

#define ROW(warp, kind, ...)                    \
    {.name = #warp,                             \
     .workspace_bytes = warp##_workspace_bytes, \
     .read_bytes = warp##_read_bytes,           \
     .reference = warp##_reference,             \
     .launch = KERNEL(warp##_launch),           \
     .kernels = "*<" #warp "_warp>*",           \
     .block_size = WARP_BLOCK_SIZE,             \
     __VA_ARGS__},

const operation WARP_OPERATIONS[] = {
    {.name = "elastic_transform",
     DRAWN(elastic_transform),
     .scratch_bytes = elastic_transform_scratch_bytes,
     .reference = elastic_transform_reference,
     .launch = KERNEL(elastic_transform_launch),
     .kernels = "*elastic_tile*",
     .block_size = WARP_BLOCK_SIZE,
     WITHIN(6e-7)},
    WARPS(ROW) /* Each brings its comma. */
    {0},
};
