/* POSIX extended regular expressions, ignoring case. Patterns are our own, and so are valid. */
#pragma once

#include "core/base/str.h"

enum { SEARCH_GROUPS = 5 };

typedef struct {
    const char *groups[SEARCH_GROUPS]; /* The whole match first; "" for a group that is unused. */
    size_t start, end;
} search_match;

typedef KP_LIST(search_match) search_matches;

search_matches search_all(kp_arena *arena, const char *pattern, const char *text);
/* That group of the first match, or NULL. */
const char *search_first(kp_arena *arena, const char *pattern, const char *text, size_t group);
/* The text without its matches. */
const char *search_remove(kp_arena *arena, const char *pattern, const char *text);
/* The texts that match, or else those that do not. */
kp_strings search_select(kp_arena *arena, const char *pattern, const kp_strings *texts,
                         bool matching);
