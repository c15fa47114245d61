#include "core/report/markdown_escape.h"
#include "core/report/render.h"
#include "core/report/wording.h"

#include <string.h>

static void put_heading(kp_buf *out, const char *level, const char *title, const kp_report *report)
{
    static const char *const marks[] = {[KP_PASS] = "✅", [KP_NEUTRAL] = "⚪", [KP_FAIL] = "❌"};
    kp_buf_printf(out, "%s %s ", level, marks[report->conclusion]);
    kp_markdown_text(out, title);
    kp_buf_printf(out, ": %s\n\n**%s**%s\n\n", kp_conclusion_names[report->conclusion],
                  report->summary, kp_totals_text(out->arena, report));
}

static void put_setting(kp_buf *out, const kp_report *report, const char *shared_label)
{
    kp_arena *arena = out->arena;
    kp_buf_puts(out, "Comparing ");
    kp_markdown_code(out, kp_run_text(arena, &report->measurement->runs[KP_HEAD]), false);
    kp_buf_puts(out, " with ");
    kp_markdown_code(out, kp_run_text(arena, &report->measurement->runs[KP_BASE]), false);
    kp_buf_puts(out, ". ");
    kp_markdown_text(out, kp_setting_text(arena, report));
    if (shared_label) {
        kp_buf_puts(out, ": ");
        kp_markdown_code(out, shared_label, false);
    }
    kp_buf_puts(out, ".\n\n");
}

/* A message's later lines are a program's output. */
static void put_warning(kp_buf *out, const kp_warning *warning)
{
    size_t first_line = strcspn(warning->message, "\n");
    kp_buf_puts(out, "> ⚠️ ");
    kp_markdown_text(out, kp_str_copy(out->arena, (kp_str){warning->message, first_line}));
    kp_buf_putc(out, ' ');
    kp_markdown_code(out, warning->code, false);
    for (size_t i = 0; i < warning->fields.count; i++) {
        const kp_difference *field = &warning->fields.items[i];
        kp_buf_puts(out, "\n> - ");
        kp_markdown_code(out, field->key, false);
        kp_buf_puts(out, ": ");
        kp_markdown_code(out, field->base, false);
        kp_buf_puts(out, " → ");
        kp_markdown_code(out, field->head, false);
    }
    kp_buf_puts(out, "\n\n");
    if (warning->message[first_line])
        kp_markdown_block(out, warning->message + first_line + 1);
}

static void put_table(kp_buf *out, const kp_row *rows, size_t count, bool with_labels)
{
    for (int cell = 0; cell < KP_CELLS; cell++)
        kp_buf_printf(out, "| %s ", kp_headings.text[cell]);
    kp_buf_puts(out, "|\n|---|---|--:|--:|--:|--:|--:|---|\n");
    for (size_t i = 0; i < count; i++) {
        kp_cells cells = kp_row_cells(out->arena, &rows[i]);
        const char *emphasis = rows[i].conclusion == KP_FAIL ? "**" : "";
        kp_buf_printf(out, "| %s%s%s | ", emphasis, cells.text[KP_CELL_STATUS], emphasis);
        kp_markdown_code(out, cells.text[KP_CELL_NAME], true);
        if (with_labels) {
            kp_buf_puts(out, "<br>");
            kp_markdown_text(out, kp_label_text(out->arena, &rows[i]));
        }
        for (int cell = KP_CELL_BASE; cell < KP_CELLS; cell++) {
            kp_buf_puts(out, " | ");
            kp_markdown_text(out, cells.text[cell]);
        }
        kp_buf_puts(out, " |\n");
    }
    kp_buf_putc(out, '\n');
}

static void put_section(kp_buf *out, const kp_report *report)
{
    const char *shared_label = kp_shared_label(out->arena, report);
    put_setting(out, report, shared_label);
    for (size_t i = 0; i < report->warnings.count; i++)
        put_warning(out, &report->warnings.items[i]);

    /* The rest is folded, from the first row that has nothing to say. */
    size_t shown =
        report->rows.count - report->counts[KP_ROW_UNTOUCHED] - report->counts[KP_ROW_IGNORED];
    while (shown < report->rows.count && report->rows.items[shown].output_changed)
        shown++;
    size_t folded = report->rows.count - shown;
    if (shown)
        put_table(out, report->rows.items, shown, !shared_label);
    if (folded) {
        kp_buf_printf(out, "<details><summary>%zu %s</summary>\n\n", folded,
                      report->counts[KP_ROW_IGNORED] ? "untouched or ignored" : "untouched");
        put_table(out, report->rows.items + shown, folded, !shared_label);
        kp_buf_puts(out, "</details>\n\n");
    }
}

static void put_commits(kp_buf *out, const kp_commits *commits)
{
    if (commits->count == 0)
        return;
    kp_buf_printf(out, "<details><summary>%zu commit%s</summary>\n\n", commits->count,
                  commits->count == 1 ? "" : "s");
    for (size_t i = 0; i < commits->count; i++) {
        kp_buf_printf(out, "- `%.7s` ", commits->items[i].sha);
        kp_markdown_text(out, kp_commit_text(out->arena, &commits->items[i]));
        kp_buf_putc(out, '\n');
    }
    kp_buf_puts(out, "\n</details>\n\n");
}

kp_str kp_render_markdown(kp_arena *arena, const kp_report *report)
{
    kp_buf out = {.arena = arena};
    put_heading(&out, "##", "kernelpace", report);
    size_t count;
    const kp_report *parts = kp_report_parts(&count, report);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            put_heading(&out, "###", parts[i].measurement->testbed, &parts[i]);
        put_section(&out, &parts[i]);
    }
    put_commits(&out, &report->measurement->commits);
    if (report->rows.count)
        kp_buf_puts(&out, "Change is in speed, so negative is worse.\n");
    return kp_buf_str(&out);
}
