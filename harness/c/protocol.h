/* Serving the runner, in version 1 of the protocol that docs/protocol.md describes. */
#pragma once

#include "channel.h"
#include "check.h"
#include "sampling.h"

static inline void kp__send_outcome(kp__channel *channel, const kp__outcome *outcome)
{
    const char *kind = outcome->status == KP__FAILED_MEMORY ? "memory"
                       : outcome->status == KP__FAILED_CUDA ? "cuda"
                       : outcome->status == KP__FAILED_BUSY ? "busy"
                                                            : "error";
    if (outcome->status == KP__SKIPPED)
        kp__send(channel, "skipped", outcome->reason, NULL);
    else
        kp__send(channel, "failed", kind, outcome->reason);
}

static inline void kp__announce_launches(kp__channel *channel, const kp_group *group)
{
    for (const kp__launch *launch = group->launches; launch; launch = launch->next) {
        kp__number block_size = kp__format_number(launch->block_size, KP__VALUE_DIGITS);
        kp__put_field(channel, "launches");
        kp__put_field(channel, group->name);
        kp__put_field(channel, launch->pattern);
        kp__put_field(channel, block_size.text);
        kp__end_line(channel);
    }
}

static inline void kp__announce(kp__channel *channel, const kp__device *device,
                                const kp_suite *suite)
{
    for (int i = 0; i < device->fact_count; i++)
        kp__send(channel, "env", device->facts[i].key, device->facts[i].value);
    for (size_t i = 0; i < suite->count; i++) {
        const kp__benchmark *benchmark = &suite->benchmarks[i];
        kp__put_field(channel, "benchmark");
        kp__put_field(channel, benchmark->name);
        kp__put_field(channel, benchmark->group->name);
        for (int axis = 0; axis < benchmark->group->axis_count; axis++) {
            kp__put_field(channel, benchmark->group->axes[axis].name);
            kp__put_field(channel, benchmark->values[axis]);
        }
        kp__end_line(channel);
    }
    for (const kp_group *group = suite->first; group; group = group->next)
        kp__announce_launches(channel, group);
    kp__send(channel, "ready", kp__device_name(device), NULL);
}

/* The reply to `setup`, or to the latest `visit`. */
static inline void kp__send_progress(kp__channel *channel, const kp_state *state)
{
    const kp__sampler *sampler = &state->sampler;
    if (sampler->phase == KP__SIZING) {
        kp__number batch = kp__format_number((double)sampler->wished_iterations, KP__VALUE_DIGITS);
        kp__number tick_ns = kp__format_number(kp__sample_tick_ns(state), KP__TIME_DIGITS);
        kp__send(channel, "ok", batch.text, tick_ns.text);
        return;
    }
    kp__put_field(channel, "samples");
    for (int i = 0; i < sampler->sample_count; i++) {
        kp__number sample_ns = kp__format_number(sampler->samples_ns[i], KP__TIME_DIGITS);
        kp__put_field(channel, sample_ns.text);
    }
    kp__end_line(channel);
}

static inline bool kp__ask_runner(kp__visit *out, kp_state *state, void *driver)
{
    kp__channel *channel = (kp__channel *)driver;
    const int64_t max_batch = 1000000000;
    int64_t samples = 0;
    kp__send_progress(channel, state);
    kp__message request = kp__receive(channel);
    if (channel->closed) {
        kp_skip(state, "the runner has left"); /* Which spares computing a reference. */
    } else if (!strcmp(request.fields[0], "visit")) {
        if (kp__parse_int(&samples, request.fields[1]) && samples >= 1 &&
            samples <= KP__MAX_SAMPLES && kp__parse_int(&out->iterations, request.fields[2]) &&
            out->iterations >= 1 && out->iterations <= max_batch) {
            out->samples = (int)samples;
            return true;
        }
        kp_fail(state, "visit takes 1 to %d samples of 1 to %lld iterations", KP__MAX_SAMPLES,
                (long long)max_batch);
    } else if (strcmp(request.fields[0], "finish") != 0) {
        kp_fail(state, "expected visit or finish, got \"%s\"", request.fields[0]);
    }
    return false;
}

static inline void kp__send_results(kp__channel *channel, const kp_state *state)
{
    if (!kp_ok(state)) {
        kp__send_outcome(channel, &state->outcome);
        return;
    }
    for (const kp__metric *metric = state->metrics; metric; metric = metric->next) {
        kp__number value = kp__format_number(metric->value, KP__VALUE_DIGITS);
        kp__send(channel, "metric", metric->name, value.text);
    }
    if (state->checked) {
        kp__hash_text hash = kp__format_hash(state);
        kp__send(channel, "hash", hash.text, NULL);
    }
    kp__send(channel, "done", NULL, NULL);
}

static inline bool kp__parse_setup(kp__request *out, const kp__message *message,
                                   const kp_suite *suite, kp__outcome *refusal)
{
    const char *verb = message->fields[0], *name = message->fields[1];
    const char *instrument = message->fields[2], *verify = message->fields[3];
    out->verify = !strcmp(verify, "1");
    out->has_no_batches = !strcmp(message->fields[4], "untimed");
    out->benchmark = NULL;
    for (size_t i = 0; i < suite->count && !out->benchmark; i++)
        if (!strcmp(suite->benchmarks[i].name, name))
            out->benchmark = &suite->benchmarks[i];

    if (strcmp(verb, "setup") != 0)
        kp__end_with(refusal, KP__FAILED_ERROR, "expected setup, got \"%s\"", verb);
    else if (!out->benchmark)
        kp__end_with(refusal, KP__FAILED_ERROR, "there is no benchmark named %s", name);
    else if (!kp__parse_instrument(&out->instrument, instrument, strlen(instrument)))
        kp__end_with(refusal, KP__FAILED_ERROR, "there is no instrument named %s", instrument);
    else if (!out->verify && strcmp(verify, "0") != 0)
        kp__end_with(refusal, KP__FAILED_ERROR, "setup takes a VERIFY of 0 or 1");
    else
        return true;
    return false;
}

/* Returns when the socket closes, or at once if `start` says that the program could not start. */
static inline int kp__serve(kp__channel *channel, kp__device *device, const kp_suite *suite,
                            uint64_t seed, const kp__outcome *start)
{
    kp__send(channel, "hello", "1", NULL);
    if (kp__has_failed(start)) {
        kp__send_outcome(channel, start);
        return KP__EXIT_UNABLE;
    }
    kp__announce(channel, device, suite);
    for (kp__message message; (message = kp__receive(channel)).count;) {
        kp__request request = {NULL, KP__WALL_TIME, seed, false, kp__ask_runner, channel, false};
        kp__outcome refusal = {KP__OK, ""};
        if (!kp__parse_setup(&request, &message, suite, &refusal)) {
            kp__send_outcome(channel, &refusal);
            continue;
        }
        kp_state state;
        kp__run(&state, device, &request);
        kp__send_results(channel, &state);
        kp__state_free(&state);
    }
    return KP__EXIT_OK;
}
