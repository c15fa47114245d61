/* Kernels whose duration is known, because they spin on the GPU's own timer. Each benchmark reports
 * that duration as the metric known_ns.
 *
 *   -DEXTRA_PERCENT=N   lengthens every kernel by N%
 *   -DPLAIN_ONLY        leaves only spin[us=100], spin[us=300] and spin[us=1000]
 */
#include <kernelpace.h>

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

static __device__ uint64_t global_timer_ns()
{
    uint64_t now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
    return now_ns;
}

/* The store gives the kernel a buffer to rotate, and something to check. */
static __global__ void spin_kernel(uint8_t *finished, uint64_t duration_ns)
{
    uint64_t began_ns = global_timer_ns();
    while (global_timer_ns() - began_ns < duration_ns)
        continue;
    *finished = 1;
}

enum Variant {
    PLAIN,
    WARM,
    DEFAULT_STREAM,
    SYNC,
    UNDECLARED_SYNC,
    FAILING_LAUNCH,
    GRAPH,
    UNCAPTURABLE
};

template <Variant variant> static void spin(kp_state *state)
{
    const uint64_t duration_ns = kp_int(state, "us") * 10 * (100 + EXTRA_PERCENT);
    const unsigned threads = variant == FAILING_LAUNCH ? 4096 : 1;
    const uint8_t expected = 1;
    cudaStream_t stream = variant == DEFAULT_STREAM ? nullptr : kp_stream(state);
    uint8_t *finished = (uint8_t *)kp_alloc(state, 1);
    kp_metric(state, "known_ns", (double)duration_ns);
    if (variant == WARM)
        kp_set_warm(state);
    if (variant == SYNC)
        kp_set_sync(state);
    if (variant == GRAPH || variant == UNCAPTURABLE)
        kp_set_graph(state);

    while (kp_next(state)) {
        spin_kernel<<<1, threads, 0, stream>>>((uint8_t *)kp_rotate(state, finished), duration_ns);
        if (variant == SYNC || variant == UNDECLARED_SYNC)
            kp_cuda(state, cudaStreamSynchronize(stream));
        if (variant == UNCAPTURABLE)
            cudaStreamSynchronize(stream);
    }
    kp_check_u8(state, finished, &expected, 1, 0);
}

KP_MAIN(suite)
{
#ifndef PLAIN_ONLY
    /* First, so that the others show that they spoil nothing. */
    kp_axis(kp_add(suite, "failing_launch", spin<FAILING_LAUNCH>, NULL), "us", "100");
    kp_axis(kp_add(suite, "uncapturable", spin<UNCAPTURABLE>, NULL), "us", "100");
    kp_axis(kp_add(suite, "undeclared_sync", spin<UNDECLARED_SYNC>, NULL), "us", "100");
    kp_axis(kp_add(suite, "sync", spin<SYNC>, NULL), "us", "100 1000");
    kp_axis(kp_add(suite, "default_stream", spin<DEFAULT_STREAM>, NULL), "us", "100");
    kp_axis(kp_add(suite, "graph", spin<GRAPH>, NULL), "us", "5 100 1000");
    kp_axis(kp_add(suite, "warm", spin<WARM>, NULL), "us", "5");
    kp_axis(kp_add(suite, "spin", spin<PLAIN>, NULL), "us", "2 5 10 30");
#endif
    kp_axis(kp_add(suite, "spin", spin<PLAIN>, NULL), "us", "100 300 1000");
}
