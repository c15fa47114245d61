/* Kernels whose duration is known, because they spin on the GPU's own timer. Each such benchmark
 * reports that duration as the metric known_ns. -DEXTRA_PERCENT=N lengthens them by N%. */
#include <kernelpace.h>

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

/* The store gives a kernel a buffer to rotate, and something to check. */
struct Spin {
    uint8_t *finished;
    uint64_t length;
    bool faults;
};

static __global__ void spin_ns(Spin spin)
{
    uint64_t began_ns = kp__gpu_now_ns();
    while (kp__gpu_now_ns() - began_ns < spin.length)
        continue;
    if (spin.faults)
        __trap();
    *spin.finished = 1;
}

static __global__ void spin_cycles(Spin spin)
{
    long long began = clock64();
    while (clock64() - began < (long long)spin.length)
        continue;
    *spin.finished = 1;
}

enum Variant {
    PLAIN,
    WARM,
    DEFAULT_STREAM,
    UNJOINED_STREAM,
    SYNC,
    UNDECLARED_SYNC,
    FAILING_LAUNCH,
    FAULTING,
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
    if (variant == UNJOINED_STREAM)
        kp_cuda(state, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (variant == WARM)
        kp_set_warm(state);
    if (variant == SYNC)
        kp_set_sync(state);
    if (variant == GRAPH || variant == UNCAPTURABLE)
        kp_set_graph(state);

    while (kp_next(state)) {
        Spin work = {(uint8_t *)kp_rotate(state, finished), duration_ns, variant == FAULTING};
        KP__LAUNCH(spin_ns, 1, threads, stream, work);
        if (variant == SYNC || variant == UNDECLARED_SYNC)
            kp_cuda(state, cudaStreamSynchronize(stream));
        if (variant == UNCAPTURABLE)
            cudaStreamSynchronize(stream);
    }
    kp_check_u8(state, finished, &expected, 1, 0);
    if (variant == UNJOINED_STREAM)
        cudaStreamDestroy(stream);
}

/* About 6 us, timed as a first benchmark is, with no kp_rotate. Where the others grow by 5%, it
 * grows by `permille`. It counts cycles, since the global timer may be too coarse for that. */
template <int permille> static void short_spin(kp_state *state)
{
    const uint64_t cycles = 12000 + 12 * permille * EXTRA_PERCENT / 5;
    Spin work = {(uint8_t *)kp_alloc(state, 1), cycles, false};
    while (kp_next(state))
        KP__LAUNCH(spin_cycles, 1, 1, kp_stream(state), work);
}

KP_MAIN(suite)
{
    /* First, so that the others show that they spoil nothing. */
    kp_axis(kp_add(suite, "faulting", spin<FAULTING>, NULL), "us", "100");
    kp_axis(kp_add(suite, "failing_launch", spin<FAILING_LAUNCH>, NULL), "us", "100");
    kp_axis(kp_add(suite, "uncapturable", spin<UNCAPTURABLE>, NULL), "us", "100");
    kp_axis(kp_add(suite, "undeclared_sync", spin<UNDECLARED_SYNC>, NULL), "us", "100");
    kp_axis(kp_add(suite, "sync", spin<SYNC>, NULL), "us", "100 1000");
    kp_axis(kp_add(suite, "default_stream", spin<DEFAULT_STREAM>, NULL), "us", "100");
    kp_axis(kp_add(suite, "unjoined_stream", spin<UNJOINED_STREAM>, NULL), "us", "10 100");
    kp_axis(kp_add(suite, "graph", spin<GRAPH>, NULL), "us", "5 100 1000");
    kp_axis(kp_add(suite, "warm", spin<WARM>, NULL), "us", "5");
    kp_axis(kp_add(suite, "spin", spin<PLAIN>, NULL), "us", "2 5 10 30 100 300 1000");
    kp_add(suite, "short_tenth", short_spin<100>, NULL);
    kp_add(suite, "short_nudge", short_spin<7>, NULL);
}
