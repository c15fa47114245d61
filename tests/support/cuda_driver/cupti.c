/* A stand-in for libcupti's activity API, as its headers describe it. The stand-in runtime, or a
 * test, tells it of work through the standin_ functions. A record starts when it is told of.
 *
 *   STANDIN_CUPTI   taken    another profiler has subscribed
 *                   silent   another has since registered its own buffers
 */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cupti.h>

#include "runner/trace/inject/cupti_records.h"

#define SAME_PLACE(ours, field, theirs, their_field) \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field), #theirs "." #their_field)
#define SAME_KERNEL(theirs)                                                \
    SAME_PLACE(kernel_record, start, theirs, start);                       \
    SAME_PLACE(kernel_record, end, theirs, end);                           \
    SAME_PLACE(kernel_record, grid, theirs, gridX);                        \
    SAME_PLACE(kernel_record, block, theirs, blockX);                      \
    SAME_PLACE(kernel_record, static_bytes, theirs, staticSharedMemory);   \
    SAME_PLACE(kernel_record, dynamic_bytes, theirs, dynamicSharedMemory); \
    SAME_PLACE(kernel_record, name, theirs, name)
#define SAME_COPY(theirs)                          \
    SAME_PLACE(copy_record, bytes, theirs, bytes); \
    SAME_PLACE(copy_record, start, theirs, start); \
    SAME_PLACE(copy_record, end, theirs, end)
#define SAME_MEMORY(theirs)                                            \
    SAME_PLACE(memory_record, operation, theirs, memoryOperationType); \
    SAME_PLACE(memory_record, memory_kind, theirs, memoryKind);        \
    SAME_PLACE(memory_record, bytes, theirs, bytes);                   \
    SAME_PLACE(memory_record, time, theirs, timestamp)

SAME_KERNEL(CUpti_ActivityKernel5);
SAME_KERNEL(CUpti_ActivityKernel9);
SAME_COPY(CUpti_ActivityMemcpy4);
SAME_COPY(CUpti_ActivityMemcpy5);
SAME_COPY(CUpti_ActivityMemset4);
SAME_MEMORY(CUpti_ActivityMemory2);
SAME_MEMORY(CUpti_ActivityMemory3);
#if CUPTI_API_VERSION >= 130000
SAME_KERNEL(CUpti_ActivityKernel10);
SAME_COPY(CUpti_ActivityMemcpy6);
SAME_MEMORY(CUpti_ActivityMemory4);
#endif

typedef union {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemset4 memset;
    CUpti_ActivityMemory3 memory;
} record;

static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static uint8_t *buffer;
static size_t buffer_bytes, used_bytes;
static uint64_t enabled_kinds;

static int is_scripted(const char *how)
{
    const char *script = getenv("STANDIN_CUPTI");
    return script && !strcmp(script, how);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)callback, (void)userdata;
    *subscriber = NULL;
    return is_scripted("taken") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result ? "CUPTI_ERROR_UNKNOWN" : "CUPTI_SUCCESS";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request_buffer = funcBufferRequested;
    return_buffer = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    enabled_kinds |= UINT64_C(1) << kind;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t time)
{
    (void)time;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    if (buffer)
        return_buffer(NULL, 0, buffer, buffer_bytes, used_bytes);
    buffer = NULL;
    return CUPTI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are taken here */
CUptiResult cuptiActivityGetNextRecord(uint8_t *from, size_t valid_bytes, CUpti_Activity **out)
{
    uint8_t *next = *out ? (uint8_t *)*out + sizeof(record) : from;
    *out = (CUpti_Activity *)next;
    return next < from + valid_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

static uint64_t now_ns(void)
{
    uint64_t stamp;
    cuptiGetTimestamp(&stamp);
    return stamp;
}

static void add(record added)
{
    size_t most_records;
    if (!(enabled_kinds >> added.any.kind & 1) || is_scripted("silent"))
        return;
    if (buffer && used_bytes + sizeof added > buffer_bytes)
        cuptiActivityFlushAll(0);
    if (!buffer) {
        request_buffer(&buffer, &buffer_bytes, &most_records);
        used_bytes = 0;
    }
    memcpy(buffer + used_bytes, &added, sizeof added);
    used_bytes += sizeof added;
}

void standin_cupti_kernel(const char *name, int64_t ns, int threads);
void standin_cupti_copy(int kind, int64_t ns, size_t bytes);
void standin_cupti_memset(int64_t ns, size_t bytes);
void standin_cupti_memory(int64_t added_bytes);

void standin_cupti_kernel(const char *name, int64_t ns, int threads)
{
    uint64_t start = now_ns();
    add((record){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                            .start = start,
                            .end = start + (uint64_t)ns,
                            .gridX = 4,
                            .gridY = 1,
                            .gridZ = 1,
                            .blockX = threads,
                            .blockY = 1,
                            .blockZ = 1,
                            .name = strdup(name)}});
} /* NOLINT(clang-analyzer-unix.Malloc): CUPTI keeps each name for good. */

void standin_cupti_copy(int kind, int64_t ns, size_t bytes)
{
    uint64_t start = now_ns();
    add((record){.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                          .copyKind = (uint8_t)kind,
                          .bytes = bytes,
                          .start = start,
                          .end = start + (uint64_t)ns}});
}

void standin_cupti_memset(int64_t ns, size_t bytes)
{
    uint64_t start = now_ns();
    add((record){.memset = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                            .bytes = bytes,
                            .start = start,
                            .end = start + (uint64_t)ns}});
}

void standin_cupti_memory(int64_t added_bytes)
{
    add((record){.memory = {.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                            .memoryOperationType =
                                added_bytes > 0 ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION
                                                : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
                            .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                            .bytes = (uint64_t)llabs(added_bytes),
                            .timestamp = now_ns()}});
}
