#include "core/base/log.h"

#include "core/base/clock.h"
#include "core/base/date.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_VARIABLE "KERNELPACE_LOG_FORMAT"

enum { LONGEST_TEXT_BYTES = 4096, TOKEN_DIGITS = 40 };

static const char *const level_names[] = {"debug", "info", "warning", "error", NULL};

kp_status kp_log_choose_format(const char *name, kp_error *err)
{
    static const char *const formats[] = {"text", "json", NULL};
    const char *given = name ? name : getenv(FORMAT_VARIABLE);
    int index;
    if (!given || !*given)
        return KP_OK;
    KP_TRY(kp_word_choose(&index, "the log's format", given, formats, err));
    return setenv(FORMAT_VARIABLE, formats[index], true) == 0
               ? KP_OK
               : kp_fail_errno(err, "cannot set $" FORMAT_VARIABLE);
}

bool kp_log_is_json(void)
{
    return kp_equal(getenv(FORMAT_VARIABLE), "json");
}

/* How many bytes from `at` on are a secret, given what stands before them. */
static size_t secret_size(const char *start, const char *at)
{
    if (at - start >= 3 && kp_after(at - 3, "://")) {
        const char *sign = memrchr(at, '@', strcspn(at, "/ \n"));
        return sign ? (size_t)(sign - at) : 0;
    }
    bool is_token = (at - start >= 3 && kp_after(at - 3, "kp_")) ||
                    (at - start >= 4 && kp_after(at - 4, "kpj_"));
    size_t digits = is_token ? strspn(at, "0123456789abcdef") : 0;
    return digits >= TOKEN_DIGITS ? digits : 0;
}

/* Messages quote what users and other programs said, so this is not left to each caller. */
static const char *without_secrets(kp_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    kp_buf safe = {.arena = arena};
    const char *at = text;
    while (*at && (safe.size < LONGEST_TEXT_BYTES || (*at & 0xc0) == 0x80)) {
        size_t size = secret_size(text, at);
        kp_buf_append(&safe, size ? kp_str_of("***") : (kp_str){at, 1});
        at += size ? size : 1;
    }
    kp_buf_puts(&safe, *at ? "..." : "");
    return kp_buf_text(&safe);
}

static const char *json_line(kp_arena *arena, const char *time, kp_log_level level,
                             kp_log_subject about, const char *message)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "time", time);
    kp_write_string(&writer, "level", level_names[level]);
    kp_write_string(&writer, "message", message);
    kp_write_optional(&writer, "project", about.project);
    if (about.job)
        kp_write_int(&writer, "job", about.job);
    kp_write_optional(&writer, "runner", without_secrets(arena, about.runner));
    kp_write_optional(&writer, "method", about.method);
    kp_write_optional(&writer, "route", about.route);
    if (about.status) {
        kp_write_int(&writer, "status", about.status);
        kp_write_int(&writer, "duration_ms", about.duration_ms);
    }
    if (about.token_id)
        kp_write_int(&writer, "token_id", about.token_id);
    kp_write_object_end(&writer);
    return kp_buf_text(&writer.text);
}

void kp_log(kp_log_level level, kp_log_subject about, const char *format, ...)
{
    const char *chosen = getenv("KERNELPACE_LOG");
    int least = chosen ? kp_word_index(chosen, level_names) : -1;
    if ((int)level < (least < 0 ? KP_LOG_INFO : least))
        return;
    kp_arena arena = {0};
    kp_buf text = {.arena = &arena};
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&text, format, args);
    va_end(args);

    const char *time = kp_time_text(&arena, kp_unix_ms());
    const char *message = without_secrets(&arena, kp_buf_text(&text));
    const char *line = kp_log_is_json()
                           ? json_line(&arena, time, level, about, message)
                           : kp_sprintf(&arena, "%s %s %s", time, level_names[level],
                                        kp_printable(&arena, kp_str_of(message), false));
    /* In one write, since a server and its runner may share the stream. */
    fputs(kp_sprintf(&arena, "%s\n", line), stderr);
    kp_arena_free(&arena);
}
