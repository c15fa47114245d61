#include "server/service/outbox/pace.h"

/* One delivery can take several writes, and the account may make some elsewhere. */
enum { MINUTE_MS = 60000, SPARE_WRITES = 10 };

void write_pace_note(write_pace *pace, size_t count, int64_t now_ms)
{
    while (count--)
        pace->sent_ms[pace->count++ % PACE_MOST_WRITES] = now_ms;
}

int64_t write_pace_wait_ms(const write_pace *pace, size_t writes_a_minute, int64_t now_ms)
{
    size_t allowed = writes_a_minute - SPARE_WRITES;
    if (writes_a_minute == 0 || pace->count < allowed)
        return 0;
    int64_t free_ms = pace->sent_ms[(pace->count - allowed) % PACE_MOST_WRITES] + MINUTE_MS;
    return free_ms > now_ms ? free_ms - now_ms : 0;
}
