#include "core/base/clock.h"

#include <errno.h>
#include <string.h>
#include <time.h>

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t kp_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

int64_t kp_monotonic_ms(void)
{
    return kp_monotonic_ns() / 1000000;
}

int64_t kp_unix_ms(void)
{
    return read_ns(CLOCK_REALTIME) / 1000000;
}

void kp_sleep_ms(int64_t ms)
{
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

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
