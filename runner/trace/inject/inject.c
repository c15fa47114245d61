/* The tracer. libcuda loads it during cuInit, as $CUDA_INJECTION64_PATH asks, in any program. It
 * has CUPTI record the work on the GPU, and writes that to a new file in $KERNELPACE_TRACE, in the
 * form of core/formats/gpu_trace.h. The file also shows that it was loaded. */
#include "runner/trace/inject/cupti_records.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, LARGEST_TRACE_BYTES = 200 << 20, FLUSH_EVERY_MS = 500 };
enum { HAS_SUBSCRIBER = 39 };

typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                           size_t used);

/* CUPTI's callbacks carry no pointer of ours. */
static struct {
    FILE *file;
    pid_t process;
    int64_t to_monotonic_ns;
    int (*next_record)(uint8_t *buffer, size_t used, uint32_t **record);
    int (*count_dropped)(void *context, uint32_t stream, size_t *dropped);
    int (*flush)(uint32_t flags);
} tracer;

__attribute__((visibility("default"))) int InitializeInjection(void);
__attribute__((visibility("default"))) void kernelpace_flush(void);

static int64_t monotonic(uint64_t stamp)
{
    return (int64_t)stamp + tracer.to_monotonic_ns;
}

static void write_kernel(const kernel_record *kernel)
{
    const char *name = kernel->name && *kernel->name ? kernel->name : "?";
    fprintf(tracer.file, "kernel %" PRId64 " %" PRId64 " %d %d %d %d %d %d %d %d %.*s\n",
            monotonic(kernel->start), monotonic(kernel->end), kernel->grid[0], kernel->grid[1],
            kernel->grid[2], kernel->block[0], kernel->block[1], kernel->block[2],
            kernel->static_bytes, kernel->dynamic_bytes, (int)strcspn(name, "\n"), name);
}

/* Work that had not ended, or that CUPTI could not time, has zeros for its times. */
static void write_record(const uint32_t *record)
{
    const kernel_record *kernel = (const kernel_record *)record;
    const copy_record *copy = (const copy_record *)record;
    const memory_record *memory = (const memory_record *)record;
    if (*record == RECORD_KERNEL && kernel->start && kernel->end >= kernel->start)
        write_kernel(kernel);
    if (*record == RECORD_COPY && copy->start && copy->end >= copy->start)
        fprintf(tracer.file, "copy %" PRId64 " %" PRId64 " %" PRIu64 " %u\n",
                monotonic(copy->start), monotonic(copy->end), copy->bytes, copy->direction);
    if (*record == RECORD_MEMSET && copy->start && copy->end >= copy->start)
        fprintf(tracer.file, "memset %" PRId64 " %" PRId64 " %" PRIu64 "\n", monotonic(copy->start),
                monotonic(copy->end), copy->bytes);
    if (*record == RECORD_MEMORY && memory->time && memory->memory_kind >= MEMORY_OF_DEVICE &&
        memory->memory_kind <= MEMORY_MANAGED)
        fprintf(tracer.file, "%s %" PRId64 " %" PRIu64 "\n",
                memory->operation == MEMORY_ALLOCATED ? "allocate" : "free",
                monotonic(memory->time), memory->bytes);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    size_t dropped = 0;
    if (ftell(tracer.file) > LARGEST_TRACE_BYTES)
        fputs("unavailable it launches too much to trace\n", tracer.file);
    else
        for (uint32_t *record = NULL; used && tracer.next_record(buffer, used, &record) == 0;)
            write_record(record);
    if (tracer.count_dropped(context, stream, &dropped) == 0 && dropped)
        fprintf(tracer.file, "unavailable CUPTI dropped %zu records\n", dropped);
    fflush(tracer.file); /* Or a process that forks would write it twice. */
    free(buffer);
}

void kernelpace_flush(void)
{
    if (!tracer.flush || getpid() != tracer.process)
        return;
    if (tracer.flush(FORCED_FLUSH) == 0)
        fputs("flushed\n", tracer.file);
    fflush(tracer.file);
}

static int note_cupti(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (!strstr(library->dlpi_name, "/libcupti"))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* A second copy beside the one that the process has would break both. */
static void *open_cupti(void)
{
    static const char *const usual[] = {"libcupti.so.13",
                                        "libcupti.so.12",
                                        "libcupti.so",
                                        "/usr/local/cuda/lib64/libcupti.so",
                                        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so",
                                        NULL};
    const char *loaded = NULL;
    dl_iterate_phdr(note_cupti, &loaded);
    void *library = loaded ? dlopen(loaded, RTLD_NOW) : NULL;
    for (const char *const *path = usual; !library && *path; path++)
        library = dlopen(*path, RTLD_NOW);
    return library;
}

static bool find(void *function, void *library, const char *name)
{
    void *found = dlsym(library, name);
    memcpy(function, &found, sizeof found);
    if (!found)
        fprintf(tracer.file, "unavailable this libcupti is too old: it has no %s\n", name);
    return found;
}

static void ignore_call(void *own, int domain, uint32_t call, const void *details)
{
    (void)own, (void)domain, (void)call, (void)details;
}

static void start(void *cupti)
{
    static const int kinds[] = {RECORD_KERNEL, RECORD_COPY, RECORD_MEMSET, RECORD_MEMORY};
    int (*subscribe)(void **, void (*)(void *, int, uint32_t, const void *), void *);
    int (*register_buffers)(buffer_request *, buffer_return *), (*enable)(int);
    int (*flush_every)(uint32_t), (*flush)(uint32_t), (*read_clock)(uint64_t *);
    int (*name_error)(int, const char **);
    if (!(find(&subscribe, cupti, "cuptiSubscribe") &&
          find(&register_buffers, cupti, "cuptiActivityRegisterCallbacks") &&
          find(&enable, cupti, "cuptiActivityEnable") &&
          find(&flush_every, cupti, "cuptiActivityFlushPeriod") &&
          find(&flush, cupti, "cuptiActivityFlushAll") &&
          find(&read_clock, cupti, "cuptiGetTimestamp") &&
          find(&name_error, cupti, "cuptiGetResultString") &&
          find(&tracer.next_record, cupti, "cuptiActivityGetNextRecord") &&
          find(&tracer.count_dropped, cupti, "cuptiActivityGetNumDroppedRecords")))
        return;
    void *subscriber;
    uint64_t stamp = 0;
    struct timespec now;
    int error = subscribe(&subscriber, ignore_call, NULL);
    error = error ? error : read_clock(&stamp);
    clock_gettime(CLOCK_MONOTONIC, &now);
    tracer.to_monotonic_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec - (int64_t)stamp;
    error = error ? error : register_buffers(give_buffer, take_buffer);
    for (size_t i = 0; !error && i < sizeof kinds / sizeof *kinds; i++)
        error = enable(kinds[i]);
    error = error ? error : flush_every(FLUSH_EVERY_MS);
    const char *name = NULL;
    if (error == HAS_SUBSCRIBER)
        fputs("unavailable another profiler, such as PyTorch's or Nsight, has CUPTI\n",
              tracer.file);
    else if (error)
        fprintf(tracer.file, "unavailable CUPTI does not start: %s\n",
                name_error(error, &name) == 0 ? name : "an unknown error");
    else if (atexit(kernelpace_flush) == 0)
        tracer.flush = flush;
}

int InitializeInjection(void)
{
    const char *folder = getenv("KERNELPACE_TRACE");
    char path[PATH_MAX];
    if (tracer.file || !folder)
        return 1;
    snprintf(path, sizeof path, "%s/trace.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || !(tracer.file = fdopen(fd, "w")))
        return 1;
    tracer.process = getpid();
    void *cupti = open_cupti();
    if (cupti)
        start(cupti);
    else
        fputs("unavailable there is no libcupti; install the CUDA Toolkit's\n", tracer.file);
    fflush(tracer.file);
    return 1;
}
