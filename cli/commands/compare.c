#include "cli/commands/ci/comparison.h"
#include "cli/setups.h"
#include "cli/terminal.h"

kp_status cli_compare(cli_call *call, kp_error *err)
{
    comparison asked = {0};
    bool all = false;
    report_flags chosen = {0};
    setup_flags setups = {0};
    const cli_flag flags[] = {
        LOCAL_JOB_FLAGS(asked.job),
        {"--exact", .help = "Use BASE itself, not its merge base with the head",
         .given = &asked.named.exact},
        {"--all", .help = "Also measure what the change cannot reach", .given = &all},
        SETUP_FLAGS(setups),
        REPORT_FLAGS(chosen),
        COMPARISON_FLAGS(asked),
        {0},
    };
    KP_TRY(cli_parse(call, flags, 0, 2, err));
    KP_TRY(terminal_report_form(&asked.to.form, chosen, err));
    asked.named.base = call->operands.count > 0 ? call->operands.items[0] : NULL;
    asked.named.head = call->operands.count > 1 ? call->operands.items[1] : NULL;
    asked.job.request.spec.sparing = all ? KP_SPARE_NOTHING : KP_SPARE_BENCHMARKS;
    KP_TRY(setups_apply(&asked.job.request, call->arena, &setups, err));
    if (request_has_setups(&asked.job.request) && (asked.server.url || asked.server.project))
        return kp_fail(err, KP_INVALID,
                       "a comparison of two environments is no verdict on a commit, so it cannot "
                       "be published");
    return comparison_run(&call->conclusion, call->arena, &asked, err);
}
