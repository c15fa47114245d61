#include "core/model/note.h"

#include <ctype.h>
#include <string.h>

void kp_note_add(kp_result *result, kp_arena *arena, const char *note)
{
    kp_properties_set(&result->params, arena, KP_NOTE, note);
    result->id.suite = kp_sprintf(arena, "%s%s" KP_NOTE "=%s", result->id.suite,
                                  *result->id.suite ? " " : "", note);
}

void kp_note_remove(kp_result *result, kp_arena *arena)
{
    kp_properties all = result->params;
    result->params = (kp_properties){0};
    for (size_t i = 0; i < all.count; i++) {
        if (!kp_equal(all.items[i].key, KP_NOTE)) {
            *KP_PUSH(arena, &result->params) = all.items[i];
            continue;
        }
        const char *end = kp_sprintf(arena, KP_NOTE "=%s", all.items[i].value);
        if (kp_ends_with(result->id.suite, end)) {
            size_t size = strlen(result->id.suite) - strlen(end);
            result->id.suite = kp_str_copy(arena, (kp_str){result->id.suite, size ? size - 1 : 0});
        }
    }
}

kp_side kp_note_side(kp_str note)
{
    static const char *const words[KP_SIDES][9] = {
        {"before", "old", "base", "baseline", "master", "main", "previously", "without"},
        {"after", "new", "head", "now", "pr", "patched"}};
    for (size_t at = 0; at < note.size; at++) {
        char word[16] = {0};
        for (size_t size = 0; at < note.size && isalpha((unsigned char)note.data[at]); at++)
            if (size + 1 < sizeof word)
                word[size++] = (char)tolower((unsigned char)note.data[at]);
        for (kp_side side = 0; side < KP_SIDES; side++)
            if (kp_word_index(word, words[side]) >= 0)
                return side;
    }
    return KP_SIDES;
}
