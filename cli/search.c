#include "cli/search.h"

#include <regex.h>
#include <stdlib.h>

static void compile(regex_t *out, const char *pattern)
{
    if (regcomp(out, pattern, REG_EXTENDED | REG_ICASE) != 0)
        abort();
}

search_matches search_all(kp_arena *arena, const char *pattern, const char *text)
{
    regex_t compiled;
    compile(&compiled, pattern);
    search_matches all = {0};
    regmatch_t found[SEARCH_GROUPS];
    size_t at = 0;
    while (regexec(&compiled, text + at, SEARCH_GROUPS, found, at ? REG_NOTBOL : 0) == 0) {
        search_match *match = KP_PUSH(arena, &all);
        for (size_t i = 0; i < SEARCH_GROUPS; i++) {
            size_t size = (size_t)(found[i].rm_eo - found[i].rm_so);
            match->groups[i] =
                size ? kp_str_copy(arena, (kp_str){text + at + found[i].rm_so, size}) : "";
        }
        match->start = at + (size_t)found[0].rm_so;
        match->end = at += (size_t)found[0].rm_eo;
        if (match->start == match->end)
            break;
    }
    regfree(&compiled);
    return all;
}

const char *search_first(kp_arena *arena, const char *pattern, const char *text, size_t group)
{
    search_matches all = search_all(arena, pattern, text);
    return all.count ? all.items[0].groups[group] : NULL;
}

const char *search_remove(kp_arena *arena, const char *pattern, const char *text)
{
    search_matches all = search_all(arena, pattern, text);
    kp_buf rest = {.arena = arena};
    size_t at = 0;
    for (size_t i = 0; i < all.count; at = all.items[i++].end)
        kp_buf_append(&rest, (kp_str){text + at, all.items[i].start - at});
    kp_buf_puts(&rest, text + at);
    return kp_buf_text(&rest);
}

kp_strings search_select(kp_arena *arena, const char *pattern, const kp_strings *texts,
                         bool matching)
{
    regex_t compiled;
    compile(&compiled, pattern);
    kp_strings chosen = {0};
    for (size_t i = 0; i < texts->count; i++)
        if ((regexec(&compiled, texts->items[i], 0, NULL, 0) == 0) == matching)
            *KP_PUSH(arena, &chosen) = texts->items[i];
    regfree(&compiled);
    return chosen;
}
