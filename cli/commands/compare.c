#include "cli/local_job.h"
#include "cli/setups.h"
#include "cli/signals.h"
#include "cli/terminal.h"

kp_status cli_compare(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    local_job job = {0};
    bool exact = false, all = false;
    report_flags chosen = {0};
    setup_flags setups = {0};
    const cli_flag flags[] = {
        LOCAL_JOB_FLAGS(job),
        {"--exact", .help = "Use BASE itself, not its merge base with the head", .given = &exact},
        {"--all", .help = "Also measure what the change cannot reach", .given = &all},
        SETUP_FLAGS(setups),
        REPORT_FLAGS(chosen),
        {0},
    };
    const kp_renderer *form;
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    KP_TRY(terminal_report_form(&form, chosen, err));
    job.request.spec.base = call->operands.items[0];
    job.request.spec.head = call->operands.count > 1 ? call->operands.items[1] : NULL;
    job.request.spec.merge_base = !exact;
    job.request.spec.sparing = all ? KP_SPARE_NOTHING : KP_SPARE_BENCHMARKS;
    KP_TRY(setups_apply(&job.request, arena, &setups, err));

    signals_hold();
    KP_TRY(local_job_open(&job, arena, err));

    terminal *screen = KP_NEW(arena, terminal, 1);
    terminal_open(screen);
    job.request.watcher = &screen->watcher;
    kp_measurement measurement;
    kp_status status = job_run(&measurement, arena, &job.request, err);
    terminal_close(screen);
    KP_TRY(status);

    kp_report report;
    kp_report_make(&report, arena, &measurement);
    terminal_print(form->render(arena, &report));
    call->conclusion = report.conclusion;
    return KP_OK;
}
