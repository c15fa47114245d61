/* Listing costs a start-up, so it is done only to leave something out, or after a failure. */
#include "runner/measure/first_run.h"

static bool leaves_some_out(const tool_selection *selection)
{
    bool ignores = false;
    for (size_t i = 0; i < selection->policy->rules.count; i++)
        ignores |= selection->policy->rules.items[i].ignore;
    return ignores || selection->filter;
}

static kp_status list_selected(kp_results *selected, isolation *run, kp_error *err)
{
    const tool *driver = run->suite->tools[run->side];
    kp_results listed = {0};
    kp_status status =
        driver->list ? driver->list(&listed, run->scratch, run->target, err) : KP_NOT_FOUND;
    if (child_is_to_blame(status)) /* It does not even start, so no part of it will. */
        run->suite->isolation_left = 0;
    KP_TRY(status);
    run->processes++;
    for (size_t i = 0; i < listed.benchmarks.count; i++) {
        kp_result result = listed.benchmarks.items[i];
        kp_id_enter_suite(&result.id, run->scratch, run->suite->name);
        tool_choice choice =
            tool_choose(run->selection, (kp_benchmark_id){result.id.suite, result.id.name, NULL});
        if (choice == SELECTED)
            *KP_PUSH(run->scratch, &selected->benchmarks) = result;
        kp_result_end(&result, KP_RESULT_SKIPPED, "ignored");
        if (choice == IGNORED)
            *KP_PUSH(run->scratch, &run->results.benchmarks) = result;
    }
    return KP_OK;
}

static kp_status run_selected(isolation *run, kp_error *err)
{
    kp_results selected = {0};
    KP_TRY(list_selected(&selected, run, err));
    size_t ignored = run->results.benchmarks.count;
    KP_TRY(isolation_run(run, selected.benchmarks.items, selected.benchmarks.count, err));
    if (selected.benchmarks.count && run->results.benchmarks.count == ignored) {
        kp_error_set(err, "gave none of the benchmarks that it listed");
        tool_name_command(run->target, err);
        return KP_FAILED;
    }
    return KP_OK;
}

kp_status first_run(isolation *run, kp_error *err)
{
    const tool *driver = run->suite->tools[run->side];
    bool may_list = true;
    if (leaves_some_out(run->selection)) {
        kp_status status = run_selected(run, err);
        if (status != KP_NOT_FOUND)
            return status;
        may_list = false;
    }

    kp_results given = {0}, selected = {0};
    tool_request everything = {run->target, run->selection, NULL, 0};
    kp_status status = driver->run(&given, run->scratch, &everything, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    kp_error unlisted;
    if (status != KP_OK && may_list && list_selected(&selected, run, &unlisted) == KP_OK &&
        selected.benchmarks.count)
        return isolation_resume(run, selected.benchmarks.items, selected.benchmarks.count, &given,
                                status, err);
    bool explained = !driver->reports_as_it_goes && tool_names_a_failure(&given);
    KP_TRY(isolation_resume(run, NULL, 0, &given, KP_OK, err));
    return explained ? KP_OK : status;
}
