#include "core/formats/table/sources.h"

#include <strings.h>

static kp_status check_headers(const kp_strings *headers, const kp_strings *needed, kp_reader *in)
{
    enum { LONGEST_LIST = 600 };
    for (size_t i = 0; i < needed->count; i++) {
        size_t at = 0;
        while (at < headers->count && strcasecmp(headers->items[at], needed->items[i]) != 0)
            at++;
        if (at < headers->count)
            continue;
        kp_buf list = {.arena = in->arena};
        for (at = 0; at < headers->count && list.size < LONGEST_LIST; at++)
            kp_buf_printf(&list, "%s\"%.80s\"", at ? ", " : "", headers->items[at]);
        return kp_fail(in->err, KP_INVALID, "there is no column \"%.200s\"; the table has %s%s",
                       needed->items[i], kp_printable(in->arena, kp_buf_str(&list), false),
                       at < headers->count ? " and more" : "");
    }
    return KP_OK;
}

kp_status kp_table_read(kp_table *out, kp_reader *in, const kp_strings *needed)
{
    const kp_reader start = *in;
    kp_strings nearest = {0};
    *out = (kp_table){.point = '.'};
    /* SQL comes first, as an insert's list of columns would pass for a CSV's header. */
    KP_TRY(kp_table_from_sql(out, in));
    if (!out->rows.count) {
        *in = start;
        KP_TRY(kp_table_from_csv(out, &nearest, in, needed));
    }
    if (!out->rows.count && out->separator)
        return kp_refuse(in, "the table is cut short before its first row");
    if (!out->rows.count) {
        *in = start;
        KP_TRY(kp_table_from_json(out, in, needed));
    }
    if (!out->headers.count && nearest.count < 2)
        return kp_fail(in->err, KP_INVALID,
                       "the file holds no table: no JSON rows, and no header with commas, "
                       "semicolons or tabs");
    return check_headers(out->headers.count ? &out->headers : &nearest, needed, in);
}
