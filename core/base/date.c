#include "core/base/date.h"

#include <string.h>
#include <time.h>

const char *kp_time_text(kp_arena *arena, int64_t unix_ms)
{
    enum { SIZE = 40 };
    time_t seconds = unix_ms / 1000;
    struct tm utc;
    char *text = KP_NEW(arena, char, SIZE);
    if (gmtime_r(&seconds, &utc))
        strftime(text, SIZE, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return text;
}

bool kp_parse_time(int64_t *out_unix_ms, const char *text)
{
    int64_t seconds;
    if (kp_parse_int(&seconds, text)) {
        /* A larger number is most likely in milliseconds. */
        bool plausible = seconds >= 0 && seconds < INT64_C(1) << 34;
        *out_unix_ms = plausible ? seconds * 1000 : 0;
        return plausible;
    }
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest)
        rest = strptime(rest, "%z", &parts);
    if (!rest || *rest)
        return false;
    long offset_s = parts.tm_gmtoff; /* timegm clears it. */
    *out_unix_ms = ((int64_t)timegm(&parts) - offset_s) * 1000;
    return true;
}

void kp_write_time(kp_writer *writer, const char *key, int64_t unix_ms)
{
    kp_write_string(writer, key, unix_ms ? kp_time_text(writer->text.arena, unix_ms) : NULL);
}
