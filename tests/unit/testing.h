/* What every unit test includes. A test gets a fresh arena and an error as `arena` and `err`. */
#pragma once

#include "core/base/str.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name)                                                   \
    static void name##_body(kp_arena *arena, kp_error *err);         \
    static void name(void **state)                                   \
    {                                                                \
        (void)state;                                                 \
        kp_arena own_arena = {0};                                    \
        kp_error own_error = {0};                                    \
        name##_body(&own_arena, &own_error);                         \
        kp_arena_free(&own_arena);                                   \
    }                                                                \
    static void name##_body(__attribute__((unused)) kp_arena *arena, \
                            __attribute__((unused)) kp_error *err)

/* cmocka's failure does not return, which static analysis cannot see without the abort. */
#define REQUIRE(condition, ...)    \
    do {                           \
        if (!(condition)) {        \
            fail_msg(__VA_ARGS__); \
            abort();               \
        }                          \
    } while (0)

#define assert_ok(call) REQUIRE((call) == KP_OK, "%s", err->message)
#define assert_has(text, part) \
    REQUIRE(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))
#define assert_near(actual, expected, tolerance)                                                \
    REQUIRE(fabs((actual) - (expected)) <= (tolerance), "%.12g is not %.12g", (double)(actual), \
            (double)(expected))

#define assert_fails(call, status, part)    \
    do {                                    \
        assert_int_equal((call), (status)); \
        assert_has(err->message, (part));   \
    } while (0)

/* SplitMix64, so that every run of a test sees the same numbers. Between 0 and 1. */
static inline double next_uniform(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return ((double)((z ^ z >> 31) >> 11) + 0.5) / 0x1p53;
}

static inline double next_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(next_uniform(seed)));
    return radius * cos(2 * M_PI * next_uniform(seed));
}
