#include "cli/command.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "core/files/result_file.h"
#include "core/report/results.h"

kp_status cli_show(cli_call *call, kp_error *err)
{
    reading_flags reading = {0};
    report_flags chosen = {0};
    const cli_flag flags[] = {
        READING_FLAGS(reading),
        {"--json", .help = "Print it in kernelpace's own format", .given = &chosen.json},
        {"--markdown", .help = "Print it as Markdown", .given = &chosen.markdown},
        {0},
    };
    const kp_renderer *form;
    kp_results results;
    kp_read_options options;
    KP_TRY(cli_parse(call, flags, 1, 1, err));
    KP_TRY(terminal_report_form(&form, chosen, err));
    KP_TRY(reading_options(&options, call->arena, &reading, err));
    KP_TRY(kp_result_file_read(&results, call->arena, call->operands.items[0], options, err));
    terminal_print(chosen.json       ? kp_results_json(call->arena, &results)
                   : chosen.markdown ? kp_results_markdown(call->arena, &results)
                                     : kp_results_text(call->arena, &results));
    return KP_OK;
}
