#include "core/formats/embedded_json.h"

#include <stdbool.h>
#include <string.h>

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* What follows the mark and any blanks; NULL if `text` is NULL or does not start with it. */
static const char *after_mark(const char *text, char mark)
{
    return text && *text == mark ? after_blanks(text + 1) : NULL;
}

static bool opens_object(const char *text)
{
    return after_mark(after_mark(text, '{'), '"');
}

/* Julia writes a value as ["Type", {...}]. */
static bool opens_typed_value(const char *text)
{
    const char *type = after_mark(after_mark(text, '['), '"');
    return type && opens_object(after_mark(after_mark(type + strcspn(type, "\"\n"), '"'), ','));
}

/* Log lines start with brackets too, as in "[ 50%] Building" and "{'seed': 1}". */
static bool opens_json(const char *text)
{
    const char *item = after_mark(text, '[');
    return opens_object(text) || opens_object(item) || opens_typed_value(text) ||
           opens_typed_value(item);
}

const char *kp_next_json(const char *text)
{
    for (text = after_blanks(text); *text; text = after_blanks(strchrnul(text, '\n')))
        if (opens_json(text))
            return text;
    return NULL;
}
