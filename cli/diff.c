#include "cli/command.h"
#include "cli/terminal.h"
#include "core/files/result_file.h"

kp_status cli_diff(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    const char *threshold = NULL, *format = NULL;
    report_flags chosen = {0};
    const cli_flag flags[] = {
        {"--threshold", "PERCENT", "A smaller change is not reported (default: 10%)",
         .value = &threshold},
        {"--format", "NAME", "The files' format (default: detected)", .value = &format},
        REPORT_FLAGS(chosen),
        {0},
    };
    const kp_renderer *form;
    double fraction;
    KP_TRY(cli_parse(call, flags, 2, 2, err));
    KP_TRY(terminal_report_form(&form, chosen, err));
    if (threshold && !kp_parse_percentage(&fraction, threshold))
        return kp_fail(err, KP_INVALID, "--threshold must be a percentage above zero, such as 5%%");
    if (kp_equal(call->operands.items[0], "-") && kp_equal(call->operands.items[1], "-"))
        return kp_fail(err, KP_INVALID, "only one of the files can be standard input");

    kp_measurement files = {
        .evidence = KP_UNPAIRED_FILES,
        .config = threshold ? kp_sprintf(arena, "unpaired_threshold: %s", threshold) : ""};
    for (kp_side side = 0; side < KP_SIDES; side++)
        files.runs[side].file = kp_result_file_name(call->operands.items[side]);
    kp_results *const results[] = {&files.runs[KP_BASE].results, &files.runs[KP_HEAD].results};
    KP_TRY(kp_result_file_read_two(results, arena, call->operands.items, format, err));
    files.testbed = kp_default_testbed(&files.runs[KP_HEAD].results.environment);

    kp_report report;
    KP_TRY(kp_report_make(&report, arena, &files, err));
    terminal_print(form->render(arena, &report));
    call->verdict_fails = report.conclusion == KP_FAIL;
    return KP_OK;
}
