/* Running without the protocol: one visit to each benchmark, into a table or a result file. */
#pragma once

#include "json.h"
#include "options.h"
#include "sampling.h"
#include "table.h"

/* About 0.1 s of samples for a person. A runner that alternates processes wants few, since its
 * evidence is the number of processes. */
static inline bool kp__visit_once(kp__visit *out, kp_state *state, void *driver)
{
    const int fewest = 5, most = 100;
    const double budget_ns = 100e6;
    const kp__sampler *sampler = &state->sampler;
    double sample_ns = sampler->fastest_ns * (double)sampler->wished_iterations;
    if (sampler->phase != KP__SIZING)
        return false;
    out->iterations = sampler->wished_iterations;
    if (((const kp__options *)driver)->mode == KP__MODE_FILE || sample_ns * fewest >= budget_ns)
        out->samples = fewest;
    else
        out->samples = sample_ns * most <= budget_ns ? most : (int)(budget_ns / sample_ns);
    return true;
}

static inline const kp__renderer *kp__renderer_for(kp__mode mode)
{
    static const kp__renderer times = {kp__times_begin, kp__times_row, NULL};
    static const kp__renderer checks = {kp__checks_begin, kp__checks_row, NULL};
    static const kp__renderer json = {kp__json_begin, kp__json_row, kp__json_end};
    return mode == KP__MODE_TABLE ? &times : mode == KP__MODE_VERIFY ? &checks : &json;
}

/* Runs one benchmark on a device whose `health` it may ruin, and returns whether it failed. */
static inline bool kp__write_row(kp__report *report, const kp__renderer *renderer,
                                 kp__device *device, const kp__request *request,
                                 kp__outcome *health)
{
    kp_state state;
    if (kp__has_failed(health)) {
        memset(&state, 0, sizeof state);
        state.request = *request;
        state.outcome = *health;
    } else {
        kp__run(&state, device, request);
        if (state.outcome.status == KP__FAILED_CUDA)
            device->recover(device, health);
    }
    renderer->row(report, &state);
    report->rows++;
    fflush(report->out);
    kp__state_free(&state);
    return kp__has_failed(&state.outcome);
}

/* Returns how many rows failed. */
static inline size_t kp__run_all(FILE *out, kp__device *device, const kp_suite *suite,
                                 kp__options *options)
{
    const kp__renderer *renderer = kp__renderer_for(options->mode);
    kp__report report = {out, device, suite, 0, 0};
    kp__request request = {NULL, KP__WALL_TIME, options->seed, options->verify, NULL, options};
    kp__outcome health = {KP__OK, ""};
    size_t failures = 0;
    if (options->mode != KP__MODE_VERIFY)
        request.next_visit = kp__visit_once;
    if (options->instrument_count == 0 || options->mode == KP__MODE_VERIFY) {
        options->instruments[0] = device->is_gpu ? KP__GPU_TIME : KP__WALL_TIME;
        options->instrument_count = 1;
    }

    renderer->begin(&report);
    for (size_t i = 0; i < suite->count; i++) {
        request.benchmark = &suite->benchmarks[i];
        for (int j = 0; j < options->instrument_count; j++) {
            request.instrument = options->instruments[j];
            failures += kp__write_row(&report, renderer, device, &request, &health);
        }
    }
    if (renderer->end)
        renderer->end(&report);
    return failures;
}

/* Failed benchmarks are rows of the file. A failing status would say that there is no file. */
static inline void kp__run_into_file(kp__device *device, const kp_suite *suite,
                                     kp__options *options, kp__outcome *outcome)
{
    FILE *file = fopen(options->output_path, "w");
    bool written = file != NULL;
    if (file) {
        kp__run_all(file, device, suite, options);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    if (!written)
        kp__end_with(outcome, KP__FAILED_ERROR, "cannot write %s: %s", options->output_path,
                     strerror(errno));
}

/* Returns whether a benchmark failed. Trouble of the program's own goes to `outcome`. */
static inline bool kp__run_alone(FILE *out, kp__device *device, const kp_suite *suite,
                                 kp__options *options, kp__outcome *outcome)
{
    size_t failures = 0;
    if (options->mode == KP__MODE_FILE)
        kp__run_into_file(device, suite, options, outcome);
    else if (options->mode == KP__MODE_LIST)
        for (size_t i = 0; i < suite->count; i++)
            fprintf(out, "%s\n", suite->benchmarks[i].name);
    else
        failures = kp__run_all(out, device, suite, options);
    if (fflush(out) != 0 || ferror(out))
        kp__end_with(outcome, KP__FAILED_ERROR, "cannot write to standard output");
    return failures > 0;
}
