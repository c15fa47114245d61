/* Keeps an account's writes within what its forge allows in a minute. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PACE_MOST_WRITES = 128 };

/* When the latest writes were sent, as a ring. It starts as zeros. */
typedef struct {
    int64_t sent_ms[PACE_MOST_WRITES];
    size_t count;
} write_pace;

void write_pace_note(write_pace *pace, size_t count, int64_t now_ms);
/* How long the next must wait. A limit of 0 is none. */
int64_t write_pace_wait_ms(const write_pace *pace, size_t writes_a_minute, int64_t now_ms);
