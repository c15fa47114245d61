#include "runner/tools/protocol.h"

#include "core/base/clock.h"
#include "core/stats/summary.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum { PROTOCOL_VERSION = 1, LINE_LIMIT_BYTES = 65536, MOST_LINES_IN_A_REPLY = 200000 };

/* A field that is absent reads as "". */
static const char *field(const kp_strings *message, size_t index)
{
    return index < message->count ? message->items[index] : "";
}

static bool is(const kp_strings *message, const char *name)
{
    return strcmp(field(message, 0), name) == 0;
}

static kp_strings split(kp_arena *arena, kp_str line)
{
    kp_strings fields = {0};
    char *to = KP_NEW(arena, char, line.size + 1);
    *KP_PUSH(arena, &fields) = to;
    for (size_t i = 0; i < line.size; i++) {
        char c = line.data[i];
        if (c == '\t') {
            *KP_PUSH(arena, &fields) = ++to;
        } else if (c == '\\' && i + 1 < line.size) {
            c = line.data[++i];
            *to++ = (char)(c == 't' ? '\t' : c == 'n' ? '\n' : c);
        } else {
            *to++ = c;
        }
    }
    return fields;
}

static const char *escaped(kp_arena *arena, const char *text)
{
    kp_buf out = {.arena = arena};
    for (; *text; text++) {
        if (*text == '\t' || *text == '\n' || *text == '\\')
            kp_buf_putc(&out, '\\');
        kp_buf_putc(&out, (char)(*text == '\t' ? 't' : *text == '\n' ? 'n' : *text));
    }
    return kp_buf_text(&out);
}

/* One reply, of one line or many, has the suite's time-out. */
typedef struct {
    int64_t since_ms;
    size_t lines;
} reply_timer;

static kp_status receive(kp_strings *out, harness_process *harness, reply_timer *reply,
                         kp_error *err)
{
    const char *end;
    while (!(end = memchr(kp_buf_text(&harness->input), '\n', harness->input.size))) {
        if (harness->input.size > LINE_LIMIT_BYTES)
            return kp_fail(err, KP_FAILED, "sent a line of over %d bytes", LINE_LIMIT_BYTES);
        KP_TRY(child_receive(&harness->input, harness->process, reply->since_ms,
                             harness->target->suite->timeout_ms, err));
    }
    if (++reply->lines > MOST_LINES_IN_A_REPLY)
        return kp_fail(err, KP_FAILED, "sent over %d lines", MOST_LINES_IN_A_REPLY);
    size_t size = (size_t)(end - harness->input.data);
    *out = split(harness->arena, (kp_str){harness->input.data, size});
    kp_buf_consume(&harness->input, size + 1);
    return KP_OK;
}

static void list_benchmark(harness_process *harness, const kp_strings *message)
{
    kp_result *listed = KP_PUSH(harness->arena, &harness->listed.benchmarks);
    *listed = kp_result_named(field(message, 1));
    listed->group = field(message, 2);
    for (size_t i = 3; i + 1 < message->count; i += 2)
        kp_properties_set(&listed->params, harness->arena, field(message, i),
                          field(message, i + 1));
}

static void list_launch(const tool_target *target, const kp_strings *message)
{
    enum { MOST_LAUNCHES = 4096, MOST_NAME_BYTES = 1024 };
    int64_t size;
    if (!target->launches || target->launches->count == MOST_LAUNCHES ||
        strlen(field(message, 1)) > MOST_NAME_BYTES || strlen(field(message, 2)) > MOST_NAME_BYTES)
        return;
    if (!kp_parse_int(&size, field(message, 3)) || size < 0 || size > KP_MOST_BLOCK_THREADS)
        size = 0;
    kp_arena *arena = target->launches_arena;
    *KP_PUSH(arena, target->launches) = (kp_launch){.group = kp_strdup(arena, field(message, 1)),
                                                    .kernels = kp_strdup(arena, field(message, 2)),
                                                    .block_size = size};
}

static void take_fact(harness_process *harness, const kp_strings *message)
{
    if (is(message, "env") && *field(message, 1))
        kp_properties_set(&harness->listed.environment, harness->arena, field(message, 1),
                          field(message, 2));
    if (is(message, "misplaced"))
        harness->misplaced = field(message, 1);
}

static kp_status read_start(harness_process *harness, kp_error *err)
{
    reply_timer reply = {.since_ms = kp_monotonic_ms()};
    kp_strings message;
    int64_t version;
    kp_status status = receive(&message, harness, &reply, err);
    if (status == KP_NOT_FOUND || (status == KP_OK && !is(&message, "hello")))
        return kp_fail(err, KP_FAILED,
                       "is not a program on our harness; set its tool to command or process");
    KP_TRY(status);
    harness->said_hello = true;
    if (!kp_parse_int(&version, field(&message, 1)) || version != PROTOCOL_VERSION)
        return kp_fail(err, KP_FAILED, "speaks version %s of the protocol; upgrade this runner",
                       field(&message, 1));

    if (harness->target->launches)
        harness->target->launches->count = 0;
    while (!is(&message, "ready")) {
        KP_TRY(receive(&message, harness, &reply, err));
        if (is(&message, "failed"))
            return kp_fail(err, KP_FAILED, "cannot start: %s", field(&message, 2));
        take_fact(harness, &message);
        if (is(&message, "benchmark") && *field(&message, 1))
            list_benchmark(harness, &message);
        if (is(&message, "apart") && *field(&message, 2))
            kp_properties_set(&harness->apart, harness->arena, field(&message, 1),
                              field(&message, 2));
        if (is(&message, "launches"))
            list_launch(harness->target, &message);
    }
    harness->on_gpu = kp_equal(field(&message, 1), "gpu");
    harness->traces_reach = kp_equal(field(&message, 2), "reach");
    return KP_OK;
}

/* Stops a process that is at fault, and completes the message. */
static kp_status blame(harness_process *harness, kp_status status, kp_error *err)
{
    status = status == KP_NOT_FOUND ? KP_FAILED : status;
    if (child_is_to_blame(status)) {
        harness->broken = true;
        child_stop(harness->process);
        tool_name_command(harness->target, err);
    }
    return status;
}

kp_status protocol_start(harness_process *out, kp_arena *arena, const tool_target *target,
                         kp_error *err)
{
    *out = (harness_process){.target = target, .arena = arena, .input = {.arena = arena}};
    kp_properties env = {0};
    kp_properties_merge(&env, arena, &target->env);
    kp_properties_set(&env, arena, "KERNELPACE_FD", kp_sprintf(arena, "%d", CHILD_SOCKET_FD));
    child_spec spec = tool_child_spec(target);
    spec.env = &env;
    spec.with_socket = true;
    if (target->suite->pin && !target->may_use_gpu)
        spec.core_from_last = target->core_from_last;
    return child_start(&out->process, arena, &spec, err);
}

kp_status protocol_await_ready(harness_process *harness, kp_error *err)
{
    KP_TRY(blame(harness, read_start(harness, err), err));
    if (harness->target->suite->pin && harness->target->may_use_gpu && harness->on_gpu &&
        harness->target->core_from_last)
        child_pin_sender(harness->process, harness->target->core_from_last);
    return KP_OK;
}

kp_status protocol_open(harness_process *out, kp_arena *arena, const tool_target *target,
                        kp_error *err)
{
    KP_TRY(protocol_start(out, arena, target, err));
    return protocol_await_ready(out, err);
}

kp_status protocol_close(harness_process *harness, kp_error *err)
{
    if (harness->broken) {
        child_stop(harness->process);
        return KP_OK;
    }
    child_hang_up(harness->process);
    int64_t since_ms = kp_monotonic_ms();
    kp_status status;
    do {
        harness->said_hello_again |= kp_after(kp_buf_text(&harness->input), "hello\t") != NULL;
        kp_buf_consume(&harness->input, harness->input.size);
        status = child_receive(&harness->input, harness->process, since_ms,
                               harness->target->suite->timeout_ms, err);
    } while (status == KP_OK);
    return status == KP_NOT_FOUND ? KP_OK : blame(harness, status, err);
}

/* Reads up to the line named `last`, or to one that ends the benchmark. */
static kp_status read_reply(kp_strings *out, harness_process *harness, kp_result *result,
                            const char *last, kp_error *err)
{
    reply_timer reply = {.since_ms = kp_monotonic_ms()};
    do {
        KP_TRY(receive(out, harness, &reply, err));
        take_fact(harness, out);
        if (is(out, "group"))
            result->group = field(out, 1);
        double value;
        if (is(out, "metric") && kp_parse_number(&value, field(out, 2)))
            kp_metrics_set(&result->metrics, harness->arena, field(out, 1), value);
        if (is(out, "hash"))
            result->output_hash = field(out, 1);
        if (is(out, "skipped"))
            kp_result_end(result, KP_RESULT_SKIPPED, field(out, 1));
        if (is(out, "failed")) {
            kp_result_end(result, KP_RESULT_FAILED, field(out, 2));
            harness->out_of_memory = kp_equal(field(out, 1), "memory");
            harness->broken = kp_equal(field(out, 1), "cuda");
        }
    } while (result->status == KP_RESULT_OK && !is(out, last));
    return KP_OK;
}

/* Turns a fault of the process into the end of its benchmark. */
static kp_status settle(harness_process *harness, kp_result *result, kp_status status,
                        kp_error *err)
{
    status = blame(harness, status, err);
    if (!child_is_to_blame(status))
        return status;
    kp_result_end(result, KP_RESULT_FAILED, kp_strdup(harness->arena, err->message));
    return KP_OK;
}

typedef bool reply_parser(harness_process *harness, kp_result *result, const kp_strings *message);

/* `parse` takes the reply's last line, and says whether it is well formed. */
static kp_status await(harness_process *harness, kp_result *result, const char *last,
                       reply_parser *parse, kp_error *err)
{
    if (result->status != KP_RESULT_OK)
        return KP_OK;
    kp_strings message;
    kp_status status = read_reply(&message, harness, result, last, err);
    if (status == KP_OK && result->status == KP_RESULT_OK && !parse(harness, result, &message))
        status = kp_fail(err, KP_FAILED, "sent a malformed \"%s\"", last);
    return settle(harness, result, status, err);
}

static void request(harness_process *harness, const kp_result *result, const char *line)
{
    if (result->status == KP_RESULT_OK)
        child_send(harness->process, kp_str_of(line));
}

static int64_t wish_at(const kp_strings *message, size_t index, int64_t least, int64_t most)
{
    int64_t wish;
    return kp_parse_int(&wish, field(message, index)) && wish >= least && wish < most ? wish : most;
}

static bool parse_ok(harness_process *harness, kp_result *result, const kp_strings *message)
{
    harness->most_samples = wish_at(message, 3, 1, SAMPLES_PER_VISIT);
    harness->most_visits = wish_at(message, 4, 0, KP_LIVE_VISITS);
    harness->batch_is_guess = kp_equal(field(message, 5), "1");
    return kp_parse_int(&result->figures.batch, field(message, 1)) && result->figures.batch >= 1 &&
           result->figures.batch <= 1000000000 &&
           kp_parse_number(&harness->tick_ns, field(message, 2));
}

static bool parse_samples(harness_process *harness, kp_result *result, const kp_strings *message)
{
    for (size_t i = 1; i <= harness->samples_asked; i++) {
        double *sample = KP_PUSH(harness->arena, &result->figures.samples);
        if (!kp_parse_number(sample, field(message, i)) || *sample < 0 || *sample > FLT_MAX)
            return false;
    }
    return true;
}

/* The first harness, which lives on in old commits, measures no tick and declares one of 500 ns. */
static double sample_tick_ns(const harness_process *harness, const kp_result *result)
{
    bool is_unmeasured = kp_equal(result->id.instrument, KP_GPU_TIME) && harness->tick_ns == 500;
    return is_unmeasured ? KP_COARSE_EVENT_TICK_NS : harness->tick_ns;
}

static bool parse_done(harness_process *harness, kp_result *result, const kp_strings *message)
{
    (void)message;
    result->figures.resolution = sample_tick_ns(harness, result) / (double)result->figures.batch;
    double bytes = kp_metrics_get(&result->metrics, "bytes");
    if (bytes > 0)
        kp_metrics_set(&result->metrics, harness->arena, KP_BYTES_PER_ITERATION, bytes);
    if (result->figures.samples.count)
        result->figures.value =
            kp_median(result->figures.samples.items, result->figures.samples.count);
    return true;
}

void protocol_request_setup(harness_process *harness, kp_result *result, bool verify)
{
    harness->out_of_memory = false;
    result->device = harness->on_gpu ? "gpu" : "cpu";
    request(harness, result,
            kp_sprintf(harness->arena, "setup\t%s\t%s\t%d%s\n",
                       escaped(harness->arena, result->id.name), result->id.instrument, verify,
                       harness->target->purpose == FOR_TIMING ? "" : "\tuntimed"));
}

kp_status protocol_await_setup(harness_process *harness, kp_result *result, kp_error *err)
{
    return await(harness, result, "ok", parse_ok, err);
}

kp_status protocol_setup(harness_process *harness, kp_result *result, bool verify, kp_error *err)
{
    protocol_request_setup(harness, result, verify);
    return protocol_await_setup(harness, result, err);
}

kp_status protocol_size(harness_process *harness, kp_result *result, kp_error *err)
{
    request(harness, result, "size\n");
    return await(harness, result, "ok", parse_ok, err);
}

kp_status protocol_visit(harness_process *harness, kp_result *result, size_t samples, kp_error *err)
{
    harness->samples_asked = samples;
    request(
        harness, result,
        kp_sprintf(harness->arena, "visit\t%zu\t%" PRId64 "\n", samples, result->figures.batch));
    return await(harness, result, "samples", parse_samples, err);
}

kp_status protocol_finish(harness_process *harness, kp_result *result, kp_error *err)
{
    request(harness, result, "finish\n");
    return await(harness, result, "done", parse_done, err);
}

kp_status protocol_ask(kp_strings *out, harness_process *harness, const char *const *question,
                       const char *answer, kp_error *err)
{
    *out = (kp_strings){0};
    if (harness->broken)
        return KP_OK;
    kp_buf line = {.arena = harness->arena};
    for (; *question; question++)
        kp_buf_printf(&line, "%s%c", escaped(harness->arena, *question), question[1] ? '\t' : '\n');
    child_send(harness->process, kp_buf_str(&line));
    kp_result reply = kp_result_named("");
    kp_strings message;
    KP_TRY(settle(harness, &reply, read_reply(&message, harness, &reply, answer, err), err));
    harness->broken |= reply.status != KP_RESULT_OK;
    if (!harness->broken)
        *out = (kp_strings){message.items + 1, message.count - 1, message.count - 1};
    return KP_OK;
}

int64_t protocol_agree_batch(int64_t wish, int64_t other_side)
{
    return other_side * 4 >= wish && other_side <= wish * 4 ? other_side : wish;
}

kp_result protocol_blank_result(const kp_result *benchmark)
{
    kp_result blank = kp_result_named(benchmark->id.name);
    blank.id.instrument = benchmark->id.instrument;
    blank.group = benchmark->group;
    blank.params = benchmark->params;
    return blank;
}
