#include "core/base/log.h"

#include "core/base/clock.h"
#include "core/base/date.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 0))) static void write_line(const char *level, const char *format,
                                                             va_list args)
{
    kp_arena arena = {0};
    kp_buf text = {.arena = &arena};
    kp_buf_vprintf(&text, format, args);
    fprintf(stderr, "%s %s %s\n", kp_time_text(&arena, kp_unix_ms()), level,
            kp_printable(&arena, kp_buf_str(&text), false));
    kp_arena_free(&arena);
}

void kp_log_info(const char *format, ...)
{
    if (kp_equal(getenv("KERNELPACE_LOG"), "warning"))
        return;
    va_list args;
    va_start(args, format);
    write_line("info", format, args);
    va_end(args);
}

void kp_log_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line("warning", format, args);
    va_end(args);
}
