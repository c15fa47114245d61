#include "core/model/measurement.h"

#include "core/base/date.h"

#include <string.h>

const char *const kp_side_names[] = {"base", "head", NULL};

bool kp_is_sha(const char *text)
{
    size_t size = strspn(text, "0123456789abcdef");
    return !text[size] && (size == 40 || size == 64);
}

void kp_commit_write(kp_writer *writer, const kp_commit *commit)
{
    kp_write_string(writer, "commit", commit->sha);
    kp_write_string(writer, "subject", commit->subject);
    kp_write_string(writer, "author", commit->author);
    kp_write_time(writer, "time", commit->time_ms);
}

void kp_acknowledgement_write(kp_writer *writer, const char *key, const kp_acknowledgement *given)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "id", given->id);
    kp_write_string(writer, "cause_code", kp_causes[given->cause].code);
    kp_id_write(writer, "benchmark", given->benchmark);
    kp_write_string(writer, "testbed", given->testbed);
    kp_write_number(writer, "change", given->change);
    kp_write_string(writer, "by", given->by);
    kp_write_string(writer, "reason", given->reason);
    kp_write_time(writer, "time", given->time_ms);
    kp_write_object_end(writer);
}

kp_warning *kp_warn(kp_warnings *warnings, kp_arena *arena, const char *code, const char *format,
                    ...)
{
    kp_buf message = {.arena = arena};
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&message, format, args);
    va_end(args);
    kp_warning *warning = KP_PUSH(arena, warnings);
    *warning = (kp_warning){.code = code, .message = kp_buf_text(&message)};
    return warning;
}

bool kp_warnings_have(const kp_warnings *warnings, const char *code)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->items[i].code, code) == 0)
            return true;
    return false;
}

static void write_fields(kp_writer *writer, const kp_warning *warning)
{
    kp_write_array(writer, "fields");
    for (size_t i = 0; i < warning->fields.count; i++) {
        kp_write_object(writer, NULL);
        kp_write_string(writer, "key", warning->fields.items[i].key);
        kp_write_string(writer, "base", warning->fields.items[i].base);
        kp_write_string(writer, "head", warning->fields.items[i].head);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

void kp_warnings_write(kp_writer *writer, const char *key, const kp_warnings *warnings)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < warnings->count; i++) {
        const kp_warning *warning = &warnings->items[i];
        kp_write_object(writer, NULL);
        kp_write_string(writer, "code", warning->code);
        kp_write_string(writer, "message", warning->message);
        if (warning->fields.count)
            write_fields(writer, warning);
        kp_write_optional(writer, "testbed", warning->testbed);
        kp_write_optional(writer, "wanted", warning->wanted);
        kp_write_optional(writer, "used", warning->used);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}
