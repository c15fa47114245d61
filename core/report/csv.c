#include "core/report/render.h"
#include "core/report/wording.h"

#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe
 * stands first. */
static void put_text(kp_buf *out, const char *given)
{
    const char *text = kp_printable(out->arena, kp_str_of(given ? given : ""), true);
    char first = text[strspn(text, " \t\r\n")];
    kp_buf_puts(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (; *text; text++) {
        if (*text == '"')
            kp_buf_putc(out, '"');
        kp_buf_putc(out, *text);
    }
    kp_buf_putc(out, '"');
}

static void put_row(kp_buf *out, const kp_row *row)
{
    const kp_result *benchmark = row->benchmark;
    const char *const texts[] = {benchmark->id.suite,       benchmark->id.name,
                                 benchmark->group,          benchmark->id.instrument,
                                 benchmark->device,         row->measurement->testbed,
                                 kp_row_evidence_name(row), kp_row_status_names[row->status],
                                 kp_row_unit(row, KP_HEAD)};
    const double figures[] = {
        row->values[KP_BASE], row->values[KP_HEAD], row->change, row->low, row->high,
        row->threshold};
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        put_text(out, texts[i]);
        kp_buf_putc(out, ',');
    }
    for (size_t i = 0; i < KP_COUNT(figures); i++) {
        if (isfinite(figures[i]))
            kp_buf_printf(out, "%.12g", figures[i] == 0 ? 0 : figures[i]);
        kp_buf_putc(out, ',');
    }
    kp_buf_printf(out, "%zu,%s,", row->pairs, row->acknowledgement ? "true" : "false");
    put_text(out, row->reason);
    kp_buf_puts(out, "\r\n");
}

kp_str kp_render_csv(kp_arena *arena, const kp_report *report)
{
    kp_buf out = {.arena = arena};
    kp_buf_puts(&out, "suite,name,group,instrument,device,testbed,evidence,status,unit,"
                      "base,head,change,low,high,threshold,pairs,acknowledged,reason\r\n");
    for (size_t i = 0; i < report->rows.count; i++)
        put_row(&out, &report->rows.items[i]);
    return kp_buf_str(&out);
}
