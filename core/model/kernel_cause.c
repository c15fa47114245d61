/* The changes in a kernel's code that a CUDA programmer would act on. Unrolling a loop multiplies
 * every count in it, so only what appears or vanishes is a cause. */
#include "core/model/kernel.h"

#include <inttypes.h>
#include <math.h>

const char *const kp_forbiddable_names[] = {"spills", "fp64",    "division", "local",
                                            "atomic", "barrier", NULL};

/* -1 if unknown. A kernel that does not exist has none. */
static int64_t count_of(const kp_kernel *kernel, kp_instruction_kind kind)
{
    if (!kernel)
        return 0;
    return kernel->instructions ? kernel->instructions->counts[kind] : -1;
}

static bool gains(kp_kernel_change change, kp_instruction_kind kind)
{
    return count_of(change.base, kind) == 0 && count_of(change.head, kind) > 0;
}

kp_gain kp_kernel_gain(kp_kernel_change change, const char *forbidden)
{
    if (!change.head)
        return KP_NOT_GAINED;
    int kind = kp_word_index(forbidden, kp_instruction_keys);
    int64_t before = change.base ? change.base->spill_bytes : 0, now = change.head->spill_bytes;
    if (kind >= 0) {
        before = count_of(change.base, (kp_instruction_kind)kind);
        now = count_of(change.head, (kp_instruction_kind)kind);
    }
    /* Spills are unknown only in a kernel with a stack, which may have had them all along. */
    if (now == 0 || before > 0 || (before < 0 && kind < 0))
        return KP_NOT_GAINED;
    return before == 0 && now > 0 ? KP_GAINED : KP_GAIN_UNKNOWN;
}

static const char *at_place(kp_arena *arena, const char *text, const kp_kernel *kernel,
                            kp_instruction_kind kind)
{
    const char *place = kernel->instructions ? kernel->instructions->places[kind] : NULL;
    return place ? kp_sprintf(arena, "%s (%s)", text, place) : text;
}

static const char *now_has(kp_arena *arena, kp_kernel_change change, kp_instruction_kind kind,
                           const char *one)
{
    int64_t count = count_of(change.head, kind);
    if (!gains(change, kind))
        return NULL;
    return at_place(arena,
                    count == 1 ? kp_sprintf(arena, "it now has %s", one)
                               : kp_sprintf(arena, "it now has %" PRId64 " %s", count,
                                            kp_instruction_words[kind]),
                    change.head, kind);
}

static const char *lost_tensor_cores(kp_arena *arena, kp_kernel_change change)
{
    (void)arena;
    return count_of(change.base, KP_TENSOR) > 0 && count_of(change.head, KP_TENSOR) == 0
               ? "it no longer uses tensor cores"
               : NULL;
}

static const char *local_memory(kp_arena *arena, kp_kernel_change change)
{
    const kp_kernel *base = change.base, *head = change.head;
    if (base->spill_bytes == 0 && head->spill_bytes > 0)
        return kp_sprintf(arena, "it now spills %" PRId64 " B of registers to local memory",
                          head->spill_bytes);
    if (gains(change, KP_LOCAL))
        return at_place(arena,
                        kp_sprintf(arena, "it now keeps %" PRId64 " B in local memory",
                                   head->stack_bytes > 0 ? head->stack_bytes : 0),
                        head, KP_LOCAL);
    return NULL;
}

static const char *stray_double(kp_arena *arena, kp_kernel_change change)
{
    return now_has(arena, change, KP_FP64, "an FP64 instruction");
}

static const char *new_atomic(kp_arena *arena, kp_kernel_change change)
{
    return now_has(arena, change, KP_ATOMIC, "an atomic");
}

static const char *new_division(kp_arena *arena, kp_kernel_change change)
{
    return now_has(arena, change, KP_DIVISION, "a division");
}

static const char *new_barrier(kp_arena *arena, kp_kernel_change change)
{
    return now_has(arena, change, KP_BARRIER, "a barrier");
}

static const char *lost_vectors(kp_arena *arena, kp_kernel_change change)
{
    int64_t wide = count_of(change.base, KP_WIDE_GLOBAL) - count_of(change.head, KP_WIDE_GLOBAL);
    int64_t narrow =
        count_of(change.head, KP_NARROW_GLOBAL) - count_of(change.base, KP_NARROW_GLOBAL);
    if (!change.base->instructions || !change.head->instructions || wide <= 0 || narrow < 2)
        return NULL;
    return at_place(
        arena,
        kp_sprintf(arena, "%" PRId64 " narrower global accesses replace %" PRId64 " of 128 bits",
                   narrow, wide),
        change.head, KP_NARROW_GLOBAL);
}

/* Padding adds an element or a few to each row of a tile whose rows fill all 32 banks. */
static const char *lost_padding(kp_arena *arena, kp_kernel_change change)
{
    enum { SMALLEST_TILE_BYTES = 1024, MOST_PADDING_PART = 8 };
    int64_t base = change.base->shared_bytes, head = change.head->shared_bytes;
    bool was_padded = head > 0 && head % SMALLEST_TILE_BYTES == 0 && base > head &&
                      base % SMALLEST_TILE_BYTES != 0 && base - head >= head / 128 &&
                      base - head <= head / MOST_PADDING_PART;
    return was_padded ? kp_sprintf(arena,
                                   "its shared memory shrank from %" PRId64 " to %" PRId64
                                   " B, as when padding against bank conflicts is lost",
                                   base, head)
                      : NULL;
}

static const char *lost_occupancy(kp_arena *arena, kp_kernel_change change)
{
    const kp_kernel *base = change.base, *head = change.head;
    double before = kp_kernel_occupancy(base), now = kp_kernel_occupancy(head);
    if (!(now <= before / 2 && now < before))
        return NULL;
    kp_kernel with_old_memory = *head;
    with_old_memory.shared_bytes = base->shared_bytes;
    const char *why = kp_sprintf(arena, "%" PRId64 " registers in blocks of %" PRId64 " threads",
                                 head->registers, head->block_size);
    if (kp_kernel_occupancy(&with_old_memory) > now)
        why = kp_sprintf(arena, "%" PRId64 " B of shared memory", head->shared_bytes);
    return kp_sprintf(arena, "%s cut its occupancy from %.0f%% to %.0f%%", why, round(100 * before),
                      round(100 * now));
}

/* The costliest first. */
static const char *(*const mistakes[])(kp_arena *, kp_kernel_change) = {
    lost_tensor_cores, local_memory, stray_double,   new_atomic,  lost_vectors,
    new_division,      lost_padding, lost_occupancy, new_barrier,
};

const char *kp_kernel_change_cause(kp_arena *arena, kp_kernel_change change)
{
    const char *first = NULL;
    for (size_t i = 0; change.base && change.head && i < KP_COUNT(mistakes); i++) {
        const char *found = mistakes[i](arena, change);
        if (found && first)
            return kp_sprintf(arena, "%s, and %s", first, found);
        first = found ? found : first;
    }
    return first;
}
