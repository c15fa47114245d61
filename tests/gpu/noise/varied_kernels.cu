/* Four kinds of kernel in three sizes, each with `extra` percent more work. Memory is sized by the
 * L2 cache, and is the same for every `extra`. */
#include <kernelpace.h>

struct Job {
    float *out;
    const float *in;
    size_t count; /* Of each buffer. */
    size_t work;  /* Elements, or steps of each thread. */
};

/* The tests' stand-in GPU gives a kernel a time by its work, and does not run it. */
#ifndef LAUNCH
#define LAUNCH(kernel, blocks, stream, job) kernel<<<blocks, THREADS, 0, stream>>>(job)
#endif

enum { THREADS = 256, BLOCKS_PER_SM = 4, MOST_EXTRA_PERCENT = 5 };

static __device__ size_t first_index()
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ size_t stride()
{
    return (size_t)gridDim.x * blockDim.x;
}

static __global__ void scale(Job job)
{
    for (size_t i = first_index(); i < job.work; i += stride())
        job.out[i] = 2 * job.in[i];
}

/* Each warp reads a line of its own, far from the last. */
static __global__ void gather(Job job)
{
    const size_t warp = 32, prime = 7919, lines = job.count / warp;
    for (size_t i = first_index(); i < job.work; i += stride())
        job.out[i] = job.in[i / warp * prime % lines * warp + i % warp];
}

static __global__ void multiply_add(Job job)
{
    float value = job.in[threadIdx.x];
    for (size_t step = 0; step < job.work; step++)
        value = value * 0.999F + 0.001F;
    job.out[first_index() % job.count] = value;
}

/* Shared memory and barriers. */
static __global__ void exchange(Job job)
{
    __shared__ float values[THREADS];
    float value = job.in[threadIdx.x];
    for (size_t step = 0; step < job.work; step++) {
        values[threadIdx.x] = value;
        __syncthreads();
        value = 0.5F * (value + values[(threadIdx.x + step) % THREADS]);
        __syncthreads();
    }
    job.out[first_index() % job.count] = value;
}

static size_t attribute(kp_state *state, cudaDeviceAttr which)
{
    int value = 0;
    kp_cuda(state, cudaDeviceGetAttribute(&value, which, 0));
    return (size_t)value;
}

/* `small_steps` is 0 for a kernel that is bound by memory. */
template <void (*kernel)(Job), size_t small_steps> static void run(kp_state *state)
{
    const size_t factor = (size_t)1 << 2 * kp_choice(state, "size", "small medium large");
    const size_t half_cache = attribute(state, cudaDevAttrL2CacheSize) / 2 / sizeof(float);
    const size_t work = factor * (small_steps ? small_steps : half_cache);
    const size_t count = small_steps ? half_cache : work + work * MOST_EXTRA_PERCENT / 100;
    const unsigned blocks = BLOCKS_PER_SM * attribute(state, cudaDevAttrMultiProcessorCount);
    float *in = (float *)kp_alloc(state, count * sizeof(float));
    float *out = (float *)kp_alloc(state, count * sizeof(float));
    kp_fill_f32(state, in, count, -1, 1);
    const Job job = {out, in, count, work + work * kp_int(state, "extra") / 100};
    while (kp_next(state))
        LAUNCH(kernel, blocks, kp_stream(state), job);
}

static void add(kp_suite *suite, const char *name, kp_function *function)
{
    kp_group *group = kp_add(suite, name, function, NULL);
    kp_axis(group, "size", "small medium large");
    kp_axis(group, "extra", "0 2 3 5");
}

KP_MAIN(suite)
{
    add(suite, "scale", run<scale, 0>);
    add(suite, "gather", run<gather, 0>);
    add(suite, "multiply_add", run<multiply_add, 4000>);
    add(suite, "exchange", run<exchange, 400>);
}
