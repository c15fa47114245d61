#include "core/compare/axis_names.h"

#include <ctype.h>
#include <string.h>

enum { MOST_PLACES = 16 };

bool kp_in_word(const char *text, const char *at)
{
    if (*at == '.')
        return at > text && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
    return isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80;
}

/* The next place from `from` where `word` is not part of a longer word. */
static const char *find_word(const char *text, const char *from, const char *word)
{
    for (const char *at = from; *word && (at = strstr(at, word)); at++)
        if (!(at > text && kp_in_word(text, at - 1)) && !kp_in_word(text, at + strlen(word)))
            return at;
    return NULL;
}

static const char *blanked(kp_arena *arena, const char *text, kp_str part)
{
    return kp_sprintf(arena, "%.*s*%s", (int)(part.data - text), text, part.data + part.size);
}

/* Blanks the word wherever it stands in the first `size` bytes. */
static const char *all_blanked(kp_arena *arena, const char *text, size_t size, const char *word)
{
    kp_buf out = {.arena = arena};
    const char *from = text;
    for (const char *at; (at = find_word(text, from, word)) && at < text + size;
         from = at + strlen(word))
        kp_buf_printf(&out, "%.*s*", (int)(at - from), from);
    kp_buf_puts(&out, from);
    return kp_buf_text(&out);
}

/* The value of "axis=value" or "axis:value" in the text. */
static kp_str labelled_value(const char *text, const char *axis, const char *exact)
{
    for (const char *at = text; (at = find_word(text, at, axis)); at++) {
        const char *value = at + strlen(axis);
        if ((at > text && at[-1] == '_') || (*value != '=' && *value != ':'))
            continue;
        const char *end = kp_after(++value, exact);
        return (kp_str){value, end && !kp_in_word(text, end) && *end != '^'
                                   ? strlen(exact)
                                   : strcspn(value, " ]/")};
    }
    return (kp_str){0};
}

const char *kp_axis_value(kp_arena *arena, const kp_result *result, const char *axis)
{
    const char *exact = kp_properties_get(&result->params, axis);
    kp_str spelled = exact ? labelled_value(result->id.name, axis, exact) : (kp_str){0};
    return spelled.data ? kp_str_copy(arena, spelled) : exact;
}

static void add_blank(kp_blanks *blanks, kp_arena *arena, const kp_result *result,
                      const char *suite, const char *name, const char *others)
{
    /* The lengths say where each name ends. */
    const char *key = kp_sprintf(arena, "%zu %zu %s%s%s\n%s", strlen(suite), strlen(name), suite,
                                 name, result->id.instrument, others);
    *KP_PUSH(arena, blanks) = (kp_blank){suite, name, key};
}

static void add_word_blanks(kp_blanks *blanks, kp_arena *arena, const kp_result *result,
                            const char *word, const char *others)
{
    const char *name = result->id.name, *suite = result->id.suite;
    for (const char *at = name; blanks->count < MOST_PLACES && (at = find_word(name, at, word));
         at++)
        add_blank(blanks, arena, result, suite, blanked(arena, name, (kp_str){at, strlen(word)}),
                  others);
    if (blanks->count > 1)
        add_blank(blanks, arena, result, suite, all_blanked(arena, name, strlen(name), word),
                  others);
    if (find_word(suite, suite, word))
        add_blank(blanks, arena, result, all_blanked(arena, suite, strlen(suite), word), name,
                  others);
}

static const char *other_params(kp_arena *arena, const kp_result *result, const char *axis)
{
    kp_buf text = {.arena = arena};
    for (size_t i = 0; i < result->params.count; i++) {
        const kp_property *param = &result->params.items[i];
        kp_buf_printf(&text, "%s%s=%s", i ? " " : "", param->key,
                      kp_equal(param->key, axis) ? "*" : param->value);
    }
    return kp_buf_text(&text);
}

kp_blanks kp_axis_blanks(kp_arena *arena, const kp_result *result, const char *axis,
                         const char *value)
{
    kp_blanks blanks = {0};
    if (!axis) {
        add_word_blanks(&blanks, arena, result, value, "");
        return blanks;
    }
    const char *exact = kp_properties_get(&result->params, axis), *name = result->id.name;
    if (!kp_equal(value, exact) && !kp_equal(value, kp_axis_value(arena, result, axis)))
        return blanks;
    kp_str spelled = labelled_value(name, axis, exact);
    size_t stem = strcspn(name, "[");
    if (spelled.data) {
        name = blanked(arena, name, spelled);
        add_blank(&blanks, arena, result, result->id.suite, name, "");
        /* A command holds its parameter a second time. */
        add_blank(&blanks, arena, result, result->id.suite, all_blanked(arena, name, stem, exact),
                  "");
        return blanks;
    }
    /* The other parameters say which of several equal words is this one's. */
    const char *others = other_params(arena, result, axis);
    add_word_blanks(&blanks, arena, result, exact, others);
    /* A test's id need not spell its parameters. */
    add_blank(&blanks, arena, result, result->id.suite,
              kp_sprintf(arena, "%.*s[%s]", (int)stem, name, others), others);
    return blanks;
}
