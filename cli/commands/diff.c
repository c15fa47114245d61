#include "cli/command.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "core/compare/axis.h"
#include "core/files/result_file.h"

static kp_status read_sides(kp_measurement *out, kp_arena *arena, const kp_strings *paths,
                            kp_read_options options, const char *axis, kp_error *err)
{
    if (paths->count == 1) {
        kp_run whole = {.file = kp_result_file_name(paths->items[0])};
        KP_TRY(kp_result_file_read(&whole.results, arena, paths->items[0], options, err));
        return axis ? kp_axis_split(out, arena, &whole, axis, err)
                    : kp_axis_split_notes(out, arena, &whole, err);
    }
    if (axis)
        return kp_fail(err, KP_INVALID, "--axis compares within one file, so give only one");
    if (kp_equal(paths->items[0], "-") && kp_equal(paths->items[1], "-"))
        return kp_fail(err, KP_INVALID, "only one of the files can be standard input");
    for (kp_side side = 0; side < KP_SIDES; side++)
        out->runs[side].file = kp_result_file_name(paths->items[side]);
    kp_results *const results[] = {&out->runs[KP_BASE].results, &out->runs[KP_HEAD].results};
    return kp_result_file_read_two(results, arena, paths->items, options, err);
}

kp_status cli_diff(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    const char *threshold = NULL, *axis = NULL;
    reading_flags reading = {0};
    report_flags chosen = {0};
    const cli_flag flags[] = {
        {"--threshold", "PERCENT", "A smaller change is not reported (default: 10%)",
         .value = &threshold},
        {"--axis", "[NAME=]A,B",
         "In one file, compare B with A: values of NAME, or words of the names", .value = &axis},
        READING_FLAGS(reading),
        REPORT_FLAGS(chosen),
        {0},
    };
    const kp_renderer *form;
    kp_measurement files = {.evidence = KP_UNPAIRED_FILES, .policy = kp_policy_default()};
    KP_TRY(cli_parse(call, flags, 1, 2, err));
    KP_TRY(terminal_report_form(&form, chosen, err));
    if (threshold && !kp_parse_percentage(&files.policy.unpaired_threshold, threshold))
        return kp_fail(err, KP_INVALID, "--threshold must be a percentage above zero, such as 5%%");

    kp_read_options options;
    KP_TRY(reading_options(&options, arena, &reading, err));
    KP_TRY(read_sides(&files, arena, &call->operands, options, axis, err));
    files.testbed = kp_default_testbed(&files.runs[KP_HEAD].results.environment);

    kp_report report;
    kp_report_make(&report, arena, &files);
    terminal_print(form->render(arena, &report));
    call->conclusion = report.conclusion;
    return KP_OK;
}
