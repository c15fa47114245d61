#include "cli/commands/upload/delivery.h"
#include "cli/commands/upload/machine.h"
#include "cli/commands/upload/names.h"
#include "cli/reading.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "core/files/result_file.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEFAULT_RETRIES = 6 };

typedef struct {
    const char *url, *gpu, *retries;
    reading_flags reading;
    bool no_probe;
    origin_flags origin;
    report_flags report;
} upload_flags;

static kp_status read_flags(upload_flags *chosen, delivery *to, cli_call *call, kp_error *err)
{
    origin_flags *from = &chosen->origin;
    const cli_flag flags[] = {
        SERVER_FLAG(chosen->url),
        {"--project", "NAME", "The project (default: $KERNELPACE_PROJECT)", .value = &to->project},
        {"--commit", "REV", "The commit that was measured", .value = &from->commit},
        {"--branch", "NAME", "Its branch", .value = &from->branch},
        {"--base", "REV", "The commit to compare it with", .value = &from->base},
        {"--pull", "NUMBER", "Its pull request", .value = &from->pull},
        {"--repo", "DIR", "The repository (default: this folder's)", .value = &from->repo_dir},
        {"--suite", "NAME", "The suite that the benchmarks are in", .value = &to->suite},
        {"--testbed", "LABEL",
         "What results are filed under (default: the GPU's name, else the CPU's)",
         .value = &to->testbed},
        {"--partial", .help = "Benchmarks that are absent were left out, not removed",
         .given = &to->partial},
        READING_FLAGS(chosen->reading),
        {"--no-probe", .help = "Add nothing about this machine", .given = &chosen->no_probe},
        GPU_FLAG(chosen->gpu),
        {"--retries", "COUNT", "How often to try a call again (default: 6)",
         .value = &chosen->retries},
        REPORT_FLAGS(chosen->report),
        {0},
    };
    KP_TRY(cli_parse(call, flags, 1, SIZE_MAX, err));
    if (!to->project && !(to->project = settings_variable("KERNELPACE_PROJECT")))
        return kp_fail(err, KP_INVALID, "give --project NAME, or set $KERNELPACE_PROJECT");
    to->retries = DEFAULT_RETRIES;
    if (chosen->retries && (!kp_parse_int(&to->retries, chosen->retries) || to->retries < 0))
        return kp_fail(err, KP_INVALID, "--retries must be a whole number, from 0");
    return KP_OK;
}

static kp_status read_files(delivery_file *files, const cli_call *call, const upload_flags *chosen,
                            const kp_strings *names, kp_error *err)
{
    kp_read_options options;
    KP_TRY(reading_options(&options, call->arena, &chosen->reading, err));
    kp_properties machine = {0};
    if (!chosen->no_probe)
        KP_TRY(machine_describe(&machine, call->arena, chosen->gpu, err));
    for (size_t i = 0; i < call->operands.count; i++) {
        const char *path = call->operands.items[i];
        kp_results *results = &files[i].results;
        if (kp_equal(path, "-") && call->operands.count > 1)
            return kp_fail(
                err, KP_INVALID,
                "standard input has no name to keep it apart from the other files; send it alone");
        files[i].name = kp_equal(path, "-") ? NULL : names->items[i];
        KP_TRY(kp_result_file_read(results, call->arena, path, options, err));
        if (!chosen->no_probe)
            machine_complete(&results->environment, call->arena, &machine,
                             kp_result_file_name(path));
    }
    return KP_OK;
}

static void announce(kp_arena *arena, const origin *from, const ci_job *ci,
                     const delivery_file *files, size_t file_count)
{
    size_t count = 0;
    for (size_t i = 0; i < file_count; i++)
        count += files[i].results.benchmarks.count;
    terminal_note("Sending %zu benchmark%s for %.7s%s%s%s%s%s.", count, count == 1 ? "" : "s",
                  from->commit.sha, from->branch ? " on " : "", from->branch ? from->branch : "",
                  from->pull ? kp_sprintf(arena, ", pull request %" PRId64, from->pull) : "",
                  ci->name ? ", from " : "", ci->name ? ci->name : "");
}

/* The job's verdict does not depend on its summary. */
static void add_to_summary(kp_arena *arena, const delivery *to, const char *path)
{
    kp_str markdown;
    kp_error err;
    kp_status status = delivery_report(&markdown, arena, to, "markdown", &err);
    if (status == KP_OK) {
        FILE *file = fopen(path, "ae");
        bool written = file && fprintf(file, "\n%s\n", markdown.data) > 0;
        if (!file || fclose(file) != 0 || !written)
            status = kp_fail_errno(&err, "cannot write %s", path);
    }
    if (status != KP_OK)
        terminal_note("The job's summary lacks the report: %s.", err.message);
}

static kp_status print_report(cli_call *call, const delivery *to, const kp_renderer *form,
                              kp_error *err)
{
    kp_str text;
    const kp_json *report;
    KP_TRY(delivery_report(&text, call->arena, to, "json", err));
    if (kp_json_parse(&report, call->arena, text, err) != KP_OK)
        return kp_context(err, KP_FAILED, "the server's report");
    kp_fields fields = kp_fields_of(report, err);
    int conclusion = kp_field_choice(&fields, "conclusion", kp_conclusion_names, KP_FAIL);
    if (fields.status != KP_OK)
        return kp_context(err, KP_FAILED, "the server's report");
    if (!kp_equal(form->name, "json"))
        KP_TRY(delivery_report(&text, call->arena, to, form->name, err));
    terminal_print(text);
    call->conclusion = conclusion;
    return KP_OK;
}

kp_status cli_upload(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    upload_flags chosen = {0};
    origin from;
    delivery to = {.from = &from};
    const kp_renderer *form;
    KP_TRY(read_flags(&chosen, &to, call, err));
    KP_TRY(terminal_report_form(&form, chosen.report, err));
    KP_TRY(settings_client(&to.client, arena, chosen.url, err));

    ci_job ci;
    kp_strings names;
    size_t count = call->operands.count;
    delivery_file *files = KP_NEW(arena, delivery_file, count);
    KP_TRY(ci_read(&ci, arena, err));
    KP_TRY(origin_find(&from, arena, &chosen.origin, &ci, &call->operands, err));
    KP_TRY(names_of_files(&names, arena, &call->operands, &from, &ci, err));
    KP_TRY(read_files(files, call, &chosen, &names, err));

    const char *url = NULL;
    announce(arena, &from, &ci, files, count);
    KP_TRY(delivery_send(&url, arena, &to, files, count, err));
    terminal_note("The report is at %s", url);
    if (ci.summary_path)
        add_to_summary(arena, &to, ci.summary_path);
    return print_report(call, &to, form, err);
}
