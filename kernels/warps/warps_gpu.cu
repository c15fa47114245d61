/* The kernels of every row of WARPS. Each makes one pass over device memory. */
#include <type_traits>

#include "warps/sample.cuh"
#include "warps/warps.h"
#include "warps/window.cuh"

/* A kernel's name shows its template argument, which is how a row claims it. */
#define DEFINE_TRAITS(name, kind, ...)                                        \
    struct name##_warp {                                                      \
        using map = kind##_map;                                               \
        static constexpr bool IS_STORED = kind##_is_stored;                   \
        __device__ static map solve(const operation_call &call, int index)    \
        {                                                                     \
            return name##_solve({call.out, call.in, call.parameters, index}); \
        }                                                                     \
    };
WARPS(DEFINE_TRAITS)

/* Lets a template reach KIND_source by the type of a map. */
#define DEFINE_SOURCE(kind)                                            \
    __device__ inline point source_of(const kind##_map &map, point at) \
    {                                                                  \
        return kind##_source(&map, at);                                \
    }
SAMPLED_KINDS(DEFINE_SOURCE)

namespace
{

constexpr int WINDOW_WARPS = WARP_BLOCK_SIZE / WARP_LANES;

template <typename Warp>
__global__ void __launch_bounds__(WARP_BLOCK_SIZE, 4) move_window(operation_call call)
{
    window_strip strip = {
        call.out, call.in, Warp::solve(call, blockIdx.z / call.in.channels),
        static_cast<int>(blockIdx.x * WINDOW_TILE_WIDTH),
        static_cast<int>((blockIdx.y * WINDOW_WARPS + threadIdx.y) * WINDOW_ROWS_PER_THREAD)};
    strip.out.values = tensor_plane(call.out, 0, blockIdx.z);
    strip.in.values = tensor_plane(call.in, 0, blockIdx.z);
    if (rows_are_aligned(call.out) && rows_are_aligned(call.in))
        move_quads(strip);
    else
        move_pixels(strip);
}

template <typename Warp>
__global__ void __launch_bounds__(WARP_BLOCK_SIZE) solve_maps(operation_call call)
{
    const int index = blockIdx.x * WARP_BLOCK_SIZE + threadIdx.x;
    if (index < call.in.count)
        static_cast<typename Warp::map *>(call.workspace)[index] = Warp::solve(call, index);
}

/*
 * A load costs as much as the cache lines that it touches. Under a map that tilts rows, 32 lanes
 * touch far fewer as a patch of 8 x 4 than as one row.
 */
template <typename Warp>
constexpr int LANES_ACROSS = std::is_same_v<typename Warp::map, scaling_map> ? WARP_LANES : 8;

template <typename Warp>
__global__ void __launch_bounds__(WARP_BLOCK_SIZE, 4) sample_tile(operation_call call)
{
    constexpr int ACROSS = LANES_ACROSS<Warp>;
    const int index = blockIdx.z;
    typename Warp::map map;
    if constexpr (Warp::IS_STORED)
        map = static_cast<const typename Warp::map *>(call.workspace)[index];
    else
        map = Warp::solve(call, index);
    const int y = blockIdx.y * (WARP_BLOCK_SIZE / ACROSS) + threadIdx.y;
    sample_pixels<ACROSS>(tensor_image(call.out, index), tensor_image(call.in, index),
                          blockIdx.x * ACROSS * SAMPLES_PER_THREAD + threadIdx.x, y,
                          [&](int x) { return source_of(map, point_at(x, y)); });
}

template <typename Warp> void launch(const operation_call &call, gpu_stream stream)
{
    const tensor out = call.out;
    if constexpr (std::is_same_v<typename Warp::map, window_map>) {
        dim3 grid(divide_up(out.width, WINDOW_TILE_WIDTH),
                  divide_up(out.height, WINDOW_WARPS * WINDOW_ROWS_PER_THREAD),
                  out.count * out.channels);
        LAUNCH(move_window<Warp>, grid, dim3(WARP_LANES, WINDOW_WARPS), 0, stream, call);
    } else {
        if constexpr (Warp::IS_STORED)
            LAUNCH(solve_maps<Warp>, divide_up(out.count, WARP_BLOCK_SIZE), WARP_BLOCK_SIZE, 0,
                   stream, call);
        dim3 block(LANES_ACROSS<Warp>, WARP_BLOCK_SIZE / LANES_ACROSS<Warp>);
        dim3 grid(divide_up(out.width, block.x * SAMPLES_PER_THREAD),
                  divide_up(out.height, block.y), out.count);
        LAUNCH(sample_tile<Warp>, grid, block, 0, stream, call);
    }
}

} // namespace

#define DEFINE_LAUNCH(name, ...)                                      \
    void name##_launch(const operation_call *call, gpu_stream stream) \
    {                                                                 \
        launch<name##_warp>(*call, stream);                           \
    }
WARPS(DEFINE_LAUNCH)
