#include "core/formats/table/numbers.h"

#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool read_with(kp_figure *out, const char *cell, char point)
{
    static const char narrow_space[] = "\u202f";
    char plain[64] = {0};
    size_t size = 0;
    if (*cell == point)
        plain[size++] = '0';
    for (; *cell && size + 1 < sizeof plain; cell++) {
        bool is_narrow = kp_after(cell, narrow_space);
        plain[size++] = (char)(*cell == point                       ? '.'
                               : is_narrow || strchr(".,' ", *cell) ? ','
                                                                    : *cell);
        cell += is_narrow ? strlen(narrow_space) - 1 : 0;
    }
    return !*cell && kp_is_figure(out, (kp_str){plain, size});
}

kp_status kp_table_find_point(kp_table *table, kp_reader *in, const bool *is_numeric)
{
    const char *unclear = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        for (size_t column = 0; column < table->headers.count; column++) {
            const char *cell =
                is_numeric[column] ? kp_table_cell(&table->rows.items[i], column) : "";
            kp_figure by_point, by_comma;
            bool has_point = read_with(&by_point, cell, '.'),
                 has_comma = read_with(&by_comma, cell, ',');
            if (has_point != has_comma) {
                table->point = has_point ? '.' : ',';
                return KP_OK;
            }
            /* Where a point groups thousands, spreadsheets separate cells with semicolons. */
            if (!unclear && has_point && by_point.value != by_comma.value &&
                (table->separator == ';' || strchr(cell, ','))) {
                unclear = cell;
                in->number = table->rows.items[i].line;
            }
        }
    }
    if (unclear)
        return kp_refuse(in,
                         "nothing shows whether \"%s\" has decimals or thousands; save the table "
                         "with commas between cells, decimal points and no grouping",
                         unclear);
    return KP_OK;
}

bool kp_table_figure(kp_figure *out, const kp_table *table, const char *cell)
{
    return read_with(out, cell, table->point);
}

bool kp_table_samples(kp_numbers *out, kp_arena *arena, const char *cell, double scale)
{
    kp_arena scratch = {0};
    const kp_json *list = NULL;
    kp_error unused;
    bool is_list =
        *cell == '[' && kp_json_parse(&list, &scratch, kp_str_of(cell), &unused) == KP_OK;
    size_t count = is_list ? kp_json_count(list) : 0;
    kp_numbers samples = {count ? KP_NEW(arena, double, count) : NULL, 0, count};
    double number;
    KP_JSON_EACH (item, list)
        if (samples.items && kp_json_as_number(&number, item))
            samples.items[samples.count++] = scale * number;
    kp_arena_free(&scratch);
    is_list = is_list && samples.count == count;
    *out = is_list ? samples : (kp_numbers){0};
    return is_list;
}

const char *kp_table_label(bool *out_is_text, kp_arena *arena, const kp_table *table,
                           const char *cell)
{
    *out_is_text = false;
    if (strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0)
        return strlen(cell) == strlen("true") ? "true" : "false";
    size_t sign = *cell == '-', whole = sign + strspn(cell + sign, DIGITS);
    const char *fraction = cell + whole + (cell[whole] == table->point);
    size_t decimals = strspn(fraction, DIGITS), kept = decimals;
    if (whole == sign || fraction[decimals] || (cell[whole] && !decimals)) {
        kp_figure unused;
        *out_is_text = !kp_table_figure(&unused, table, cell);
        return cell;
    }
    while (kept && fraction[kept - 1] == '0')
        kept--;
    if (kept && decimals == 2) /* Python 3.10 is not Python 3.1. */
        kept = decimals;
    return decimals ? kp_sprintf(arena, "%.*s%s%.*s", (int)whole, cell, kept ? "." : "", (int)kept,
                                 fraction)
                    : cell;
}
