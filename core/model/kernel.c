#include "core/model/kernel.h"

#include "core/base/map.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *key, *label, *unit;
    size_t offset;
} fact;

static const fact facts[] = {
    {"registers", "registers", "", offsetof(kp_kernel, registers)},
    {"shared_bytes", "shared memory", " B", offsetof(kp_kernel, shared_bytes)},
    {"stack_bytes", "stack", " B", offsetof(kp_kernel, stack_bytes)},
    {"spill_bytes", "spills", " B", offsetof(kp_kernel, spill_bytes)},
    {"barriers", "barriers", "", offsetof(kp_kernel, barriers)},
    {"block_size", "block size", "", offsetof(kp_kernel, block_size)},
    {"code_bytes", "code", " B", offsetof(kp_kernel, code_bytes)},
};

static int64_t value_of(const kp_kernel *kernel, const fact *which)
{
    return *(const int64_t *)((const char *)kernel + which->offset);
}

/* Learning or losing a number says nothing of the kernel. */
static bool differs(int64_t base, int64_t head)
{
    return base >= 0 && head >= 0 && base != head;
}

static bool has_changed(const kp_kernel *base, const kp_kernel *head)
{
    for (size_t i = 0; i < KP_COUNT(facts); i++)
        if (differs(value_of(base, &facts[i]), value_of(head, &facts[i])))
            return true;
    return !kp_equal(base->hash, head->hash);
}

/* From 0 to 1. */
static double distance(int64_t base, int64_t head)
{
    return differs(base, head) ? fabs((double)(head - base)) / fmax((double)base, (double)head) : 0;
}

static double weight(const kp_kernel_change *change)
{
    const kp_kernel *base = change->base, *head = change->head;
    if (!base || !head)
        return head ? -1 : -2;
    double occupancy = fabs(kp_kernel_occupancy(head) - kp_kernel_occupancy(base));
    return 16 * distance(base->spill_bytes, head->spill_bytes) + 16 * fmax(occupancy, 0) +
           4 * distance(base->stack_bytes, head->stack_bytes) +
           4 * distance(base->registers, head->registers) +
           2 * distance(base->shared_bytes, head->shared_bytes) +
           distance(base->code_bytes, head->code_bytes);
}

static int by_weight(const void *left, const void *right)
{
    const kp_kernel_change *a = left, *b = right;
    double lead = weight(a) - weight(b);
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    const kp_kernel *x = a->head ? a->head : a->base, *y = b->head ? b->head : b->base;
    int order = strcmp(x->symbol, y->symbol);
    return order ? order : strverscmp(x->arch, y->arch);
}

static const char *identity(kp_arena *arena, const kp_kernel *kernel)
{
    return kp_sprintf(arena, "%s %s", kernel->arch, kernel->symbol);
}

kp_kernel_changes kp_kernels_compare(kp_arena *arena, const kp_kernels *base,
                                     const kp_kernels *head)
{
    kp_arena scratch = {0};
    kp_map in_base = {0};
    kp_kernel_changes changes = {0};
    bool *kept = KP_NEW(&scratch, bool, base->count + 1);
    for (size_t i = 0; i < base->count; i++)
        kp_map_put(&in_base, &scratch, identity(&scratch, &base->items[i]), &base->items[i]);
    for (size_t i = 0; i < head->count; i++) {
        const kp_kernel *now = &head->items[i];
        const kp_kernel *before = kp_map_get(&in_base, identity(&scratch, now));
        if (before)
            kept[before - base->items] = true;
        if (!before || has_changed(before, now))
            *KP_PUSH(arena, &changes) = (kp_kernel_change){before, now};
    }
    for (size_t i = 0; i < base->count; i++)
        if (!kept[i])
            *KP_PUSH(arena, &changes) = (kp_kernel_change){.base = &base->items[i]};
    kp_arena_free(&scratch);
    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, by_weight);
    return changes;
}

static kp_buf *next_clause(kp_buf *text)
{
    kp_buf_puts(text, text->size ? ", " : "");
    return text;
}

static void tell_occupancy(kp_buf *text, kp_kernel_change change)
{
    double base = round(100 * kp_kernel_occupancy(change.base));
    double head = round(100 * kp_kernel_occupancy(change.head));
    if (islessgreater(base, head))
        kp_buf_printf(next_clause(text), "occupancy %.0f%% → %.0f%%", base, head);
}

const char *kp_kernel_change_text(kp_arena *arena, kp_kernel_change change)
{
    if (!change.base || !change.head)
        return change.head ? "added" : "removed";
    kp_buf text = {.arena = arena};
    for (const fact *each = facts; each < facts + KP_COUNT(facts); each++) {
        int64_t base = value_of(change.base, each), head = value_of(change.head, each);
        bool is_spill = each->offset == offsetof(kp_kernel, spill_bytes);
        if (differs(base, head) && is_spill && !(base && head))
            kp_buf_puts(next_clause(&text), head ? "now spills" : "no longer spills");
        else if (differs(base, head))
            kp_buf_printf(next_clause(&text), "%s %" PRId64 " → %" PRId64 "%s", each->label, base,
                          head, each->unit);
        if (each->offset == offsetof(kp_kernel, registers))
            tell_occupancy(&text, change);
    }
    if (text.size)
        return kp_buf_text(&text);
    return kp_equal(change.base->hash, change.head->hash) ? "unchanged" : "code changed";
}

void kp_kernel_write(kp_writer *writer, const char *key, const kp_kernel *kernel)
{
    if (!kernel) {
        kp_write_null(writer, key);
        return;
    }
    kp_write_object(writer, key);
    kp_write_string(writer, "name", kernel->name);
    kp_write_string(writer, "symbol", kernel->symbol);
    kp_write_string(writer, "arch", kernel->arch);
    for (size_t i = 0; i < KP_COUNT(facts); i++) {
        int64_t value = value_of(kernel, &facts[i]);
        kp_write_number(writer, facts[i].key, value < 0 ? NAN : (double)value);
    }
    kp_write_number(writer, "occupancy", kp_kernel_occupancy(kernel));
    kp_write_string(writer, "hash", kernel->hash);
    kp_write_object_end(writer);
}

kp_status kp_kernel_read(kp_kernel *out, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    out->name = kp_field_required(&fields, "name");
    out->symbol = kp_field_string(&fields, "symbol", out->name);
    out->arch = kp_field_required(&fields, "arch");
    out->hash = kp_field_string(&fields, "hash", "");
    for (size_t i = 0; i < KP_COUNT(facts); i++) {
        int64_t value = kp_field_int(&fields, facts[i].key, -1);
        if (value < -1)
            kp_fields_fail(&fields, "\"%s\" cannot be negative", facts[i].key);
        *(int64_t *)((char *)out + facts[i].offset) = value;
    }
    return fields.status;
}
