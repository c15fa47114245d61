/* The two clocks. Code that decides by the time takes it as an argument instead. */
#pragma once

#include <stdint.h>

/* For durations and deadlines. */
int64_t kp_monotonic_ns(void);
int64_t kp_monotonic_ms(void);
/* Since 1970, for what is stored. */
int64_t kp_unix_ms(void);
void kp_sleep_ms(int64_t ms);
