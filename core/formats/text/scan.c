#include "core/formats/text/scan.h"

#include "core/formats/reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static kp_str from(kp_str text, size_t start)
{
    return (kp_str){text.data + start, text.size - start};
}

bool kp_starts(kp_str text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && (size == 0 || memcmp(text.data, prefix, size) == 0);
}

bool kp_is(kp_str text, const char *exactly)
{
    return text.size == strlen(exactly) && kp_starts(text, exactly);
}

bool kp_holds(kp_str text, const char *part)
{
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

bool kp_drop_end(kp_str *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || !kp_starts(from(*text, text->size - size), suffix))
        return false;
    text->size -= size;
    return true;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

static kp_str skip_spaces(kp_str text)
{
    while (text.size && is_space(text.data[0]))
        text = from(text, 1);
    return text;
}

kp_str kp_trim(kp_str text)
{
    text = skip_spaces(text);
    while (text.size && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

kp_str kp_strip(kp_str text, const char *characters)
{
    while (text.size && strchr(characters, text.data[0]))
        text = from(text, 1);
    while (text.size && strchr(characters, text.data[text.size - 1]))
        text.size--;
    return text;
}

bool kp_take(kp_str *text, const char *prefix)
{
    kp_str rest = skip_spaces(*text);
    if (!kp_starts(rest, prefix))
        return false;
    *text = from(rest, strlen(prefix));
    return true;
}

kp_str kp_take_word(kp_str *text)
{
    kp_str rest = skip_spaces(*text);
    size_t size = 0;
    while (size < rest.size && !is_space(rest.data[size]))
        size++;
    *text = size ? from(rest, size) : rest;
    return (kp_str){rest.data, size};
}

kp_str kp_take_last_word(kp_str *text)
{
    while (text->size && is_space(text->data[text->size - 1]))
        text->size--;
    kp_str whole = *text;
    while (text->size && !is_space(text->data[text->size - 1]))
        text->size--;
    return text->size ? from(whole, text->size) : whole;
}

bool kp_take_until(kp_str *out, kp_str *text, const char *mark)
{
    const char *at = text->size ? memmem(text->data, text->size, mark, strlen(mark)) : NULL;
    if (!at)
        return false;
    size_t size = (size_t)(at - text->data);
    *out = kp_trim((kp_str){text->data, size});
    *text = from(*text, size + strlen(mark));
    return true;
}

static size_t digits_at(kp_str text, size_t start)
{
    size_t at = start;
    while (at < text.size && isdigit((unsigned char)text.data[at]))
        at++;
    return at - start;
}

static bool is_at(kp_str text, size_t at, const char *any)
{
    return at < text.size && text.data[at] && strchr(any, text.data[at]);
}

bool kp_take_figure(kp_figure *out, kp_str *text)
{
    kp_str rest = skip_spaces(*text);
    size_t end = is_at(rest, 0, "+-"), whole = digits_at(rest, end), decimals = 0;
    if (whole == 0)
        return false;
    bool grouped = whole <= 3 && rest.data[end] != '0';
    for (end += whole; grouped && is_at(rest, end, ",") && digits_at(rest, end + 1) == 3;)
        end += 4;
    if (is_at(rest, end, ".") && (decimals = digits_at(rest, end + 1)))
        end += 1 + decimals;
    size_t mantissa = end, power = end + 1 + is_at(rest, end + 1, "+-");
    if (is_at(rest, end, "eE") && digits_at(rest, power))
        end = power + digits_at(rest, power);

    char plain[64] = {0};
    if (end >= sizeof plain)
        return false;
    for (size_t i = 0, size = 0; i < end; i++)
        if (rest.data[i] != ',')
            plain[size++] = rest.data[i];
    double value = strtod(plain, NULL);
    double exponent = end > mantissa ? strtod(strpbrk(plain, "eE") + 1, NULL) : 0;
    if (!isfinite(value))
        return false;
    *out = (kp_figure){value, fmin(pow(10, exponent - (double)decimals), 1e30)};
    *text = from(rest, end);
    return true;
}

bool kp_is_figure(kp_figure *out, kp_str text)
{
    return kp_take_figure(out, &text) && skip_spaces(text).size == 0;
}

double kp_ns_in_word(kp_str unit)
{
    char word[16] = {0};
    if (unit.size == 0 || unit.size >= sizeof word)
        return 0;
    memcpy(word, unit.data, unit.size);
    return kp_is(unit, "min") ? 6e10 : kp_is(unit, "h") ? 3.6e12 : kp_ns_in(word);
}

bool kp_take_time(kp_figure *out, kp_str *text)
{
    kp_str rest = *text;
    kp_figure figure = {0};
    double ns = kp_take_figure(&figure, &rest) ? kp_ns_in_word(kp_take_word(&rest)) : 0;
    if (ns == 0)
        return false;
    *out = (kp_figure){figure.value * ns, figure.step * ns};
    *text = rest;
    return true;
}
