#include "core/report/kernels.h"
#include "core/report/render.h"
#include "core/report/unaffected.h"
#include "core/report/wording.h"

#include <string.h>

#define BOLD "1"
#define DIM "2"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"

typedef struct {
    kp_buf out;
    bool colour;
    size_t widths[KP_CELLS];
} page;

/* The name comes last, as it can be of any length. */
static const kp_cell columns[] = {KP_CELL_STATUS, KP_CELL_CHANGE, KP_CELL_INTERVAL, KP_CELL_BASE,
                                  KP_CELL_HEAD,   KP_CELL_PAIRS,  KP_CELL_NAME};

/* `style` may be NULL. */
static void put(page *to, const char *style, const char *text)
{
    text = kp_printable(to->out.arena, kp_str_of(text), false);
    if (to->colour && style && *text)
        kp_buf_printf(&to->out, "\033[%sm%s\033[0m", style, text);
    else
        kp_buf_puts(&to->out, text);
}

static void put_lines(page *to, const char *style, size_t indent, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        kp_buf_printf(&to->out, "%*s", (int)indent, "");
        put(to, style, kp_str_copy(to->out.arena, (kp_str){text, size}));
        kp_buf_putc(&to->out, '\n');
        text += size + (text[size] == '\n');
    }
}

static void put_spaces(page *to, size_t count)
{
    static const char spaces[] = "                ";
    for (size_t size; count; count -= size) {
        size = count < sizeof spaces - 1 ? count : sizeof spaces - 1;
        kp_buf_append(&to->out, (kp_str){spaces, size});
    }
}

static void put_cells(page *to, const kp_cells *cells, const char *verdict_style, const char *style)
{
    for (size_t i = 0; i < KP_COUNT(columns); i++) {
        kp_cell cell = columns[i];
        const char *text = cells->text[cell];
        if (to->widths[cell] == 0)
            continue;
        size_t padding = cell == KP_CELL_NAME ? 0 : to->widths[cell] - kp_characters(text);
        bool is_verdict = cell == KP_CELL_STATUS || cell == KP_CELL_CHANGE;
        if (cell != KP_CELL_STATUS)
            put_spaces(to, 2 + padding);
        put(to, is_verdict ? verdict_style : style, text);
        if (cell == KP_CELL_STATUS)
            put_spaces(to, padding);
    }
}

static const char *row_style(const kp_row *row)
{
    if (row->conclusion >= KP_INCOMPLETE)
        return RED;
    if (row->conclusion == KP_NEUTRAL || row->status == KP_ROW_INCONCLUSIVE)
        return YELLOW;
    return row->status == KP_ROW_IMPROVEMENT ? GREEN : NULL;
}

static void widen(page *to, const kp_cells *cells)
{
    for (int cell = 0; cell < KP_CELLS; cell++)
        if (kp_characters(cells->text[cell]) > to->widths[cell])
            to->widths[cell] = kp_characters(cells->text[cell]);
}

static void put_table(page *to, const kp_row *rows, size_t count, bool with_labels)
{
    kp_arena *arena = to->out.arena;
    kp_cells *cells = KP_NEW(arena, kp_cells, count);
    memset(to->widths, 0, sizeof to->widths);
    for (size_t i = 0; i < count; i++) {
        cells[i] = kp_row_cells(arena, &rows[i]);
        widen(to, &cells[i]);
    }
    /* A column that no row uses is left out. */
    for (int cell = 0; cell < KP_CELLS; cell++)
        if (to->widths[cell] && to->widths[cell] < kp_characters(kp_headings.text[cell]))
            to->widths[cell] = kp_characters(kp_headings.text[cell]);
    kp_buf_putc(&to->out, '\n');
    put_cells(to, &kp_headings, DIM, DIM);
    kp_buf_putc(&to->out, '\n');
    for (size_t i = 0; i < count; i++) {
        const kp_row *row = &rows[i];
        put_cells(to, &cells[i], row_style(row), NULL);
        if (with_labels)
            put(to, DIM, kp_sprintf(arena, "  (%s)", kp_label_text(arena, row)));
        kp_buf_putc(&to->out, '\n');
        put_lines(to, DIM, to->widths[KP_CELL_STATUS] + 2, cells[i].text[KP_CELL_NOTE]);
    }
}

static void put_unaffected(page *to, const kp_report *report)
{
    enum { MOST_GROUPS = 8, MOST_NAMES = 3 };
    kp_arena *arena = to->out.arena;
    kp_unaffected_groups groups = kp_group_unaffected(arena, report, MOST_GROUPS);
    if (groups.count)
        kp_buf_putc(&to->out, '\n');
    for (size_t i = 0; i < groups.count; i++) {
        const kp_strings *names = &groups.items[i]->names;
        put_lines(to, NULL, 0,
                  kp_sprintf(arena, "%zu unaffected: %s", names->count, groups.items[i]->reason));
        kp_buf list = {.arena = arena};
        for (size_t j = 0; j < names->count && j < MOST_NAMES; j++)
            kp_buf_printf(&list, "%s%s", j ? ", " : "", names->items[j]);
        if (names->count > MOST_NAMES)
            kp_buf_printf(&list, " and %zu more", names->count - MOST_NAMES);
        put_lines(to, DIM, 2, kp_buf_text(&list));
    }
}

static void put_warning(page *to, const kp_warning *warning)
{
    kp_arena *arena = to->out.arena;
    kp_buf_putc(&to->out, '\n');
    put_lines(to, YELLOW, 0, kp_sprintf(arena, "Warning (%s)", warning->code));
    put_lines(to, NULL, 2, warning->message);
    for (size_t i = 0; i < warning->fields.count; i++) {
        const kp_difference *field = &warning->fields.items[i];
        put_lines(to, NULL, 4,
                  kp_sprintf(arena, "%s: %s → %s", field->key, field->base, field->head));
    }
}

static void put_kernels(page *to, const kp_kernel_findings *findings)
{
    enum { MOST = 20 };
    kp_arena *arena = to->out.arena;
    const char *headline = kp_kernels_headline(arena, findings);
    if (headline)
        kp_buf_printf(&to->out, "\n%s\n", headline);
    size_t shown = findings->listed.count < MOST ? findings->listed.count : MOST;
    for (size_t i = 0; i < shown; i++) {
        const kp_changed_kernel *changed = &findings->listed.items[i];
        const char *launchers = kp_launchers_text(arena, changed);
        put_lines(to, NULL, 2,
                  kp_sprintf(arena, "%s (%s)%s%s", kp_changed_kernel_name(arena, changed),
                             kp_changed_kernel_subject(changed)->arch,
                             *launchers ? ", launched by " : "", launchers));
        put_lines(to, NULL, 4, kp_changed_kernel_text(arena, changed));
    }
    if ((size_t)findings->changed > shown)
        kp_buf_printf(&to->out, "  and %zu more\n", (size_t)findings->changed - shown);
    const char *worth_running = kp_worth_running_text(arena, findings);
    if (worth_running)
        put_lines(to, NULL, 0, worth_running);
}

static void put_conclusion(page *to, const kp_report *report)
{
    static const struct {
        const char *word, *style;
    } conclusions[] = {[KP_PASS] = {"PASS", BOLD ";" GREEN},
                       [KP_NEUTRAL] = {"NEUTRAL", BOLD ";" YELLOW},
                       [KP_INCOMPLETE] = {"INCOMPLETE", BOLD ";" RED},
                       [KP_FAIL] = {"FAIL", BOLD ";" RED}};
    kp_arena *arena = to->out.arena;
    put(to, conclusions[report->conclusion].style, conclusions[report->conclusion].word);
    put_lines(to, BOLD, 2,
              kp_sprintf(arena, "%s%s", report->summary, kp_totals_text(arena, report)));
}

static void put_section(page *to, const kp_report *report)
{
    kp_arena *arena = to->out.arena;
    const kp_run *runs = report->measurement->runs;
    const char *label = kp_shared_label(arena, report);
    put_conclusion(to, report);
    put_lines(to, NULL, 0,
              kp_sprintf(arena, "Comparing %s with %s", kp_run_text(arena, &runs[KP_HEAD]),
                         kp_run_text(arena, &runs[KP_BASE])));
    put_lines(to, NULL, 0,
              kp_sprintf(arena, "%s%s%s", kp_setting_text(arena, report), label ? ": " : "",
                         label ? label : ""));
    for (size_t i = 0; i < report->shortfalls.count; i++)
        if (report->shortfalls.items[i].acknowledgement)
            put_lines(to, NULL, 0, kp_accepted_text(arena, &report->shortfalls.items[i]));
    size_t in_table = kp_rows_before_unaffected(report);
    if (in_table)
        put_table(to, report->rows.items, in_table, !label);
    put_unaffected(to, report);
    put_kernels(to, &report->measurement->kernels);
    for (size_t i = 0; i < report->warnings.count; i++)
        put_warning(to, &report->warnings.items[i]);
}

static void put_commits(page *to, const kp_commits *commits)
{
    enum { MOST = 10 };
    size_t left_out = commits->count > MOST ? commits->count - MOST : 0;
    if (commits->count)
        kp_buf_puts(&to->out, "\nCommits\n");
    if (left_out)
        kp_buf_printf(&to->out, "  %zu earlier ones, and\n", left_out);
    for (size_t i = left_out; i < commits->count; i++)
        put_lines(to, NULL, 2,
                  kp_sprintf(to->out.arena, "%.7s %s", commits->items[i].sha,
                             kp_commit_text(to->out.arena, &commits->items[i])));
}

static kp_str render(kp_arena *arena, const kp_report *report, bool colour)
{
    page to = {.out = {.arena = arena}, .colour = colour};
    size_t count;
    const kp_report *sections = kp_report_sections(&count, report);
    if (count > 1)
        put_conclusion(&to, report);
    for (size_t i = 0; i < count; i++) {
        if (count > 1) {
            kp_buf_putc(&to.out, '\n');
            put_lines(&to, BOLD, 0, kp_sprintf(arena, "== %s", sections[i].measurement->testbed));
        }
        put_section(&to, &sections[i]);
    }
    put_commits(&to, &report->measurement->commits);
    return kp_buf_str(&to.out);
}

kp_str kp_render_text(kp_arena *arena, const kp_report *report)
{
    return render(arena, report, false);
}

kp_str kp_render_ansi(kp_arena *arena, const kp_report *report)
{
    return render(arena, report, true);
}
