#include "core/formats/gpu_trace.h"

#include "core/base/map.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 10, LONGEST_REASON_BYTES = 300 };

static bool read_numbers(int64_t *out, size_t count, char **rest)
{
    for (size_t i = 0; i < count; i++) {
        const char *word = strsep(rest, " ");
        if (!word || !kp_parse_int(&out[i], word) || out[i] < 0)
            return false;
    }
    return true;
}

static const char *copy_name(int64_t kind)
{
    enum { TO_DEVICE = 1, TO_HOST, TO_ARRAY, ARRAY_TO_HOST, ON_HOST = 9, TO_PEER };
    if (kind == TO_DEVICE || kind == TO_ARRAY)
        return "copy to the GPU";
    if (kind == TO_HOST || kind == ARRAY_TO_HOST)
        return "copy to the host";
    if (kind == ON_HOST)
        return "copy within the host";
    return kind == TO_PEER ? "copy to another GPU" : "copy within the GPU";
}

static bool read_line(kp_gpu_trace *trace, kp_arena *arena, const char *word, char *rest)
{
    int64_t n[MOST_NUMBERS] = {0};
    bool allocates = kp_equal(word, "allocate");
    if ((allocates || kp_equal(word, "free")) && read_numbers(n, 2, &rest)) {
        *KP_PUSH(arena, &trace->allocations) = (kp_gpu_allocation){n[0], allocates ? n[1] : -n[1]};
        return true;
    }
    kp_gpu_record record;
    if (kp_equal(word, "kernel") && read_numbers(n, MOST_NUMBERS, &rest) && rest && *rest)
        record = (kp_gpu_record){KP_GPU_KERNEL,
                                 kp_strdup(arena, rest),
                                 .grid = {n[2], n[3], n[4]},
                                 .block = {n[5], n[6], n[7]},
                                 .static_bytes = n[8],
                                 .dynamic_bytes = n[9]};
    else if (kp_equal(word, "copy") && read_numbers(n, 4, &rest))
        record = (kp_gpu_record){KP_GPU_COPY, copy_name(n[3]), .bytes = n[2]};
    else if (kp_equal(word, "memset") && read_numbers(n, 3, &rest))
        record = (kp_gpu_record){KP_GPU_MEMSET, "memset", .bytes = n[2]};
    else
        return false;
    record.start_ns = n[0];
    record.end_ns = n[1];
    *KP_PUSH(arena, &trace->records) = record;
    return n[1] >= n[0] && n[8] <= INT32_MAX && n[9] <= INT32_MAX;
}

static kp_status read_lines(kp_gpu_trace *trace, kp_arena *arena, char *text, kp_error *err)
{
    bool was_flushed = false;
    size_t number = 1;
    for (char *line; (line = strsep(&text, "\n")) && text; number++) {
        const char *word = strsep(&line, " ");
        if (kp_equal(word, "unavailable") && line)
            return kp_fail(
                err, KP_INVALID, "%s",
                kp_printable(arena, (kp_str){line, strnlen(line, LONGEST_REASON_BYTES)}, false));
        if (kp_equal(word, "flushed"))
            was_flushed = true;
        else if (!read_line(trace, arena, word, line))
            return kp_fail(err, KP_INVALID, "line %zu of the trace is malformed", number);
    }
    return was_flushed ? KP_OK
                       : kp_fail(err, KP_INVALID, "a process ended before its trace was written");
}

kp_status kp_gpu_trace_add(kp_gpu_trace *trace, kp_arena *arena, kp_str text, kp_error *err)
{
    kp_arena scratch = {0};
    kp_status status = read_lines(trace, arena, kp_str_copy(&scratch, text), err);
    kp_arena_free(&scratch);
    return status;
}

static int by_start(const void *first, const void *second)
{
    const kp_gpu_record *a = first, *b = second;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int by_time(const void *first, const void *second)
{
    const kp_gpu_allocation *a = first, *b = second;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void kp_gpu_trace_finish(kp_gpu_trace *trace)
{
    kp_gpu_record *records = trace->records.items;
    if (records)
        qsort(records, trace->records.count, sizeof *records, by_start);
    if (trace->allocations.count)
        qsort(trace->allocations.items, trace->allocations.count, sizeof(kp_gpu_allocation),
              by_time);
    size_t kept = 0;
    for (size_t i = 0; records && i < trace->records.count; i++) {
        const char *name = records[i].name;
        /* Our harness clears the cache with a memset, and then this kernel. */
        if (strstr(name, "kp__read_kernel") && kept && records[kept - 1].kind == KP_GPU_MEMSET)
            kept--;
        if (!strstr(name, "kp__") && !strstr(name, "block_stream"))
            records[kept++] = records[i];
    }
    trace->records.count = kept;
}

typedef struct {
    kp_gpu_operation operation;
    const kp_gpu_record *longest;
} sum;

static int longest_first(const void *first, const void *second)
{
    const kp_gpu_operation *a = &(*(sum *const *)first)->operation;
    const kp_gpu_operation *b = &(*(sum *const *)second)->operation;
    bool a_is_kernel = a->kind == KP_GPU_KERNEL, b_is_kernel = b->kind == KP_GPU_KERNEL;
    if (a_is_kernel != b_is_kernel) /* So that no copy is cut from the list. */
        return a_is_kernel - b_is_kernel;
    return a->time_ns != b->time_ns ? (a->time_ns < b->time_ns ? 1 : -1) : strcmp(a->name, b->name);
}

static const char *shape_text(kp_arena *arena, const int64_t sizes[3])
{
    return kp_sprintf(arena, "%" PRId64 "×%" PRId64 "×%" PRId64, sizes[0], sizes[1], sizes[2]);
}

static void describe_launch(kp_gpu_operation *out, kp_arena *arena, const kp_gpu_record *launch)
{
    const int64_t *block = launch->block;
    out->grid = shape_text(arena, launch->grid);
    out->block = shape_text(arena, block);
    out->block_size =
        (int64_t)fmin((double)block[0] * (double)block[1] * (double)block[2], INT32_MAX);
    out->shared_bytes = launch->static_bytes + launch->dynamic_bytes;
    out->dynamic_shared_bytes = launch->dynamic_bytes;
}

static void add_operation(kp_gpu_activity *activity, kp_arena *arena, const sum *each)
{
    if (activity->operations.count < KP_MOST_GPU_OPERATIONS) {
        kp_gpu_operation *operation = KP_PUSH(arena, &activity->operations);
        *operation = each->operation;
        if (operation->kind == KP_GPU_KERNEL)
            describe_launch(operation, arena, each->longest);
        return;
    }
    kp_gpu_operation *last = &activity->operations.items[KP_MOST_GPU_OPERATIONS - 1];
    *last = (kp_gpu_operation){KP_OTHER_KERNELS, KP_GPU_KERNEL,
                               .count = last->count + each->operation.count,
                               .time_ns = last->time_ns + each->operation.time_ns};
}

kp_gpu_activity kp_gpu_trace_sum(kp_arena *arena, const kp_gpu_trace *trace, kp_trace_window window)
{
    kp_arena scratch = {0};
    kp_map by_name = {0};
    KP_LIST(sum *) sums = {0};
    for (size_t i = 0; i < trace->records.count; i++) {
        const kp_gpu_record *record = &trace->records.items[i];
        if (!kp_window_holds(window, record->start_ns))
            continue;
        sum *own = kp_map_get(&by_name, record->name);
        if (!own) {
            own = *KP_PUSH(&scratch, &sums) = KP_NEW(&scratch, sum, 1);
            *own = (sum){{.name = record->name, .kind = record->kind}, record};
            kp_map_put(&by_name, &scratch, record->name, own);
        }
        own->operation.count++;
        own->operation.time_ns += (double)(record->end_ns - record->start_ns);
        own->operation.bytes += (double)record->bytes;
        if (record->end_ns - record->start_ns > own->longest->end_ns - own->longest->start_ns)
            own->longest = record;
    }
    if (sums.count)
        qsort(sums.items, sums.count, sizeof(sum *), longest_first);
    kp_gpu_activity activity = {true, .is_of_process = window.iterations == 0};
    double iterations = window.iterations ? (double)window.iterations : 1;
    for (size_t i = 0; i < sums.count; i++) {
        sums.items[i]->operation.count /= iterations;
        sums.items[i]->operation.time_ns /= iterations;
        sums.items[i]->operation.bytes /= iterations;
        add_operation(&activity, arena, sums.items[i]);
    }
    kp_arena_free(&scratch);
    return activity;
}

double kp_gpu_trace_peak_bytes(const kp_gpu_trace *trace, kp_trace_window window)
{
    double held = 0, peak = 0;
    for (size_t i = 0; i < trace->allocations.count; i++) {
        if (kp_window_holds(window, trace->allocations.items[i].time_ns))
            held += (double)trace->allocations.items[i].bytes;
        peak = fmax(peak, held);
    }
    return peak;
}
