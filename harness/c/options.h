/* The command line and the environment. A flag wins over a variable. */
#pragma once

#include <fcntl.h>
#include <limits.h>

#include "device.h"
#include "pool.h"
#include "restart.h"
#include "text.h"

typedef enum {
    KP__MODE_TABLE,
    KP__MODE_JSON,
    KP__MODE_FILE,
    KP__MODE_VERIFY,
    KP__MODE_LIST,
    KP__MODE_HELP,
    KP__MODE_SERVE
} kp__mode;

typedef enum { KP__WANT_AUTO, KP__WANT_GPU, KP__WANT_CPU } kp__wanted_device;

typedef struct {
    kp__mode mode;
    kp__wanted_device device;
    uint64_t seed;
    bool verify; /* Check outputs as well as timing them. */
    const char **filters;
    int filter_count;
    kp__instrument instruments[KP__INSTRUMENT_COUNT]; /* None means the device's usual one. */
    int instrument_count;
    bool instrument_flag;
    int socket;              /* In KP__MODE_SERVE. */
    const char *output_path; /* In KP__MODE_FILE, like the next, which may be NULL. */
    const char *names_path;
    uint64_t rows_written; /* Before a restart. */
    void (*restart)(size_t rows_written, kp__outcome *outcome);
} kp__options;

static inline void kp__print_help(FILE *out, const char *program)
{
    fprintf(out,
            "Usage: %s [OPTION]...\n"
            "Times this program's benchmarks and prints a table.\n\n"
            "  --list             print the benchmarks' names, one a line\n"
            "  --filter PATTERN   only names that match; * and ? are special; repeatable\n"
            "  --device DEVICE    gpu, cpu or auto (the default: a GPU if there is one)\n"
            "  --instrument NAME  gpu_time (a GPU's default) or wall_time; repeatable\n"
            "  --verify           check outputs against their references, and time nothing\n"
            "  --json             print a kernelpace result file\n"
            "  --help             print this text\n\n"
            "KERNELPACE_SEED seeds the input data. KERNELPACE_VERIFY=1 adds checks to timing.\n"
            "Exit status: 0 success, 1 a benchmark failed, 2 bad usage, 3 could not do the work.\n",
            program);
}

/* NULL if the variable is unset or empty. */
static inline const char *kp__variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static inline void kp__choose_device(kp__options *options, const char *name, kp__outcome *usage)
{
    int index = kp__find_word("auto gpu cpu", " ", name);
    if (index < 0)
        kp__end_with(usage, KP__FAILED_ERROR, "the device is gpu, cpu or auto, not \"%s\"", name);
    else
        options->device = (kp__wanted_device)index;
}

static inline void kp__choose_instruments(kp__options *options, const char *list,
                                          kp__outcome *usage)
{
    const char *name;
    size_t length;
    while ((length = kp__next_word(&name, &list, ", "))) {
        kp__instrument instrument;
        bool is_new =
            kp__parse_instrument(&instrument, name, length) && instrument != KP__CPU_SIMULATION;
        if (!is_new)
            kp__end_with(usage, KP__FAILED_ERROR,
                         "an instrument is gpu_time or wall_time, not \"%.*s\"", (int)length, name);
        for (int i = 0; i < options->instrument_count; i++)
            is_new = is_new && options->instruments[i] != instrument;
        if (is_new)
            options->instruments[options->instrument_count++] = instrument;
    }
}

static inline void kp__choose_mode(kp__options *options, kp__mode mode, kp__outcome *usage)
{
    if (options->mode != KP__MODE_TABLE && options->mode != mode)
        kp__end_with(usage, KP__FAILED_ERROR, "--list, --verify and --json exclude one another");
    options->mode = mode;
}

/* If argv[*index] is `flag`, returns its value, given after "=" or as the next argument. */
static inline const char *kp__flag_value(const char *flag, int *index, int argc, char **argv,
                                         kp__outcome *usage)
{
    const char *argument = argv[*index];
    size_t length = strlen(flag);
    if (strncmp(argument, flag, length) != 0 || (argument[length] && argument[length] != '='))
        return NULL;
    const char *value = "";
    if (argument[length])
        value = argument + length + 1;
    else if (*index + 1 < argc)
        value = argv[++*index];
    if (!*value)
        kp__end_with(usage, KP__FAILED_ERROR, "%s needs a value", flag);
    return value;
}

static inline void kp__read_flags(kp__options *options, int argc, char **argv, kp__outcome *usage)
{
    for (int i = 1; i < argc && options->mode != KP__MODE_HELP; i++) {
        const char *value;
        if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
            options->mode = KP__MODE_HELP;
        else if (!strcmp(argv[i], "--list"))
            kp__choose_mode(options, KP__MODE_LIST, usage);
        else if (!strcmp(argv[i], "--verify"))
            kp__choose_mode(options, KP__MODE_VERIFY, usage);
        else if (!strcmp(argv[i], "--json"))
            kp__choose_mode(options, KP__MODE_JSON, usage);
        else if ((value = kp__flag_value("--filter", &i, argc, argv, usage)))
            options->filters[options->filter_count++] = value;
        else if ((value = kp__flag_value("--device", &i, argc, argv, usage)))
            kp__choose_device(options, value, usage);
        else if ((value = kp__flag_value("--instrument", &i, argc, argv, usage)))
            kp__choose_instruments(options, value, usage);
        else
            kp__end_with(usage, KP__FAILED_ERROR, "unknown option %s", argv[i]);
    }
    options->instrument_flag = options->instrument_count > 0;
}

/* A runner's variables replace the table or the JSON, so that one command line suits both uses. */
static inline void kp__find_runner(kp__options *options, kp__outcome *usage)
{
    const char *descriptor = kp__variable("KERNELPACE_FD");
    uint64_t number = 0;
    options->output_path = kp__variable("KERNELPACE_OUTPUT");
    if (descriptor) {
        /* A child of the benchmark that kept the socket open would hide our exit. */
        if (kp__parse_unsigned(&number, descriptor) && number <= INT_MAX &&
            fcntl((int)number, F_SETFD, FD_CLOEXEC) == 0) {
            options->mode = KP__MODE_SERVE;
            options->socket = (int)number;
        } else {
            kp__end_with(usage, KP__FAILED_ERROR, "KERNELPACE_FD=%s is not an open descriptor",
                         descriptor);
        }
    } else if (options->output_path) {
        const char *instruments = kp__variable("KERNELPACE_INSTRUMENTS");
        options->mode = KP__MODE_FILE;
        options->names_path = kp__variable("KERNELPACE_BENCHMARKS");
        if (instruments && !options->instrument_flag)
            kp__choose_instruments(options, instruments, usage);
    }
}

/* The options point into argv, the environment and `pool`. */
static inline void kp__read_options(kp__options *options, kp__pool *pool, int argc, char **argv,
                                    kp__outcome *usage)
{
    const char *device = kp__variable("KERNELPACE_DEVICE");
    const char *seed = kp__variable("KERNELPACE_SEED");
    const char *verify = kp__variable("KERNELPACE_VERIFY");
    const char *rows_written = kp__variable(KP__ROWS_WRITTEN);
    memset(options, 0, sizeof *options);
    options->filters = (const char **)kp__pool_alloc(pool, (size_t)argc * sizeof(const char *));
    if (device)
        kp__choose_device(options, device, usage);
    if (seed && !kp__parse_unsigned(&options->seed, seed))
        kp__end_with(usage, KP__FAILED_ERROR, "KERNELPACE_SEED=%s is not a 64-bit number", seed);
    if (rows_written && !kp__parse_unsigned(&options->rows_written, rows_written))
        kp__end_with(usage, KP__FAILED_ERROR, KP__ROWS_WRITTEN " is the harness's own; unset it");
    kp__read_flags(options, argc, argv, usage);
    options->verify = options->mode == KP__MODE_VERIFY || (verify && strcmp(verify, "0") != 0);
    if (options->mode == KP__MODE_TABLE || options->mode == KP__MODE_JSON)
        kp__find_runner(options, usage);
}
