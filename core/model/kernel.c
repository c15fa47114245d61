#include "core/model/kernel.h"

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

static int stem_size(const kp_kernel *kernel)
{
    return (int)strcspn(kernel->symbol, " ");
}

const char *kp_kernel_identity(kp_arena *arena, const kp_kernel *kernel)
{
    return kp_sprintf(arena, "%s %.*s %s", kernel->arch, stem_size(kernel), kernel->symbol,
                      kernel->hash);
}

const char *kp_kernel_short_name(kp_arena *arena, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    const char *at = kp_after(name, "void ");
    kp_buf brief = {.arena = arena};
    int depth = 0;
    for (at = at ? at : name; *at; at++) {
        while (kp_after(at, anonymous))
            at += strlen(anonymous);
        if (!*at || (*at == '(' && depth == 0 && brief.size))
            break;
        depth += (*at == '<') - (*at == '>');
        kp_buf_putc(&brief, *at);
    }
    return kp_buf_text(&brief);
}

static bool has_other_symbol(kp_kernel_change change)
{
    int size = stem_size(change.base);
    return size != stem_size(change.head) ||
           strncmp(change.base->symbol, change.head->symbol, (size_t)size) != 0;
}

bool kp_kernel_has_changed(kp_kernel_change change)
{
    for (size_t i = 0; i < KP_COUNT(facts); i++)
        if (differs(value_of(change.base, &facts[i]), value_of(change.head, &facts[i])))
            return true;
    return !kp_equal(change.base->hash, change.head->hash) || has_other_symbol(change);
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

static void tell_instructions(kp_buf *text, kp_kernel_change change)
{
    const kp_instructions *base = change.base->instructions, *head = change.head->instructions;
    for (kp_instruction_kind kind = KP_FP64; base && head && kind < KP_INSTRUCTION_KINDS; kind++)
        if (base->counts[kind] != head->counts[kind])
            kp_buf_printf(next_clause(text), "%s %" PRId64 " → %" PRId64,
                          kp_instruction_words[kind], base->counts[kind], head->counts[kind]);
}

const char *kp_kernel_change_text(kp_arena *arena, kp_kernel_change change)
{
    if (!change.base || !change.head)
        return change.head ? "added" : "removed";
    kp_buf text = {.arena = arena};
    if (has_other_symbol(change))
        kp_buf_puts(&text, kp_equal(kp_kernel_short_name(arena, change.base->name),
                                    kp_kernel_short_name(arena, change.head->name))
                               ? "parameters changed"
                               : "renamed");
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
    tell_instructions(&text, change);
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
    if (kernel->instructions)
        kp_instructions_write(writer, kernel->instructions);
    kp_write_object_end(writer);
}

kp_status kp_kernel_read(kp_kernel *out, kp_arena *arena, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    out->name = kp_field_required(&fields, "name");
    out->symbol = kp_field_string(&fields, "symbol", out->name);
    out->arch = kp_field_required(&fields, "arch");
    out->hash = kp_field_string(&fields, "hash", "");
    out->instructions = kp_instructions_read(arena, &fields);
    for (size_t i = 0; i < KP_COUNT(facts); i++) {
        int64_t value = kp_field_int(&fields, facts[i].key, -1);
        if (value < -1)
            kp_fields_fail(&fields, "\"%s\" cannot be negative", facts[i].key);
        *(int64_t *)((char *)out + facts[i].offset) = value;
    }
    return fields.status;
}
