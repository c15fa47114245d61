#include "core/report/kernels.h"

#include "core/report/markdown_escape.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_NAME_BYTES = 120, MOST_OPEN_KERNELS = 10, MOST_NAMED_LAUNCHERS = 4 };

const char *kp_kernels_headline(kp_arena *arena, const kp_kernel_findings *findings)
{
    if (findings->compared == 0)
        return NULL;
    return kp_sprintf(arena, "%" PRId64 " of %" PRId64 " kernel%s changed", findings->changed,
                      findings->compared, findings->compared == 1 ? "" : "s");
}

const char *kp_kernel_brief_name(kp_arena *arena, const char *name)
{
    name = kp_kernel_short_name(arena, name);
    if (strlen(name) <= BRIEF_NAME_BYTES)
        return name;
    int size = BRIEF_NAME_BYTES;
    while ((name[size] & 0xc0) == 0x80)
        size++;
    return kp_sprintf(arena, "%.*s…", size, name);
}

const char *kp_changed_kernel_name(kp_arena *arena, const kp_changed_kernel *changed)
{
    return kp_kernel_brief_name(arena, kp_changed_kernel_subject(changed)->name);
}

const char *kp_changed_kernel_text(kp_arena *arena, const kp_changed_kernel *changed)
{
    kp_buf text = {.arena = arena};
    const char *cause = kp_kernel_change_cause(arena, changed->change);
    for (size_t i = 0; i < changed->forbidden.count; i++)
        kp_buf_printf(&text, "%s%s%s", i ? "" : "fails on ", changed->forbidden.items[i],
                      i + 1 < changed->forbidden.count ? ", " : ": ");
    if (cause)
        kp_buf_printf(&text, "%s; ", cause);
    kp_buf_puts(&text, kp_kernel_change_text(arena, changed->change));
    return kp_buf_text(&text);
}

static const char *launcher_text(kp_arena *arena, const kp_launcher *launcher)
{
    if (launcher->program)
        return launcher->program;
    return kp_sprintf(arena, "%s/%s", launcher->suite,
                      launcher->group ? launcher->group : launcher->pattern);
}

const char *kp_worth_running_text(kp_arena *arena, const kp_kernel_findings *findings)
{
    enum { MOST_NAMED = 20 };
    kp_buf text = {.arena = arena};
    kp_map named = {0};
    for (size_t i = 0; findings->stands_alone && i < findings->listed.count; i++) {
        const kp_changed_kernel *changed = &findings->listed.items[i];
        for (size_t j = 0; j < changed->launchers.count; j++) {
            const kp_launcher *launcher = &changed->launchers.items[j];
            const char *name =
                launcher->pattern ? launcher->pattern : launcher_text(arena, launcher);
            if (!kp_map_get(&named, name) && named.count < MOST_NAMED)
                kp_buf_printf(&text, "%s%s", text.size ? ", " : "Worth running on a GPU: ", name);
            kp_map_put(&named, arena, name, &named);
        }
    }
    if (named.count > MOST_NAMED)
        kp_buf_printf(&text, " and %zu more", named.count - MOST_NAMED);
    return text.data;
}

const char *kp_launchers_text(kp_arena *arena, const kp_changed_kernel *changed)
{
    kp_buf text = {.arena = arena};
    size_t count = changed->launchers.count;
    for (size_t i = 0; i < count && i < MOST_NAMED_LAUNCHERS; i++)
        kp_buf_printf(&text, "%s%s", i ? ", " : "",
                      launcher_text(arena, &changed->launchers.items[i]));
    if (count > MOST_NAMED_LAUNCHERS)
        kp_buf_puts(&text, " and others");
    return kp_buf_text(&text);
}

const char *kp_row_kernels_text(kp_arena *arena, const kp_row *row)
{
    const kp_kernel_findings *findings = &row->measurement->kernels;
    const kp_changed_kernel *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < findings->listed.count; i++)
        if (kp_changed_kernel_runs_in(&findings->listed.items[i], row->benchmark) && count++ == 0)
            first = &findings->listed.items[i];
    if (!first)
        return NULL;
    return kp_sprintf(arena, "kernel %s: %s%s", kp_changed_kernel_name(arena, first),
                      kp_kernel_change_text(arena, first->change),
                      count > 1 ? kp_sprintf(arena, " (and %zu more)", count - 1) : "");
}

static void put_markdown_row(kp_buf *out, const kp_changed_kernel *changed)
{
    kp_buf_puts(out, "| ");
    kp_markdown_code(out, kp_changed_kernel_name(out->arena, changed), true);
    const char *cells[] = {kp_changed_kernel_subject(changed)->arch,
                           kp_changed_kernel_text(out->arena, changed),
                           kp_launchers_text(out->arena, changed)};
    for (size_t i = 0; i < KP_COUNT(cells); i++) {
        kp_buf_puts(out, " | ");
        kp_markdown_text(out, cells[i]);
    }
    kp_buf_puts(out, " |\n");
}

void kp_kernels_markdown(kp_buf *out, const kp_kernel_findings *findings, size_t most)
{
    if (findings->changed == 0)
        return;
    size_t shown = findings->listed.count < most ? findings->listed.count : most;
    kp_buf_printf(out, "<details%s><summary>%s</summary>\n\n",
                  shown <= MOST_OPEN_KERNELS || findings->stands_alone ||
                          kp_kernel_findings_forbidden(findings)
                      ? " open"
                      : "",
                  kp_kernels_headline(out->arena, findings));
    if (shown)
        kp_buf_puts(out, "| Kernel | For | What changed | Launched by |\n|---|---|---|---|\n");
    for (size_t i = 0; i < shown; i++)
        put_markdown_row(out, &findings->listed.items[i]);
    if (findings->changed > (int64_t)shown)
        kp_buf_printf(out, "\nAnd %" PRId64 " more.\n", findings->changed - (int64_t)shown);
    kp_buf_puts(out, "\n</details>\n\n");
    const char *worth_running = kp_worth_running_text(out->arena, findings);
    if (worth_running) {
        kp_markdown_text(out, worth_running);
        kp_buf_puts(out, "\n\n");
    }
}

static void write_changed(kp_writer *writer, const kp_changed_kernel *changed, const char *testbed)
{
    kp_arena *arena = writer->text.arena;
    kp_kernel_change change = changed->change;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", kp_changed_kernel_subject(changed)->name);
    kp_write_string(writer, "brief_name", kp_changed_kernel_name(arena, changed));
    kp_write_string(writer, "arch", kp_changed_kernel_subject(changed)->arch);
    kp_write_string(writer, "testbed", testbed);
    kp_write_string(writer, "summary", kp_kernel_change_text(arena, change));
    kp_write_optional(writer, "cause", kp_kernel_change_cause(arena, change));
    kp_changed_kernel_write(writer, changed);
    kp_write_object_end(writer);
}

void kp_report_kernels_write(kp_writer *writer, const kp_report *report)
{
    size_t count;
    const kp_report *sections = kp_report_sections(&count, report);
    int64_t compared = 0, changed = 0;
    kp_write_array(writer, "kernels");
    for (size_t i = 0; i < count; i++) {
        const kp_kernel_findings *findings = &sections[i].measurement->kernels;
        compared += findings->compared;
        changed += findings->changed;
        for (size_t j = 0; j < findings->listed.count; j++)
            write_changed(writer, &findings->listed.items[j], sections[i].measurement->testbed);
    }
    kp_write_array_end(writer);
    kp_write_object(writer, "kernel_counts");
    kp_write_int(writer, "compared", compared);
    kp_write_int(writer, "changed", changed);
    kp_write_object_end(writer);
}

void kp_row_kernels_write(kp_writer *writer, const kp_report *report, const kp_row *row)
{
    size_t count, before = 0, written = 0;
    const kp_report *sections = kp_report_sections(&count, report);
    for (size_t i = 0; i < count && sections[i].measurement != row->measurement; i++)
        before += sections[i].measurement->kernels.listed.count;
    const kp_kernel_findings *findings = &row->measurement->kernels;
    for (size_t i = 0; i < findings->listed.count; i++) {
        if (!kp_changed_kernel_runs_in(&findings->listed.items[i], row->benchmark))
            continue;
        if (written++ == 0)
            kp_write_array(writer, "kernels");
        kp_write_int(writer, NULL, (int64_t)(before + i));
    }
    if (written)
        kp_write_array_end(writer);
}
