#include "core/report/kernels.h"
#include "core/report/render.h"
#include "core/report/unaffected.h"
#include "core/report/wording.h"

#include <inttypes.h>
#include <string.h>

/* The colours are the dashboard's. On a narrow screen each row of a table is a card. */
static const char style[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--text:#161b25;--quiet:#596273;"
    "--line:#e2e5eb;--bad:#c2241f;--good:#137a3c;--unsure:#8a5a00}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#0e1117;--card:#161a22;--text:#e6e9ef;"
    "--quiet:#9aa3b4;--line:#282f3b;--bad:#ff8179;--good:#5fd38a;--unsure:#e6b450}}\n"
    "body{margin:0 auto;max-width:1240px;padding:16px;background:var(--page);color:var(--text);"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5rem}h2{font-size:1.2rem;margin-top:2rem}\n"
    "code,pre{font:.9em ui-monospace,monospace}pre,td{white-space:pre-wrap}\n"
    "small,th,footer,.neutral{color:var(--quiet)}small{display:block}\n"
    ".fail{color:var(--bad)}.pass{color:var(--good)}.incomplete{color:var(--unsure)}\n"
    "aside,table{background:var(--card);border:1px solid var(--line);margin:12px 0}\n"
    "aside{border-left:4px solid var(--unsure);padding:8px 12px}\n"
    "summary{cursor:pointer;padding:8px 0;font-weight:600}footer{margin-top:24px}\n"
    "table{width:100%;border-collapse:collapse}tbody tr{border-top:1px solid var(--line)}\n"
    "th,td{padding:6px 10px;text-align:left;vertical-align:top}\n"
    "th,.status,.figure{white-space:nowrap}\n"
    ".figure{text-align:right;font-variant-numeric:tabular-nums}\n"
    "@media(max-width:900px){thead,td:empty{display:none}\n"
    "tr{display:flex;flex-wrap:wrap;padding:6px 0}td{flex:1 1 100%;padding:2px 10px}\n"
    "td.figure{flex:0 1 auto;text-align:left;white-space:normal}\n"
    "td[data-label]::before{content:attr(data-label);display:block;font-size:.8em;"
    "color:var(--quiet)}}\n";

static void put_text(kp_buf *out, const char *text)
{
    for (const char *c = kp_printable(out->arena, kp_str_of(text), true); *c; c++) {
        if (strchr("<>&\"'", *c))
            kp_buf_printf(out, "&#%d;", *c);
        else
            kp_buf_putc(out, *c);
    }
}

/* `opening` is a tag's name and its attributes, and is never a user's. */
static void put_element(kp_buf *out, const char *opening, const char *text)
{
    kp_buf_printf(out, "<%s>", opening);
    put_text(out, text);
    kp_buf_printf(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

static void put_heading(kp_buf *out, int level, const char *title, const kp_report *report)
{
    const char *conclusion = kp_conclusion_names[report->conclusion];
    kp_buf_printf(out, "<h%d>", level);
    put_text(out, title);
    kp_buf_printf(out, ": <span class=%s>%s</span></h%d>\n<p>", conclusion, conclusion, level);
    put_element(out, "strong", report->summary);
    put_text(out, kp_totals_text(out->arena, report));
    kp_buf_puts(out, "</p>\n");
}

static void open_fold(kp_buf *out, const char *title, bool is_open)
{
    kp_buf_puts(out, is_open ? "<details open>" : "<details>");
    put_element(out, "summary", title);
}

/* A message's later lines are a program's output. */
static void put_warning(kp_buf *out, const kp_warning *warning)
{
    size_t first_line = strcspn(warning->message, "\n");
    kp_buf_puts(out, "<aside>");
    put_text(out, kp_sprintf(out->arena, "%.*s ", (int)first_line, warning->message));
    put_element(out, "code", warning->code);
    for (size_t i = 0; i < warning->fields.count; i++) {
        const kp_difference *field = &warning->fields.items[i];
        put_element(out, "small",
                    kp_sprintf(out->arena, "%s: %s → %s", field->key, field->base, field->head));
    }
    if (warning->message[first_line])
        put_element(out, "pre", warning->message + first_line + 1);
    kp_buf_puts(out, "</aside>\n");
}

static void put_row(kp_buf *out, const kp_row *row, bool with_label)
{
    kp_arena *arena = out->arena;
    kp_cells cells = kp_row_cells(arena, row);
    const char *tone = row->conclusion != KP_PASS          ? kp_conclusion_names[row->conclusion]
                       : row->status == KP_ROW_IMPROVEMENT ? "pass"
                                                           : "neutral";
    kp_buf_puts(out, "<tr>");
    put_element(out, kp_sprintf(arena, "td class='status %s'", tone), cells.text[KP_CELL_STATUS]);
    kp_buf_puts(out, "<td>");
    put_element(out, "code", cells.text[KP_CELL_NAME]);
    if (with_label)
        put_element(out, "small", kp_label_text(arena, row));
    kp_buf_puts(out, "</td>");
    for (int cell = KP_CELL_BASE; cell < KP_CELL_NOTE; cell++)
        put_element(out,
                    kp_sprintf(arena, "td class=figure data-label='%s'", kp_headings.text[cell]),
                    cells.text[cell]);
    put_element(out, "td", cells.text[KP_CELL_NOTE]);
    kp_buf_puts(out, "</tr>\n");
}

static void put_table(kp_buf *out, const kp_row *rows, size_t count, bool with_labels)
{
    kp_buf_puts(out, "<table><thead><tr>");
    for (int cell = 0; cell < KP_CELLS; cell++)
        put_element(out, cell >= KP_CELL_BASE && cell < KP_CELL_NOTE ? "th class=figure" : "th",
                    kp_headings.text[cell]);
    kp_buf_puts(out, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < count; i++)
        put_row(out, &rows[i], with_labels);
    kp_buf_puts(out, "</tbody></table>\n");
}

static void put_kernels(kp_buf *out, const kp_kernel_findings *findings)
{
    kp_arena *arena = out->arena;
    if (findings->changed == 0)
        return;
    open_fold(out, kp_kernels_headline(arena, findings), true);
    kp_buf_puts(out, "<table><thead><tr><th>Kernel</th><th>For</th><th>What changed</th>"
                     "<th>Launched by</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < findings->listed.count; i++) {
        const kp_changed_kernel *changed = &findings->listed.items[i];
        kp_buf_puts(out, "<tr><td>");
        put_element(out, "code", kp_changed_kernel_name(arena, changed));
        kp_buf_puts(out, "</td>");
        put_element(out, "td", kp_changed_kernel_subject(changed)->arch);
        put_element(out, "td", kp_changed_kernel_text(arena, changed));
        put_element(out, "td data-label='Launched by'", kp_launchers_text(arena, changed));
        kp_buf_puts(out, "</tr>\n");
    }
    kp_buf_puts(out, "</tbody></table>");
    if (findings->changed > (int64_t)findings->listed.count)
        kp_buf_printf(out, "<p>And %" PRId64 " more.</p>",
                      findings->changed - (int64_t)findings->listed.count);
    const char *worth_running = kp_worth_running_text(arena, findings);
    if (worth_running)
        put_element(out, "p", worth_running);
    kp_buf_puts(out, "</details>\n");
}

static void put_unaffected(kp_buf *out, const kp_report *report)
{
    kp_unaffected_groups groups = kp_group_unaffected(out->arena, report, SIZE_MAX);
    if (groups.count == 0)
        return;
    open_fold(out, kp_sprintf(out->arena, "%zu unaffected", report->unaffected), false);
    kp_buf_puts(out, "<dl>");
    for (size_t i = 0; i < groups.count; i++) {
        put_element(out, "dt", groups.items[i]->reason);
        for (size_t j = 0; j < groups.items[i]->names.count; j++) {
            kp_buf_puts(out, j ? ", " : "<dd>");
            put_element(out, "code", groups.items[i]->names.items[j]);
        }
        kp_buf_puts(out, "</dd>\n");
    }
    kp_buf_puts(out, "</dl></details>\n");
}

static void put_section(kp_buf *out, const kp_report *report)
{
    kp_arena *arena = out->arena;
    const kp_run *runs = report->measurement->runs;
    const char *label = kp_shared_label(arena, report);
    put_element(out, "p",
                kp_sprintf(arena, "Comparing %s with %s. %s%s%s.",
                           kp_run_text(arena, &runs[KP_HEAD]), kp_run_text(arena, &runs[KP_BASE]),
                           kp_setting_text(arena, report), label ? ": " : "", label ? label : ""));
    for (size_t i = 0; i < report->warnings.count; i++)
        put_warning(out, &report->warnings.items[i]);

    size_t notable = kp_rows_notable(report), in_tables = kp_rows_before_unaffected(report);
    if (notable)
        put_table(out, report->rows.items, notable, !label);
    put_kernels(out, &report->measurement->kernels);
    if (notable < in_tables) {
        open_fold(out,
                  kp_sprintf(arena, "%zu untouched%s", in_tables - notable,
                             report->counts[KP_ROW_IGNORED] ? " or ignored" : ""),
                  notable == 0);
        put_table(out, report->rows.items + notable, in_tables - notable, !label);
        kp_buf_puts(out, "</details>\n");
    }
    put_unaffected(out, report);
}

static void put_commits(kp_buf *out, const kp_commits *commits)
{
    if (commits->count == 0)
        return;
    open_fold(
        out, kp_sprintf(out->arena, "%zu commit%s", commits->count, commits->count == 1 ? "" : "s"),
        false);
    kp_buf_puts(out, "<ul>");
    for (size_t i = 0; i < commits->count; i++) {
        kp_buf_printf(out, "<li><code>%.7s</code> ", commits->items[i].sha);
        put_text(out, kp_commit_text(out->arena, &commits->items[i]));
        kp_buf_puts(out, "</li>\n");
    }
    kp_buf_puts(out, "</ul></details>\n");
}

kp_str kp_render_html(kp_arena *arena, const kp_report *report)
{
    kp_buf out = {.arena = arena};
    kp_buf_printf(&out,
                  "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta http-equiv=Content-Security-Policy "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                  "<title>kernelpace: %s</title>\n<style>\n%s</style>\n",
                  kp_conclusion_names[report->conclusion], style);
    put_heading(&out, 1, "kernelpace", report);
    for (size_t i = 0; i < report->shortfalls.count; i++)
        if (report->shortfalls.items[i].acknowledgement)
            put_element(&out, "p", kp_accepted_text(arena, &report->shortfalls.items[i]));
    size_t count;
    const kp_report *sections = kp_report_sections(&count, report);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            put_heading(&out, 2, sections[i].measurement->testbed, &sections[i]);
        put_section(&out, &sections[i]);
    }
    put_commits(&out, &report->measurement->commits);
    kp_buf_puts(&out, "</html>\n");
    return kp_buf_str(&out);
}
