#include "runner/measure/isolation.h"

#include <string.h>

/* Asking for less helps only if the tool obeys. In case it does not, a suite has a fixed allowance
 * of failed runs, and a hang uses up more of it. */
enum { ALLOWANCE_USED_BY_A_FAILURE = 1, ALLOWANCE_USED_BY_A_HANG = 4 };

static size_t most_at_once(const kp_result *wanted, size_t count)
{
    size_t taken = 0;
    for (size_t bytes = 0; taken < count && bytes < ISOLATION_MOST_NAME_BYTES; taken++)
        bytes += strlen(wanted[taken].id.name) + 1;
    return taken;
}

static void keep(isolation *run, const kp_result *result)
{
    *KP_PUSH(run->scratch, &run->results.benchmarks) = *result;
}

/* Keeps what was given of the wanted, and gives the rest of them. */
static kp_results keep_wanted(isolation *run, const kp_result *wanted, size_t count,
                              const kp_results *given)
{
    kp_id_map by_id = kp_results_by_id(run->scratch, given);
    kp_results missing = {0};
    for (size_t i = 0; i < count; i++) {
        const kp_result *result = kp_id_map_get(&by_id, wanted[i].id);
        if (result)
            keep(run, result);
        else
            *KP_PUSH(run->scratch, &missing.benchmarks) = wanted[i];
    }
    return missing;
}

static void blame(isolation *run, const kp_result *wanted, size_t count, const char *reason)
{
    for (size_t i = 0; i < count; i++) {
        kp_result failed = wanted[i];
        kp_result_end(&failed, KP_RESULT_FAILED, reason);
        keep(run, &failed);
        run->crash = NULL;
    }
}

static kp_status recover(isolation *run, const kp_result *wanted, size_t count,
                         const kp_results *given, bool timed_out, kp_error *err)
{
    const tool *driver = run->suite->tools[run->side];
    const char *reason = kp_strdup(run->scratch, err->message);
    size_t kept_before = run->results.benchmarks.count;
    kp_results missing = keep_wanted(run, wanted, count, given);
    const kp_result *rest = missing.benchmarks.items;
    size_t rest_count = missing.benchmarks.count;
    bool was_cut_short = driver->reports_as_it_goes && rest_count;
    if (!was_cut_short && tool_names_a_failure(given)) {
        blame(run, rest, rest_count, reason);
        return KP_OK;
    }
    if (!was_cut_short) { /* Figures from a process that failed at no known place are not kept. */
        run->results.benchmarks.count = kept_before;
        rest = wanted;
        rest_count = count;
    }

    bool is_merely_long = timed_out && rest_count < count;
    if (!is_merely_long)
        run->suite->isolation_left -=
            timed_out ? ALLOWANCE_USED_BY_A_HANG : ALLOWANCE_USED_BY_A_FAILURE;
    if (count == 1 || driver->speaks_protocol || run->suite->isolation_left <= 0) {
        blame(run, rest, rest_count, reason);
        return KP_OK;
    }
    if (!timed_out && !run->crash)
        run->crash = reason;
    size_t suspects = was_cut_short ? 1 : rest_count / 2;
    KP_TRY(isolation_run(run, rest, suspects, err));
    return isolation_run(run, rest + suspects, rest_count - suspects, err);
}

kp_status isolation_resume(isolation *run, const kp_result *wanted, size_t count, kp_results *given,
                           kp_status status, kp_error *err)
{
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    run->processes++;
    run->hung |= status == KP_TIMEOUT;
    kp_properties_merge(&run->results.environment, run->scratch, &given->environment);
    for (size_t i = 0; i < given->benchmarks.count; i++)
        kp_id_enter_suite(&given->benchmarks.items[i].id, run->scratch, run->suite->name);
    kp_policy_set_directions(run->selection->policy, given);
    if (status != KP_OK)
        return recover(run, wanted, count, given, status == KP_TIMEOUT, err);
    for (size_t i = 0; i < given->benchmarks.count; i++)
        keep(run, &given->benchmarks.items[i]);
    return KP_OK;
}

kp_status isolation_run(isolation *run, const kp_result *wanted, size_t count, kp_error *err)
{
    for (size_t done = 0, part; done < count; done += part) {
        part = most_at_once(wanted + done, count - done);
        kp_results given = {0};
        tool_request request = {run->target, run->selection, wanted + done, part};
        kp_status status = run->suite->tools[run->side]->run(&given, run->scratch, &request, err);
        KP_TRY(isolation_resume(run, wanted + done, part, &given, status, err));
    }
    return KP_OK;
}
