/* A program on our harness, run by itself: where the two sides cannot be alive at once.
 * Its usual schedule is in runner/measure/live.c. */
#include "runner/tools/protocol.h"

enum { VISITS_ALONE = 4 };

static void plan_survey(kp_results *out, kp_arena *arena, const harness_process *harness,
                        const tool_selection *selection)
{
    kp_strings instruments =
        tool_timers(arena, &tool_harness, harness->target->suite, harness->on_gpu);
    for (size_t i = 0; i < harness->listed.benchmarks.count; i++) {
        const kp_result *listed = &harness->listed.benchmarks.items[i];
        tool_choice choice = tool_choose(
            selection, (kp_benchmark_id){harness->target->suite->name, listed->id.name, NULL});
        for (size_t j = 0; choice != FILTERED_OUT && j < instruments.count; j++) {
            kp_result *result = KP_PUSH(arena, &out->benchmarks);
            *result = protocol_blank_result(listed);
            result->id.instrument = instruments.items[j];
            result->device = harness->on_gpu ? "gpu" : "cpu";
            if (choice == IGNORED)
                kp_result_end(result, KP_RESULT_SKIPPED, "ignored");
        }
    }
}

static kp_status measure(harness_process *harness, kp_result *result, int64_t other_batch,
                         bool survey, kp_error *err)
{
    KP_TRY(protocol_setup(harness, result, survey, err));
    result->figures.batch = protocol_agree_batch(result->figures.batch, other_batch);
    for (int visit = 0; visit < (survey ? 1 : VISITS_ALONE); visit++)
        KP_TRY(protocol_visit(harness, result, SAMPLES_PER_VISIT, err));
    return protocol_finish(harness, result, err);
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    bool survey = request->wanted_count == 0;
    harness_process harness;
    KP_TRY(protocol_open(&harness, arena, request->target, err));
    out->environment = harness.listed.environment;
    if (survey)
        plan_survey(out, arena, &harness, request->selection);
    for (size_t i = 0; i < request->wanted_count; i++)
        *KP_PUSH(arena, &out->benchmarks) = protocol_blank_result(&request->wanted[i]);

    for (size_t i = 0; i < out->benchmarks.count; i++) {
        kp_status status = KP_OK;
        if (harness.broken && (status = protocol_close(&harness, err)) == KP_OK)
            status = protocol_open(&harness, arena, request->target, err);
        if (status != KP_OK) {
            out->benchmarks.count = i;
            return status;
        }
        int64_t other_batch = survey ? 0 : request->wanted[i].figures.batch;
        KP_TRY(measure(&harness, &out->benchmarks.items[i], other_batch, survey, err));
    }
    return protocol_close(&harness, err);
}

const tool tool_harness = {"kernelpace", run, .speaks_protocol = true, .prefers_gpu_time = true};
