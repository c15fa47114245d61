#include "cli/commands/ci/outlets.h"

#include "cli/terminal.h"
#include "core/report/markdown_escape.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* In place, since it may be a pipe or a link. */
static kp_status write_page(const char *path, kp_str html, kp_error *err)
{
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(html.data, 1, html.size, file) == html.size;
    if (!file || fclose(file) != 0 || !written)
        return kp_fail_errno(err, "--html: cannot write %s", path);
    return KP_OK;
}

kp_status outlets_check(const outlets *to, kp_error *err)
{
    struct stat file;
    if (!to->html_path || (stat(to->html_path, &file) == 0 && S_ISFIFO(file.st_mode)))
        return KP_OK;
    if (write_page(to->html_path, kp_str_of(""), err) != KP_OK)
        return KP_INVALID;
    /* Left there, it would be part of the working tree that is measured. */
    if (lstat(to->html_path, &file) == 0 && S_ISREG(file.st_mode))
        unlink(to->html_path);
    return KP_OK;
}

typedef struct {
    kp_str printed, markdown, html;
} report_forms;

static kp_status write_all(const outlets *to, const report_forms *forms, kp_error *err)
{
    terminal_print(forms->printed);
    ci_add_to_summary(to->ci, forms->markdown);
    return to->html_path ? write_page(to->html_path, forms->html, err) : KP_OK;
}

kp_status outlets_write_own(kp_conclusion *out, kp_arena *arena, const outlets *to,
                            kp_measurement *measurement, const char *unpublished, kp_error *err)
{
    if (unpublished)
        kp_warn(&measurement->warnings, arena, "not_published",
                "This is not the server's verdict, so the job fails whatever it says: %s.",
                unpublished);
    kp_report report;
    kp_report_make(&report, arena, measurement);
    report_forms forms = {.printed = to->form->render(arena, &report)};
    if (to->ci->summary_path)
        forms.markdown = kp_render_markdown_within(arena, &report, ci_summary_room(to->ci));
    if (to->html_path)
        forms.html = kp_render_html(arena, &report);
    *out = report.conclusion;
    return write_all(to, &forms, err);
}

static kp_status fetch(report_forms *out, kp_conclusion *conclusion, const outlets *to,
                       const publisher *server, kp_error *err)
{
    *out = (report_forms){0};
    KP_TRY(publisher_report(&out->printed, server, "json", err));
    KP_TRY(delivery_conclusion(conclusion, server->arena, out->printed, err));
    if (to->form->render != kp_render_json)
        KP_TRY(publisher_report(&out->printed, server, to->form->name, err));
    if (to->ci->summary_path)
        KP_TRY(publisher_report(&out->markdown, server, "markdown", err));
    return to->html_path ? publisher_report(&out->html, server, "html", err) : KP_OK;
}

kp_status outlets_write_published(kp_conclusion *out, const outlets *to, publisher *server,
                                  kp_measurement *measurement, kp_error *err)
{
    report_forms forms;
    kp_status status = publisher_finish(server, measurement, err);
    if (status == KP_OK)
        status = fetch(&forms, out, to, server, err);
    if (status == KP_OK)
        return write_all(to, &forms, err);
    kp_error unwritten;
    if (outlets_write_own(out, server->arena, to, measurement, err->message, &unwritten) != KP_OK)
        terminal_note("%s.", unwritten.message);
    return status;
}

void outlets_write_failure(kp_arena *arena, const outlets *to, const kp_error *why)
{
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, "## ❌ kernelpace: no verdict\n\n");
    kp_markdown_block(&text, why->message);
    ci_add_to_summary(to->ci, kp_buf_str(&text));
}
