#include "core/base/json_write.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* How much printable ASCII, which needs no escape, the text starts with. */
static size_t plain_bytes(const char *text)
{
    size_t size = 0;
    while (text[size] >= ' ' && text[size] <= '~' && text[size] != '"' && text[size] != '\\')
        size++;
    return size;
}

static void put_quoted(kp_buf *out, const char *text)
{
    kp_buf_putc(out, '"');
    for (kp_str rest = kp_str_of(text); rest.size;) {
        size_t size = plain_bytes(rest.data);
        size = size ? size : kp_utf8_size(rest);
        unsigned char c = rest.data[0];
        if (size == 0)
            kp_buf_puts(out, "\uFFFD");
        else if (c == '"' || c == '\\')
            kp_buf_printf(out, "\\%c", c);
        else if (c == '\n')
            kp_buf_puts(out, "\\n");
        else if (c < ' ' || c == 0x7f)
            kp_buf_printf(out, "\\u%04x", c);
        else
            kp_buf_append(out, (kp_str){rest.data, size});
        size += size == 0;
        rest = (kp_str){rest.data + size, rest.size - size};
    }
    kp_buf_putc(out, '"');
}

static kp_buf *start_value(kp_writer *writer, const char *key)
{
    if (writer->needs_comma)
        kp_buf_putc(&writer->text, ',');
    if (key) {
        put_quoted(&writer->text, key);
        kp_buf_putc(&writer->text, ':');
    }
    writer->needs_comma = true;
    return &writer->text;
}

kp_writer kp_writer_new(kp_arena *arena)
{
    return (kp_writer){.text = {.arena = arena}};
}

void kp_write_object(kp_writer *writer, const char *key)
{
    kp_buf_putc(start_value(writer, key), '{');
    writer->needs_comma = false;
}

void kp_write_object_end(kp_writer *writer)
{
    kp_buf_putc(&writer->text, '}');
    writer->needs_comma = true;
}

void kp_write_array(kp_writer *writer, const char *key)
{
    kp_buf_putc(start_value(writer, key), '[');
    writer->needs_comma = false;
}

void kp_write_array_end(kp_writer *writer)
{
    kp_buf_putc(&writer->text, ']');
    writer->needs_comma = true;
}

void kp_write_string(kp_writer *writer, const char *key, const char *value)
{
    if (value)
        put_quoted(start_value(writer, key), value);
    else
        kp_write_null(writer, key);
}

void kp_write_optional(kp_writer *writer, const char *key, const char *value)
{
    if (value)
        kp_write_string(writer, key, value);
}

void kp_write_number(kp_writer *writer, const char *key, double value)
{
    if (!isfinite(value)) {
        kp_write_null(writer, key);
        return;
    }
    if (fabs(value) < 1e15 && value == (double)(int64_t)value) {
        kp_write_int(writer, key, (int64_t)value);
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    kp_buf_puts(start_value(writer, key), text);
}

void kp_write_int(kp_writer *writer, const char *key, int64_t value)
{
    kp_buf_printf(start_value(writer, key), "%" PRId64, value);
}

void kp_write_bool(kp_writer *writer, const char *key, bool value)
{
    kp_buf_puts(start_value(writer, key), value ? "true" : "false");
}

void kp_write_null(kp_writer *writer, const char *key)
{
    kp_buf_puts(start_value(writer, key), "null");
}

void kp_write_strings(kp_writer *writer, const char *key, const kp_strings *values)
{
    kp_write_array(writer, key);
    for (size_t i = 0; i < values->count; i++)
        kp_write_string(writer, NULL, values->items[i]);
    kp_write_array_end(writer);
}
