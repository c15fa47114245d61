/* The entry point: options, then the device, then the suite, then one of the two drivers. */
#pragma once

#include "alone.h"
#include "cuda_backend.h"
#include "protocol.h"
#include "selection.h"

/* What a program gets from its surroundings, apart from variables. Tests supply their own. */
typedef struct {
    int argc;
    char **argv;
    FILE *out, *err;
    kp__clock clock;
    void (*restart)(size_t rows_written, kp__outcome *outcome);
} kp__process;

static inline void kp__add_compiler_facts(kp__device *device)
{
#ifdef __cplusplus
    const char *key = "compiler.cxx";
#else
    const char *key = "compiler.c";
#endif
#ifdef __clang__
    kp__add_fact(device, key, "clang %d.%d.%d", __clang_major__, __clang_minor__,
                 __clang_patchlevel__);
#else
    kp__add_fact(device, key, "gcc %d.%d.%d", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
#ifdef __CUDACC_VER_MAJOR__
    kp__add_fact(device, "compiler.nvcc", "%d.%d.%d", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__,
                 __CUDACC_VER_BUILD__);
#endif
}

static inline void kp__open_device(kp__device *device, kp__pool *pool, const kp__options *options,
                                   kp__outcome *outcome)
{
    const char *why_cpu = "as asked";
    kp__add_compiler_facts(device);
#if KP_CUDA
    if (options->device != KP__WANT_CPU)
        why_cpu = kp__cuda_absence(outcome);
    if (!why_cpu) {
        device->is_gpu = true;
        /* Listing needs no context, and so works while another process has the GPU to itself. */
        if (options->mode != KP__MODE_LIST && !kp__has_failed(outcome))
            kp__cuda_open(device, pool, outcome);
        return;
    }
#else
    (void)pool;
    if (options->device != KP__WANT_CPU)
        why_cpu = "main was compiled without nvcc";
#endif
    snprintf(device->description, sizeof device->description, "%s", why_cpu);
    kp__cpu_open(device);
    /* Rows from before a restart were timed on the GPU, which the fault may have taken down. */
    if (options->device == KP__WANT_GPU || options->rows_written)
        kp__end_with(outcome, KP__FAILED_ERROR, "device gpu was asked for, but there is no GPU: %s",
                     why_cpu);
    for (int i = 0; options->instrument_flag && i < options->instrument_count; i++)
        if (!device->timers[options->instruments[i]].start)
            kp__end_with(outcome, KP__FAILED_ERROR, "%s needs a GPU, and this is the cpu (%s)",
                         kp__instrument_name(options->instruments[i]), why_cpu);
}

static inline void kp__define_suite(kp_suite *suite, void (*define)(kp_suite *suite),
                                    const kp__options *options)
{
    define(suite);
    kp__suite_expand(suite);
    if (options->filter_count)
        kp__select_matching(suite, options);
    if (options->names_path)
        kp__select_listed(suite, options->names_path);
}

/* Returns the exit status, and leaves in `outcome` whatever the user should be told. */
static inline int kp__execute(const kp__process *process, kp__device *device, kp_suite *suite,
                              kp__options *options, kp__outcome *outcome)
{
    if (options->mode == KP__MODE_SERVE) {
        kp__channel *channel = (kp__channel *)kp__pool_alloc(suite->pool, sizeof *channel);
        channel->socket = options->socket;
        return kp__serve(channel, device, suite, options->seed, outcome);
    }
    if (kp__has_failed(outcome))
        return KP__EXIT_UNABLE;
    if (suite->count == 0 && options->filter_count && options->mode != KP__MODE_FILE) {
        kp__end_with(outcome, KP__FAILED_ERROR,
                     "no benchmark matches the filter; a pattern covers the whole name, and "
                     "--list shows the names");
        return KP__EXIT_USAGE;
    }
    bool any_failed = kp__run_alone(process->out, device, suite, options, outcome);
    if (kp__has_failed(outcome))
        return KP__EXIT_UNABLE;
    return any_failed ? KP__EXIT_FAILED : KP__EXIT_OK;
}

static inline int kp__main(const kp__process *process, void (*define)(kp_suite *suite))
{
    const char *program = process->argc > 0 ? process->argv[0] : "benchmark";
    kp__pool pool = {NULL};
    kp__outcome outcome = {KP__OK, ""};
    kp__options options;
    int status = KP__EXIT_OK;
    kp__read_options(&options, &pool, process->argc, process->argv, &outcome);
    options.restart = process->restart;

    if (kp__has_failed(&outcome) && options.mode != KP__MODE_SERVE) {
        fprintf(process->err, "%s: %s\nTry --help.\n", program, outcome.reason);
        status = KP__EXIT_USAGE;
    } else if (options.mode == KP__MODE_HELP) {
        kp__print_help(process->out, program);
    } else {
        kp__device *device = (kp__device *)kp__pool_alloc(&pool, sizeof *device);
        kp_suite suite = {&pool, &outcome, false, NULL, NULL, NULL, 0};
        device->clock = process->clock;
        if (!kp__has_failed(&outcome))
            kp__open_device(device, &pool, &options, &outcome);
        suite.on_gpu = device->is_gpu;
        if (!kp__has_failed(&outcome))
            kp__define_suite(&suite, define, &options);
        status = kp__execute(process, device, &suite, &options, &outcome);
        if (kp__has_failed(&outcome))
            fprintf(process->err, "%s: %s\n", program, outcome.reason);
        if (device->close)
            device->close(device);
    }
    kp__pool_free(&pool);
    return status;
}

static inline int kp_main(int argc, char **argv, void (*define)(kp_suite *suite))
{
    kp__process process = {argc, argv, stdout, stderr, kp__monotonic_clock(), kp__restart};
    return kp__main(&process, define);
}
