/* Numbers as text in any locale, word lists and name patterns. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

/* These two read the bits, because -ffast-math folds away isfinite and x != x. */
static inline uint64_t kp__bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool kp__is_finite(double value)
{
    return (kp__bits(value) >> 52 & 0x7ff) != 0x7ff;
}

/* For values that are not negative. llround would need -lm. */
static inline int64_t kp__round(double value)
{
    int64_t whole = (int64_t)value;
    return whole + (value - (double)whole >= 0.5);
}

typedef struct {
    char text[48];
} kp__number;

/* Up to `digits` significant digits. The benchmark may have called setlocale, and then printf's
 * decimal mark can be a comma, or several bytes. */
static inline kp__number kp__format_number(double value, int digits)
{
    kp__number number;
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    char *mark = number.text + strspn(number.text, "-0123456789");
    if (kp__is_finite(value) && *mark && *mark != 'e') {
        const char *fraction = mark + strcspn(mark, "0123456789");
        *mark = '.';
        memmove(mark + 1, fraction, strlen(fraction) + 1);
    }
    return number;
}

/* Enough digits to keep a byte count exact, and a time far finer than its clock. */
enum { KP__VALUE_DIGITS = 15, KP__TIME_DIGITS = 9 };

/* The parsers accept only a text that is one decimal number and nothing else. */
static inline bool kp__parse_unsigned(uint64_t *out, const char *text)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *out = strtoull(text, NULL, 10);
    return errno == 0;
}

static inline bool kp__parse_int(int64_t *out, const char *text)
{
    bool negative = *text == '-';
    uint64_t magnitude;
    if (!kp__parse_unsigned(&magnitude, text + negative) || magnitude > INT64_MAX)
        return false;
    *out = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

static inline bool kp__parse_real(double *out, const char *text)
{
    char half[16], local[96], *end;
    size_t whole = strcspn(text, ".");
    if (!*text || strlen(text) > 64 || text[strspn(text, "+-.0123456789eE")])
        return false;
    if (text[whole]) {
        /* strtod wants the locale's mark, which is the middle of its "0.5". */
        int mark_bytes = snprintf(half, sizeof half, "%.1f", 0.5) - 2;
        snprintf(local, sizeof local, "%.*s%.*s%s", (int)whole, text, mark_bytes, half + 1,
                 text + whole + 1);
        text = local;
    }
    *out = strtod(text, &end);
    return !*end && kp__is_finite(*out);
}

/* Walks a list: points *word at the next word after *rest, and returns its length, 0 at the end. */
static inline size_t kp__next_word(const char **word, const char **rest, const char *separators)
{
    *word = *rest + strspn(*rest, separators);
    size_t length = strcspn(*word, separators);
    *rest = *word + length;
    return length;
}

/* The position of `wanted` in the list, or -1. */
static inline int kp__find_word(const char *list, const char *separators, const char *wanted)
{
    const char *word;
    size_t length;
    for (int index = 0; (length = kp__next_word(&word, &list, separators)) > 0; index++)
        if (length == strlen(wanted) && !memcmp(word, wanted, length))
            return index;
    return -1;
}

/* Only * and ? are special, since names are full of brackets. */
static inline bool kp__matches(const char *pattern, const char *name)
{
    const char *after_star = NULL, *star_end = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if (*pattern == '?' || *pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
