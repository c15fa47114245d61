/* CLAHE: count the tiles, turn their counts into tables, and blend the tables. */
#include "histograms/passes.cuh"

namespace
{

using namespace passes;

/* A tile, row after row. Whatever it covers beyond the image is reflected. */
struct tile_region {
    const float *plane;
    int image_height, image_width;
    int top, left, width, size;
    bool in_quads;

    __device__ tile_region(tensor in, int plane_index, int tile)
        : plane(tensor_plane(in, 0, plane_index)), image_height(in.height), image_width(in.width)
    {
        int height = clahe_tile_side(in.height);
        width = clahe_tile_side(in.width);
        top = tile / CLAHE_GRID * height;
        left = tile % CLAHE_GRID * width;
        size = height * width;
        in_quads = is_in_quads(plane, in.width | width) && left + width <= in.width;
    }

    __device__ const float *address(unsigned position) const
    {
        int y = clahe_reflect(top + position / width, image_height);
        int x = clahe_reflect(left + position % width, image_width);
        return plane + (y * image_width + x);
    }
};

/* The workspace, and what else it takes to fill it. Tile blockIdx.y of plane blockIdx.z is meant.
 */
struct tabulation {
    bin_counts *histograms;
    clahe_table *tables;
    const clahe_parameters *parameters;
    int channels;
    int pixels; /* Of a tile. */

    __device__ unsigned *own_count() const
    {
        return histograms[blockIdx.z * CLAHE_TILES + blockIdx.y].counts + threadIdx.x;
    }

    /* Every thread brings the count of its bin. */
    __device__ void write_table(int count) const
    {
        const int ceiling = clahe_ceiling(parameters[blockIdx.z / channels], pixels);
        const running_sum kept = sum_bins(min_int(count, ceiling));

        /* The excess is spread evenly, with its remainder on the lowest bins, so its sum is known.
         */
        const int excess = pixels - kept.total;
        const int bins = threadIdx.x + 1;
        const int spread = excess / HISTOGRAM_BINS * bins + min_int(excess % HISTOGRAM_BINS, bins);
        tables[blockIdx.z * CLAHE_TILES + blockIdx.y].levels[threadIdx.x] =
            clahe_level(kept.up_to + spread, pixels);
    }
};

/* A block that has counted a whole tile goes on to make its table. */
__global__ void __launch_bounds__(THREADS) clahe_count(tabulation work, tensor in)
{
    unsigned count = count_slice(tile_region(in, blockIdx.z, blockIdx.y));
    if (gridDim.x == 1)
        work.write_table(count);
    else
        atomicAdd(work.own_count(), count);
}

__global__ void __launch_bounds__(THREADS) clahe_tabulate(tabulation work)
{
    work.write_table(*work.own_count());
}

/* A block blends a patch that lies within one row of cells. A thread has one column of quads. */
constexpr int CELLS = CLAHE_GRID + 1;
constexpr int PATCH_WIDTH = WARP_LANES * QUAD_PIXELS;
constexpr int PATCH_HEIGHT = WARPS * QUADS_IN_FLIGHT;

/* For each level, what the four tiles around a cell make of it: one look-up serves a pixel. */
using cell_table = unsigned[HISTOGRAM_BINS];

__device__ void pack_cell(cell_table &packed, const clahe_table *tables, int row, int column)
{
    auto level = [&](int down, int across) -> unsigned {
        return tables[clahe_nearest_tile(row - 1 + down, column - 1 + across)].levels[threadIdx.x];
    };
    packed[threadIdx.x] = make_quad(level(0, 0), level(0, 1), level(1, 0), level(1, 1));
}

__device__ float blend_levels(unsigned levels, float down, float across)
{
    float above = clahe_blend(quad_float(levels, 0), quad_float(levels, 1), across);
    float below = clahe_blend(quad_float(levels, 2), quad_float(levels, 3), across);
    return clahe_blend(above, below, down) * (1.0F / HISTOGRAM_TOP_LEVEL);
}

/* A thread's quads in every WARPS-th row from `y` on. Those outside the image repeat its pixels. */
__device__ void load_quads(float4 (&quads)[QUADS_IN_FLIGHT], tensor in, int y, int x)
{
    const float *plane = tensor_plane(in, 0, plane_to_map());
    auto row = [&](int i) { return plane + min_int(y + i * WARPS, in.height - 1) * in.width; };
    if (is_in_quads(plane, in.width)) {
#pragma unroll
        for (int i = 0; i < QUADS_IN_FLIGHT; i++)
            quads[i] = load_quad(row(i) + min_int(x, in.width - QUAD_PIXELS));
        return;
    }
#pragma unroll
    for (int i = 0; i < QUADS_IN_FLIGHT; i++) {
        auto pixel = [&](int j) { return __ldg(row(i) + min_int(x + j, in.width - 1)); };
        quads[i] = make_float4(pixel(0), pixel(1), pixel(2), pixel(3));
    }
}

__global__ void __launch_bounds__(THREADS)
    clahe_map(tensor out, tensor in, const clahe_table *tables, unsigned patches_across)
{
    __shared__ cell_table cells[CELLS];
    const int tile_height = clahe_tile_side(in.height);
    const int tile_width = clahe_tile_side(in.width);
    const int cell_row = blockIdx.x % CELLS;
    const unsigned patch = blockIdx.x / CELLS;
    const int cell_top = cell_row * tile_height - tile_height / 2;
    const int bottom = min_int(cell_top + tile_height, in.height);
    const int top = max_int(cell_top, 0) + patch / patches_across * PATCH_HEIGHT;
    const int left = patch % patches_across * PATCH_WIDTH;
    if (top >= bottom)
        return;

    const int x = left + threadIdx.x % WARP_LANES * QUAD_PIXELS;
    const int first_y = top + threadIdx.x / WARP_LANES;
    float4 quads[QUADS_IN_FLIGHT];
    load_quads(quads, in, min_int(first_y, bottom - 1), x);

    auto place_of = [&](int column) {
        return clahe_place_of(min_int(column, in.width - 1), tile_width);
    };
    const int last_cell = place_of(left + PATCH_WIDTH - 1).cell;
#pragma unroll 1
    for (int cell = place_of(left).cell; cell <= last_cell; cell++)
        pack_cell(cells[cell], tables + plane_to_map() * CLAHE_TILES, cell_row, cell);
    __syncthreads();

    const clahe_place across[] = {place_of(x), place_of(x + 1), place_of(x + 2), place_of(x + 3)};
    const float weight_per_row = 1 / static_cast<float>(tile_height - 1);
    float *plane = tensor_plane(out, 0, plane_to_map());
#pragma unroll
    for (int i = 0; i < QUADS_IN_FLIGHT; i++) {
        const int y = first_y + i * WARPS;
        auto mapped = [&](int j) {
            unsigned levels = cells[across[j].cell][histogram_level(quad_pixel(quads[i], j))];
            return blend_levels(levels, (y - cell_top) * weight_per_row, across[j].weight);
        };
        if (y < bottom && x < in.width)
            store_run(plane + (y * in.width + x), in.width - x,
                      make_float4(mapped(0), mapped(1), mapped(2), mapped(3)));
    }
}

} // namespace

void clahe_gpu(const operation_call *call, gpu_stream stream)
{
    const tensor in = call->in;
    const int planes = in.count * in.channels;
    const size_t tiles = static_cast<size_t>(planes) * CLAHE_TILES;
    const int tile_height = clahe_tile_side(in.height);
    const int pixels = tile_height * clahe_tile_side(in.width);
    auto *histograms = static_cast<bin_counts *>(call->workspace);
    auto *tables = reinterpret_cast<clahe_table *>(histograms + tiles);
    const tabulation work = {histograms, tables,
                             static_cast<const clahe_parameters *>(call->parameters), in.channels,
                             pixels};

    unsigned slices = prepare_slices(pixels, histograms, tiles * sizeof *histograms, stream);
    LAUNCH(clahe_count, dim3(slices, CLAHE_TILES, planes), THREADS, 0, stream, work, in);
    if (slices > 1)
        LAUNCH(clahe_tabulate, dim3(1, CLAHE_TILES, planes), THREADS, 0, stream, work);

    unsigned patches_across = divide_up(in.width, PATCH_WIDTH);
    dim3 patches(CELLS * divide_up(tile_height, PATCH_HEIGHT) * patches_across, planes);
    LAUNCH(clahe_map, patches, THREADS, 0, stream, call->out, in, tables, patches_across);
}
