/*
 * Shows that the emulation catches what it is trusted to catch. `planted_bugs NAME` runs a small
 * kernel as it should be, prints "sound", then runs it with the named bug. The test expects the
 * diagnosis that follows.
 */
#include "common/launch.cuh"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

namespace
{

constexpr int THREADS = 64;

struct planted {
    std::string_view name;

    bool operator()(std::string_view bug) const
    {
        return name == bug;
    }
};

/* Each thread sums a quad, and writes what its two neighbours in the block found. */
__global__ void sum_neighbours(float *out, const float *in, planted has)
{
    DYNAMIC_SHARED(shared);
    auto *sums = reinterpret_cast<float *>(shared);
    __shared__ float last[1];
    const int thread = threadIdx.x;

    int first = 4 * thread + (has("misaligned_load") ? 1 : has("global_overrun") ? 4 : 0);
    float4 quad = __ldg(reinterpret_cast<const float4 *>(in + first));
    float sum = quad.x + quad.y + quad.z + quad.w;
    if (!has("divergent_shuffle") || thread % 2 == 0)
        sum = __shfl_sync(ALL_LANES, sum, thread % WARP_LANES);

    if (!has("unwritten_shared") || thread > 0)
        sums[thread] = sum;
    if (thread == 0 || has("benign_looking_race"))
        last[has("static_shared_overrun") ? thread + 1 : 0] = 0;
    if (has("early_return") && thread == 5)
        return;
    if (has("divergent_barrier") && thread < WARP_LANES)
        __syncthreads();
    else if (!has("missing_barrier"))
        __syncthreads();

    out[thread] = last[0] + sums[max_int(thread - 1, 0)] + sums[min_int(thread + 1, THREADS - 1)];
}

/* Without its barrier, this is still right when threads run forwards. */
__global__ void broadcast_first(float *out, planted has)
{
    DYNAMIC_SHARED(shared);
    auto *value = reinterpret_cast<float *>(shared);
    if (threadIdx.x == 0)
        *value = 0;
    if (!has("lucky_order"))
        __syncthreads();
    out[threadIdx.x] += *value;
}

bool is_right(planted has)
{
    std::vector<float> in(4 * THREADS, 1), out(THREADS);
    size_t shared_bytes = sizeof(float) * (has("shared_overrun") ? THREADS - 1 : THREADS);
    dim3 grid(1, has("oversized_grid") ? 65536 : 1);
    LAUNCH(sum_neighbours, grid, THREADS, shared_bytes, nullptr, out.data(), in.data(), has);
    LAUNCH(broadcast_first, 1, THREADS, sizeof(float), nullptr, out.data(), has);
    return std::count(out.begin(), out.end(), 8.0F) == THREADS;
}

void report(planted has)
{
    emulation_set_order(ORDER_FORWARD);
    bool forward = is_right(has);
    emulation_set_order(ORDER_REVERSE);
    bool reverse = is_right(has);
    if (forward && reverse)
        fputs("sound\n", stderr);
    else
        fprintf(stderr, "wrong result:%s%s\n", forward ? "" : " forward",
                reverse ? "" : " reverse");
}

} // namespace

int main(int argc, char **argv)
{
    report({""});
    report({argc > 1 ? argv[1] : ""});
}
