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
    double sample_ns =
        sampler->fastest_ns * (double)sampler->wished_iterations * sampler->timings_per_sample;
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

/* Runs one benchmark, unless `health` has failed, and returns how it went. */
static inline kp__status kp__write_row(kp__report *report, const kp__renderer *renderer,
                                       kp__device *device, const kp__request *request,
                                       const kp__outcome *health)
{
    kp_state state;
    if (kp__has_failed(health)) {
        memset(&state, 0, sizeof state);
        state.request = *request;
        state.outcome = *health;
    } else {
        kp__run(&state, device, request);
    }
    renderer->row(report, &state);
    report->rows++;
    fflush(report->out);
    kp__state_free(&state);
    return state.outcome.status;
}

/* Returns whether a row failed, here or before a restart. */
static inline bool kp__run_all(FILE *out, kp__device *device, const kp_suite *suite,
                               kp__options *options)
{
    const kp__renderer *renderer = kp__renderer_for(options->mode);
    kp__report report = {out, device, suite, (size_t)options->rows_written, kp__name_width(suite)};
    kp__request request = {NULL, KP__WALL_TIME, options->seed, options->verify,
                           NULL, options,       false};
    kp__outcome health = {KP__OK, ""};
    bool any_failed = options->rows_written > 0;
    if (options->mode != KP__MODE_VERIFY)
        request.next_visit = kp__visit_once;
    if (options->instrument_count == 0 || options->mode == KP__MODE_VERIFY) {
        options->instruments[0] = device->is_gpu ? KP__GPU_TIME : KP__WALL_TIME;
        options->instrument_count = 1;
    }

    const size_t instrument_count = (size_t)options->instrument_count;
    const size_t row_count = suite->count * instrument_count;
    if (report.rows == 0)
        renderer->begin(&report);
    while (report.rows < row_count) {
        request.benchmark = &suite->benchmarks[report.rows / instrument_count];
        request.instrument = options->instruments[report.rows % instrument_count];
        kp__status status = kp__write_row(&report, renderer, device, &request, &health);
        any_failed = any_failed || status >= KP__FAILED_ERROR;
        if (status == KP__FAILED_CUDA && report.rows < row_count && device->is_ruined())
            options->restart(report.rows, &health);
    }
    if (renderer->end)
        renderer->end(&report);
    return any_failed;
}

/* Failed benchmarks are rows of the file. A failing status would say that there is no file. */
static inline void kp__run_into_file(kp__device *device, const kp_suite *suite,
                                     kp__options *options, kp__outcome *outcome)
{
    FILE *file = fopen(options->output_path, options->rows_written ? "ae" : "we");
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
    bool any_failed = false;
    if (options->mode == KP__MODE_FILE)
        kp__run_into_file(device, suite, options, outcome);
    else if (options->mode == KP__MODE_LIST)
        for (size_t i = 0; i < suite->count; i++)
            fprintf(out, "%s\n", suite->benchmarks[i].name);
    else
        any_failed = kp__run_all(out, device, suite, options);
    if (fflush(out) != 0 || ferror(out))
        kp__end_with(outcome, KP__FAILED_ERROR, "cannot write to standard output");
    return any_failed;
}
