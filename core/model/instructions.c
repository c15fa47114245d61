#include "core/model/instructions.h"

const char *const kp_instruction_keys[] = {
    "total",         "fp64",    "division", "local",  "wide_global",
    "narrow_global", "barrier", "atomic",   "tensor", NULL};
const char *const kp_instruction_words[] = {"instructions",
                                            "FP64 instructions",
                                            "divisions",
                                            "local memory accesses",
                                            "128-bit global accesses",
                                            "narrower global accesses",
                                            "barrier instructions",
                                            "atomics",
                                            "tensor core instructions"};

void kp_instructions_write(kp_writer *writer, const kp_instructions *instructions)
{
    kp_write_object(writer, "instructions");
    for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++)
        kp_write_int(writer, kp_instruction_keys[kind], instructions->counts[kind]);
    kp_write_object_end(writer);
    kp_write_object(writer, "places");
    for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++)
        kp_write_optional(writer, kp_instruction_keys[kind], instructions->places[kind]);
    kp_write_object_end(writer);
}

const kp_instructions *kp_instructions_read(kp_arena *arena, kp_fields *fields)
{
    if (!kp_field_object(fields, "instructions"))
        return NULL;
    kp_instructions *read = KP_NEW(arena, kp_instructions, 1);
    for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++) {
        const char *key = kp_instruction_keys[kind];
        read->counts[kind] = kp_field_int(fields, kp_sprintf(arena, "instructions.%s", key), 0);
        read->places[kind] = kp_field_string(fields, kp_sprintf(arena, "places.%s", key), NULL);
        if (read->counts[kind] < 0)
            kp_fields_fail(fields, "a count of instructions cannot be negative");
    }
    return read;
}

void kp_code_diff_write(kp_writer *writer, const char *key, const kp_code_diff *diff)
{
    kp_write_object(writer, key);
    kp_write_array(writer, "lines");
    for (size_t i = 0; i < diff->lines.count; i++) {
        kp_write_object(writer, NULL);
        kp_write_int(writer, "count", diff->lines.items[i].count);
        kp_write_string(writer, "instruction", diff->lines.items[i].instruction);
        kp_write_optional(writer, "place", diff->lines.items[i].place);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
    kp_write_int(writer, "omitted", diff->omitted);
    kp_write_object_end(writer);
}

kp_status kp_code_diff_read(kp_code_diff *out, kp_arena *arena, const kp_json *object,
                            kp_error *err)
{
    *out = (kp_code_diff){0};
    if (!object)
        return KP_OK;
    kp_fields whole = kp_fields_of(object, err);
    out->omitted = kp_field_int(&whole, "omitted", 0);
    const kp_json *lines = kp_field_array(&whole, "lines");
    KP_TRY(whole.status);
    if (kp_json_count(lines) > KP_MOST_DIFF_LINES)
        return kp_fail(err, KP_INVALID, "a diff has more than %d lines", KP_MOST_DIFF_LINES);
    KP_JSON_EACH (item, lines) {
        kp_fields fields = kp_fields_of(item, err);
        kp_diff_line *line = KP_PUSH(arena, &out->lines);
        line->count = kp_field_int(&fields, "count", 0);
        line->instruction = kp_field_required(&fields, "instruction");
        line->place = kp_field_string(&fields, "place", NULL);
        KP_TRY(fields.status);
    }
    return KP_OK;
}
