#include "core/report/kernels.h"
#include "core/report/markdown_escape.h"
#include "core/report/render.h"
#include "core/report/unaffected.h"
#include "core/report/wording.h"

#include <string.h>

enum { MOST_OPEN_ROWS = 25, LEAST_ROW_BYTES = 40, LEAST_OF_A_LIST = 5 };

static size_t at_most(size_t count, size_t most)
{
    return count < most ? count : most;
}

static void put_omitted(kp_buf *out, size_t count, const char *what)
{
    if (count)
        kp_buf_printf(out, "%zu more %s%s not fit here.\n\n", count, what,
                      count == 1 ? " does" : "s do");
}

static void put_heading(kp_buf *out, const char *level, const char *title, const kp_report *report)
{
    static const char *const marks[] = {
        [KP_PASS] = "✅", [KP_NEUTRAL] = "⚪", [KP_INCOMPLETE] = "⚠️", [KP_FAIL] = "❌"};
    kp_buf_printf(out, "%s %s ", level, marks[report->conclusion]);
    kp_markdown_text(out, title);
    kp_buf_printf(out, ": %s\n\n**%s**%s\n\n", kp_conclusion_names[report->conclusion],
                  report->summary, kp_totals_text(out->arena, report));
}

static void put_accepted_shortfalls(kp_buf *out, const kp_report *report)
{
    for (size_t i = 0; i < report->shortfalls.count; i++) {
        if (!report->shortfalls.items[i].acknowledgement)
            continue;
        kp_markdown_text(out, kp_accepted_text(out->arena, &report->shortfalls.items[i]));
        kp_buf_puts(out, "\n\n");
    }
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
static void put_warning(kp_buf *out, const kp_warning *warning, size_t most_fields)
{
    size_t first_line = strcspn(warning->message, "\n");
    kp_buf_puts(out, "> ⚠️ ");
    kp_markdown_text(out, kp_str_copy(out->arena, (kp_str){warning->message, first_line}));
    kp_buf_putc(out, ' ');
    kp_markdown_code(out, warning->code, false);
    for (size_t i = 0; i < at_most(warning->fields.count, most_fields); i++) {
        const kp_difference *field = &warning->fields.items[i];
        kp_buf_puts(out, "\n> - ");
        kp_markdown_code(out, field->key, false);
        kp_buf_puts(out, ": ");
        kp_markdown_code(out, field->base, false);
        kp_buf_puts(out, " → ");
        kp_markdown_code(out, field->head, false);
    }
    kp_buf_puts(out, "\n\n");
    put_omitted(out, warning->fields.count - at_most(warning->fields.count, most_fields), "field");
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
        const char *emphasis = rows[i].conclusion >= KP_INCOMPLETE ? "**" : "";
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

static void put_folded(kp_buf *out, const kp_row *rows, size_t count, size_t most,
                       const char *title, bool with_labels)
{
    if (count == 0)
        return;
    kp_buf_printf(out, "<details><summary>%zu %s</summary>\n\n", count, title);
    if (most)
        put_table(out, rows, at_most(count, most), with_labels);
    put_omitted(out, count - at_most(count, most), "row");
    kp_buf_puts(out, "</details>\n\n");
}

static void put_unaffected(kp_buf *out, const kp_report *report, size_t most_rows)
{
    enum { MOST_GROUPS = 40, MOST_NAMES = 10 };
    kp_unaffected_groups groups =
        kp_group_unaffected(out->arena, report, at_most(1 + most_rows / 4, MOST_GROUPS));
    if (groups.count == 0)
        return;
    kp_buf_printf(out, "<details><summary>%zu unaffected</summary>\n\n", report->unaffected);
    kp_buf_puts(out, "| Count | Why | Benchmarks |\n|--:|---|---|\n");
    for (size_t i = 0; i < groups.count; i++) {
        const kp_strings *names = &groups.items[i]->names;
        size_t named = at_most(names->count, at_most(1 + most_rows / 50, MOST_NAMES));
        kp_buf_printf(out, "| %zu | ", names->count);
        kp_markdown_text(out, groups.items[i]->reason);
        for (size_t j = 0; j < named; j++) {
            kp_buf_puts(out, j ? ", " : " | ");
            kp_markdown_code(out, names->items[j], true);
        }
        if (named < names->count)
            kp_buf_printf(out, " and %zu more", names->count - named);
        kp_buf_puts(out, " |\n");
    }
    kp_buf_puts(out, "\n</details>\n\n");
}

static void put_section(kp_buf *out, const kp_report *report, size_t most_rows)
{
    const char *shared_label = kp_shared_label(out->arena, report);
    put_setting(out, report, shared_label);
    size_t warnings = at_most(report->warnings.count, LEAST_OF_A_LIST + most_rows);
    for (size_t i = 0; i < warnings; i++)
        put_warning(out, &report->warnings.items[i], LEAST_OF_A_LIST + most_rows);
    put_omitted(out, report->warnings.count - warnings, "warning");

    const kp_row *rows = report->rows.items;
    size_t notable = kp_rows_notable(report), in_tables = kp_rows_before_unaffected(report);
    size_t open = at_most(at_most(notable, MOST_OPEN_ROWS), most_rows);
    if (open)
        put_table(out, rows, open, !shared_label);
    kp_kernels_markdown(out, &report->measurement->kernels, LEAST_OF_A_LIST + most_rows / 4);
    if (report->rows.count == 0)
        return;
    put_folded(out, rows + open, notable - open, most_rows - open, "more", !shared_label);
    put_folded(out, rows + notable, in_tables - notable, most_rows - at_most(notable, most_rows),
               report->counts[KP_ROW_IGNORED] ? "untouched or ignored" : "untouched",
               !shared_label);
    put_unaffected(out, report, most_rows);
}

static void put_commits(kp_buf *out, const kp_commits *commits, size_t most)
{
    if (commits->count == 0)
        return;
    kp_buf_printf(out, "<details><summary>%zu commit%s</summary>\n\n", commits->count,
                  commits->count == 1 ? "" : "s");
    for (size_t i = 0; i < at_most(commits->count, most); i++) {
        kp_buf_printf(out, "- `%.7s` ", commits->items[i].sha);
        kp_markdown_text(out, kp_commit_text(out->arena, &commits->items[i]));
        kp_buf_putc(out, '\n');
    }
    kp_buf_putc(out, '\n');
    put_omitted(out, commits->count - at_most(commits->count, most), "commit");
    kp_buf_puts(out, "</details>\n\n");
}

static kp_str render(kp_arena *arena, const kp_report *report, size_t most_rows)
{
    kp_buf out = {.arena = arena};
    put_heading(&out, "##", "kernelpace", report);
    put_accepted_shortfalls(&out, report);
    size_t count;
    const kp_report *sections = kp_report_sections(&count, report);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            put_heading(&out, "###", sections[i].measurement->testbed, &sections[i]);
        put_section(&out, &sections[i], most_rows);
    }
    put_commits(&out, &report->measurement->commits, LEAST_OF_A_LIST + most_rows / 4);
    return kp_buf_str(&out);
}

kp_str kp_render_markdown_within(kp_arena *arena, const kp_report *report, size_t limit_bytes)
{
    kp_buf out = {.arena = arena};
    for (size_t rows = limit_bytes / LEAST_ROW_BYTES;;) {
        kp_arena scratch = {0};
        kp_str text = render(&scratch, report, rows);
        if (text.size <= limit_bytes)
            kp_buf_append(&out, text);
        kp_arena_free(&scratch);
        if (out.size || rows == 0)
            break;
        rows = rows * 4 / 5;
    }
    if (out.size == 0)
        put_heading(&out, "##", "kernelpace", report);
    return kp_buf_str(&out);
}

kp_str kp_render_markdown(kp_arena *arena, const kp_report *report)
{
    return kp_render_markdown_within(arena, report, KP_MARKDOWN_LIMIT_BYTES);
}
