#include "core/formats/plain_text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>

#define BOM "\xef\xbb\xbf"

size_t kp_line_at(kp_str text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text.data[i] == '\n';
    return line;
}

static kp_status from_utf16(char **out, size_t *out_size, kp_arena *arena, kp_str bytes,
                            kp_error *err)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return kp_fail_errno(err, "cannot convert from UTF-16");
    size_t room = bytes.size / 2 * 3, left = bytes.size;
    char *from = (char *)bytes.data, *to = *out = KP_NEW(arena, char, room + 1);
    bool cut = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == EINVAL;
    iconv_close(converter);
    *out_size = (size_t)(to - *out);
    if (left == 0)
        return KP_OK;
    return kp_fail(err, KP_INVALID, "line %zu: the UTF-16 text is %s",
                   kp_line_at((kp_str){*out, *out_size}, *out_size), cut ? "cut short" : "damaged");
}

/* How many bytes at the start are ASCII and not NUL, in steps of eight. */
static size_t ascii_size(kp_str text)
{
    size_t size = 0;
    for (uint64_t word; size + sizeof word <= text.size; size += sizeof word) {
        memcpy(&word, text.data + size, sizeof word);
        if ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U)
            break;
    }
    return size;
}

static kp_status check_utf8(kp_str text, kp_error *err)
{
    for (size_t at = ascii_size(text), size; at < text.size; at += size) {
        char c = text.data[at];
        size = c & 0x80 ? kp_utf8_size((kp_str){text.data + at, text.size - at}) : c != '\0';
        if (size == 0)
            return kp_fail(err, KP_INVALID,
                           "line %zu: this is not UTF-8 text (byte 0x%02x); unpack the file, or "
                           "save it as UTF-8",
                           kp_line_at(text, at), (unsigned char)c);
    }
    return KP_OK;
}

/* What follows the pattern, in which 9 stands for a digit; NULL if `text` is NULL or lacks it. */
static const char *after_pattern(const char *text, const char *pattern)
{
    for (; text && *pattern; text++, pattern++)
        if (*pattern == '9' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return NULL;
    return text;
}

/* Takes 2026-01-31T12:00:00.123Z or only its time, in brackets or not. */
static const char *after_time(const char *text)
{
    bool bracketed = *text == '[';
    text += bracketed;
    const char *dated = after_pattern(text, "9999-99-99T");
    if (!(text = after_pattern(dated ? dated : text, "99:99:99")))
        return NULL;
    if (*text == '.')
        text += 1 + strspn(text + 1, "0123456789");
    text += *text == 'Z';
    if (bracketed && *text++ != ']')
        return NULL;
    return *text == ' ' ? text + 1 : strchr("\r\n", *text) ? text : NULL;
}

/* `gh run view --log` puts the job and the step before the time, each with a tab. Only the
 * time's seven decimals tell that from a table's row. */
static const char *after_job_and_step(const char *line)
{
    for (int field = 0; field < 2; field++) {
        line += strcspn(line, "\t\r\n");
        if (*line++ != '\t')
            return NULL;
    }
    line = kp_after(line, BOM) ? line + strlen(BOM) : line;
    return after_pattern(line, "9999-99-99T99:99:99.9999999Z") ? after_time(line) : NULL;
}

static const char *after_line_prefix(bool *out_continues, const char *line)
{
    *out_continues = false;
    line = *line == *BOM && kp_after(line, BOM) ? line + strlen(BOM) : line;
    const char *rest = after_time(line);
    if (!rest && !(rest = after_job_and_step(line)))
        return line;
    /* GitLab adds the stream, as in "01O ", with a plus if the line before was not whole. */
    if (isxdigit((unsigned char)rest[0]) && isxdigit((unsigned char)rest[1]) &&
        (rest[2] == 'O' || rest[2] == 'E') && strchr(" +\r\n", rest[3])) {
        *out_continues = rest[3] == '+';
        return rest + 3 + (rest[3] == ' ' || rest[3] == '+');
    }
    /* Jenkins shows a bare time and two spaces. */
    return rest + (rest == line + strlen("12:00:00 ") && *rest == ' ');
}

/* `text` starts with the escape character. A sequence never takes a line's end. */
static const char *after_escape(const char *text, const char *end)
{
    if (kp_after(text, "\033[8mha:")) /* Jenkins hides its notes so. */
        return text + 1 + strcspn(text + 1, "\033\r\n");
    return text + kp_ansi_size((kp_str){text, (size_t)(end - text)});
}

/* Most files have nothing to clean, and this finds that several times faster. */
static bool is_clean(const char *text)
{
    if (strchr(text, '\033') || strchr(text, '\r') || strchr(text, '\t') || strstr(text, BOM))
        return false;
    for (const char *line = text; *line; line += *line == '\n') {
        if (*line != ' ' && after_time(line))
            return false;
        line = strchrnul(line, '\n');
    }
    return true;
}

/* In place, since it only takes away. Gives the new size. */
static size_t clean(char *text)
{
    const char *end = text + strlen(text);
    char *to = text;
    for (const char *from = text; *from;) {
        bool continues;
        while (*from == '\033')
            from = after_escape(from, end);
        from = after_line_prefix(&continues, from);
        to -= continues && to > text;
        for (;; from = after_escape(from, end)) {
            size_t size = strcspn(from, "\033\r\n");
            memmove(to, from, size);
            to += size;
            from += size;
            if (*from != '\033')
                break;
        }
        if (!*from)
            break;
        from += strspn(from, "\r");
        from += *from == '\n';
        *to++ = '\n';
    }
    *to = '\0';
    return (size_t)(to - text);
}

kp_status kp_plain_text(kp_str *out, kp_arena *arena, kp_str bytes, bool terminated, kp_error *err)
{
    char *own = NULL;
    size_t size = bytes.size;
    if (size >= 2 && (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2)))
        KP_TRY(from_utf16(&own, &size, arena, bytes, err));
    else if (!terminated)
        own = kp_str_copy(arena, bytes);
    *out = (kp_str){own ? own : bytes.data, size};
    KP_TRY(check_utf8(*out, err));
    if (!is_clean(out->data)) {
        own = own ? own : kp_str_copy(arena, bytes);
        *out = (kp_str){own, clean(own)};
    }
    return KP_OK;
}
