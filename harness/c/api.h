/* kernelpace.h: benchmarks for CUDA kernels and CPU code, from C11, C++ or CUDA.
 *
 *     static void bench_scale(kp_state *state)
 *     {
 *         ...set-up, untimed...
 *         while (kp_next(state))
 *             ...the timed work...
 *         if (kp_verifying(state))
 *             ...compute a reference and call kp_check_*...
 *     }
 *     KP_MAIN(suite)
 *     {
 *         kp_axis(kp_add(suite, "scale", bench_scale, NULL), "count", "1024 1048576");
 *     }
 *
 * Any number of source files may include this header. The one that holds main decides whether the
 * program can use a GPU: it can if nvcc compiled that file.
 *
 * Failure is sticky. After the first failure or skip, allocations return NULL, kp_next and
 * kp_verifying return false, and fills, copies and checks do nothing. So a benchmark needs kp_ok
 * only before it touches a buffer itself outside the loop.
 *
 * Handles belong to the harness and to one thread. Strings passed in are copied. Strings and
 * buffers handed out last until the benchmark function returns. Names that start with kp__ or KP__
 * are private. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 1 where this source file has the CUDA back end, else 0. */
#ifndef KP_CUDA
#ifdef __CUDACC__
#define KP_CUDA 1
#else
#define KP_CUDA 0
#endif
#endif

#define KP__PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct kp_suite kp_suite;           /* Everything that a program offers. */
typedef struct kp_group kp_group;           /* Functions and axes: one benchmark per combination. */
typedef struct kp_state kp_state;           /* One benchmark while it runs. */
typedef struct CUstream_st *kp_cuda_stream; /* The same type as cudaStream_t. */
typedef void kp_function(kp_state *state);

/* ---- Defining benchmarks ---- */

/* Chooses the device, calls `define`, then serves the runner or obeys the command line. Returns the
 * exit status: 0 success, 1 a benchmark failed, 2 bad usage, 3 could not do the work. */
static inline int kp_main(int argc, char **argv, void (*define)(kp_suite *suite));

/* Defines main. The block that follows is `define`, with its parameter named `suite`. */
#define KP_MAIN(suite)                          \
    static void kp__define(kp_suite *);         \
    int main(int argc, char **argv)             \
    {                                           \
        return kp_main(argc, argv, kp__define); \
    }                                           \
    static void kp__define(kp_suite *suite) /* NOLINT(bugprone-macro-parentheses): a name */

/* Adds a group. The program runs on one device and calls that device's function; where that one is
 * NULL the benchmarks are skipped. A name may be added again with other axis values, but two
 * benchmarks with one full name stop the program from starting. */
static inline kp_group *kp_add(kp_suite *suite, const char *name, kp_function *on_gpu,
                               kp_function *on_cpu);

/* Adds an axis whose `values` are separated by spaces, as in "u8 f32", and returns `group`. Names
 * read `group[axis=value axis=value]`, and the last axis varies fastest. */
static inline kp_group *kp_axis(kp_group *group, const char *axis, const char *values);

/* Attaches a pointer for kp_data, and returns `group`. It must stay valid until kp_main returns. */
static inline kp_group *kp_set_data(kp_group *group, const void *data);

/* Says that the group launches the kernels whose whole demangled name fits `pattern`, in which *
 * and ? are special, with `block_size` threads a block, or 0 if that varies. Reports then put a
 * change in those kernels beside its benchmarks. It may be called several times, and returns
 * `group`. */
static inline kp_group *kp_launches(kp_group *group, const char *pattern, int block_size);

/* Whether the program runs on a GPU, for choosing axes by device. */
static inline bool kp_suite_on_gpu(const kp_suite *suite);

/* ---- Parameters. An unknown axis or a malformed value fails the benchmark and gives "" or 0. ----
 */

static inline const char *kp_text(kp_state *state, const char *axis);
static inline int64_t kp_int(kp_state *state, const char *axis);
static inline double kp_real(kp_state *state, const char *axis);

/* The position of the axis's value among the space-separated `choices`. */
static inline int kp_choice(kp_state *state, const char *axis, const char *choices);

/* Reads a value such as 1x1080x1920 into `sizes`, and returns how many there are: at least 1 and at
 * most `capacity`. Sizes are positive; unused entries become 0. */
static inline int kp_shape(kp_state *state, const char *axis, int *sizes, int capacity);

static inline const void *kp_data(const kp_state *state);
static inline bool kp_on_gpu(const kp_state *state);

/* ---- Buffers. The harness frees them when the benchmark function returns. ---- */

/* Device memory on a GPU, host memory on a CPU, aligned to at least 64 bytes. Every byte starts as
 * 0xff, a NaN in a float, so a check notices output that was never written. Returns NULL and fails
 * the benchmark when memory runs out. Not for use inside the loop. */
static inline void *kp_alloc(kp_state *state, size_t bytes);

/* The same, but always host memory: for references and for staging. */
static inline void *kp_alloc_host(kp_state *state, size_t bytes);

/* Uniform random data, in either kind of buffer; floats lie between `low` and `high`. The data
 * depends only on $KERNELPACE_SEED and on how many fills and kp_random calls this benchmark has
 * made before. Fill every input: hardware takes short cuts on constant data. */
static inline void kp_fill_u8(kp_state *state, uint8_t *buffer, size_t count);
static inline void kp_fill_f32(kp_state *state, float *buffer, size_t count, float low, float high);

/* 64 random bits from the same seed, for sizes and other parameters. */
static inline uint64_t kp_random(kp_state *state);

/* Copies between host memory and a kp_alloc buffer, after all queued work, and waits for it. */
static inline void kp_upload(kp_state *state, void *buffer, const void *host, size_t bytes);
static inline void kp_download(kp_state *state, void *host, const void *buffer, size_t bytes);

/* kp_alloc_host and kp_download in one: the usual way to hand an input to a reference. */
static inline void *kp_host_copy(kp_state *state, const void *buffer, size_t bytes);

/* ---- Timing ---- */

/* True while the harness wants one more iteration. Call it in one loop, until it returns false: a
 * benchmark that never starts the loop, or leaves it early, fails. How many iterations run varies,
 * so work whose output is checked must give the same output every time. */
static inline bool kp_next(kp_state *state);

/* The stream that has the timer's events; NULL on a CPU. Work on the context's other streams is
 * timed too, except in a graph. */
static inline kp_cuda_stream kp_stream(const kp_state *state);

/* Inside the loop: this iteration's copy of `pointer`, which points into a kp_alloc buffer.
 *
 * A kernel under 40 microseconds is timed over several launches, since events resolve only 0.5.
 * Each launch needs its own copy of the data to find the cache cold, so pass every input and output
 * through here. A cold benchmark that never does is timed one launch at a time. Copies are made
 * byte for byte, so pointers stored inside a buffer still lead to the originals. The original
 * buffers hold a complete output after the loop. On a CPU this returns `pointer`. */
static inline void *kp_rotate(kp_state *state, const void *pointer);

/* Makes the compiler assume that whatever `pointer` leads to is read and changed here, so that it
 * can neither drop the work that produced it nor hoist the work that uses it out of the loop. */
static inline void kp_keep(const void *pointer);

/* The next four are called before the loop, and do nothing on a CPU. */

/* Declares that the timed work synchronises, or launches more than about 32 kernels. The harness
 * then does not hold the streams back while the work is queued, so launch delays are timed too. */
static inline void kp_set_sync(kp_state *state);

/* Leaves the L2 cache as it is between samples. By default each sample starts cold. */
static inline void kp_set_warm(kp_state *state);

/* Uses `stream` in place of the harness's own, for a library that insists on its stream. */
static inline void kp_set_stream(kp_state *state, kp_cuda_stream stream);

/* Times replays of a CUDA graph in place of launches. The loop's body then runs only to be
 * captured, untimed, and one graph holds all the iterations of a sample. The body must queue its
 * work on kp_stream, and not synchronise, allocate or use the default stream, or the benchmark
 * fails. So call a library that sets itself up on first use once before the loop. */
static inline void kp_set_graph(kp_state *state);

/* ---- Results ---- */

/* The bytes that one iteration must read plus those it must write, from which bandwidth follows. */
static inline void kp_set_bytes(kp_state *state, size_t bytes);

/* Reports a finite number beside the time. Setting a name again replaces its value. The names
 * `bytes`, `max_error` and `sync_fallback` are the harness's. */
static inline void kp_metric(kp_state *state, const char *name, double value);

/* End the benchmark with a reason; return after calling either. The first call counts. */
KP__PRINTF(2) static inline void kp_skip(kp_state *state, const char *format, ...);
KP__PRINTF(2) static inline void kp_fail(kp_state *state, const char *format, ...);

/* Fails the benchmark unless `error`, a cudaError_t, is cudaSuccess, and returns kp_ok. The harness
 * reads the last CUDA error by itself; this is for code that has already consumed it. */
static inline bool kp_cuda(kp_state *state, int error);

/* False once the benchmark has failed or been skipped. */
static inline bool kp_ok(const kp_state *state);

/* ---- Checking output, after the loop ---- */

/* Whether this run wants the output checked. Most do not, so compute the reference only if so. */
static inline bool kp_verifying(const kp_state *state);

/* Compare `output`, a buffer of either kind, with `expected` in host memory. An element passes when
 * |output - expected| <= absolute + relative * |expected|; a NaN on either side never does. All the
 * checks of a benchmark add up to one `max_error`, the largest absolute difference, and one hash of
 * the output. They do nothing unless kp_verifying. */
static inline void kp_check_u8(kp_state *state, const uint8_t *output, const uint8_t *expected,
                               size_t count, int absolute);
static inline void kp_check_f32(kp_state *state, const float *output, const float *expected,
                                size_t count, double absolute, double relative);
static inline void kp_check_f32_f64(kp_state *state, const float *output, const double *expected,
                                    size_t count, double absolute, double relative);
