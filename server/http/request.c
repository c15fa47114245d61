#include "server/http/request.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "server/http/handlers/handlers.h"
#include "server/service/pulls/warming.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Closing on a client that is still sending can destroy our reply, so this much of a refused body
 * is read and dropped first. */
enum { DRAIN_BYTES = 1 << 20 };

void request_start(http_request *out, http_site *site, const char *method, const char *path)
{
    *out = (http_request){.site = site, .lane = LANE_NONE};
    out->exchange = (http_exchange){.call = {site->backend, &out->arena, .now_ms = kp_unix_ms()},
                                    .public_url = site->public_url,
                                    .site = site,
                                    .method = method,
                                    .path = path};
}

void request_add_header(http_request *self, const char *name, const char *value)
{
    char *lower = kp_strdup(&self->arena, name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    kp_properties_set(&self->exchange.headers, &self->arena, lower, value ? value : "");
}

void request_add_parameter(http_request *self, const char *name, const char *value)
{
    kp_properties_set(&self->exchange.query, &self->arena, name, value ? value : "");
}

static kp_status check_size(http_request *self, size_t bytes)
{
    if (bytes <= self->route->body_limit_bytes)
        return KP_OK;
    return kp_fail(&self->err, KP_TOO_LARGE, "the body is larger than this route's %zu bytes",
                   self->route->body_limit_bytes);
}

bool request_admit(http_request *self)
{
    http_exchange *x = &self->exchange;
    const char *length = kp_properties_get(&x->headers, "content-length");
    size_t announced = length ? strtoull(length, NULL, 10) : 0;
    if (self->site->stopping) {
        kp_properties_set(&x->reply.headers, &self->arena, "Connection", "close");
        self->status = kp_fail(&self->err, KP_UNAVAILABLE, "the server is stopping");
    } else {
        self->status = http_admit(&self->route, x, &self->err);
    }
    if (self->status == KP_OK)
        self->status = check_size(self, announced);
    self->known = x->grant.token.id || x->grant.person.session.id;
    self->body = self->reply = (transfer_buffer){
        .allowance = self->known ? &self->site->for_the_known : &self->site->for_strangers};
    bool asks_first = kp_properties_get(&x->headers, "expect");
    return self->status == KP_OK || (announced <= DRAIN_BYTES && !asks_first);
}

bool request_take(http_request *self, kp_str piece)
{
    if (self->status == KP_OK)
        self->status = check_size(self, self->body.size + piece.size);
    if (self->status == KP_OK)
        self->status = buffer_append(&self->body, piece, &self->err);
    if (self->status == KP_OK)
        return true;
    if (self->status == KP_FAILED &&
        self->body.on_disk) /* As in the store, a full disk is a 503. */
        self->status = KP_UNAVAILABLE;
    if (self->status == KP_FAILED) /* Such as a full disk, which may pass. */
        self->status = KP_UNAVAILABLE;
    /* If the fault is ours, the client deserves to hear it, however much it has left to send. */
    bool our_fault = self->status == KP_UNAVAILABLE && self->route;
    size_t most = DRAIN_BYTES + (our_fault ? self->route->body_limit_bytes : 0);
    buffer_free(&self->body);
    return (self->dropped_bytes += piece.size) <= most;
}

static bool may_change_verdicts(const http_route *route)
{
    return !kp_equal(route->method, "GET") && route->handler != handle_heartbeat &&
           route->handler != handle_log_append;
}

static kp_status handle(http_request *self, kp_error *err)
{
    http_exchange *x = &self->exchange;
    lane_kind lane = lane_of(self->route, self->body.size);
    KP_TRY(lane_enter(&self->site->turns, lane, err));
    self->lane = lane;
    KP_TRY(buffer_read(&x->body, &self->body, err));
    x->call.now_ms = kp_unix_ms();
    KP_TRY(self->route->handler(x, err));
    if (x->grant.project.id && may_change_verdicts(self->route))
        warming_note_change(x->call.service, x->grant.project.id, kp_monotonic_ms());
    return KP_OK;
}

static kp_status keep_reply(kp_str *out, http_request *self, kp_error *err)
{
    kp_status status = buffer_append(&self->reply, self->exchange.reply.body, err);
    if (status == KP_OK)
        status = buffer_read(out, &self->reply, err);
    if (status != KP_OK)
        buffer_free(&self->reply);
    return status;
}

/* Reads and runners' calls are too many to list, and a webhook's handler has told of it. */
static kp_log_level level_of(const http_request *self)
{
    unsigned code = self->exchange.reply.code;
    if (code >= 500)
        return code == 503 ? KP_LOG_WARNING : KP_LOG_ERROR;
    if (!self->route || self->lane == LANE_WEBHOOK)
        return KP_LOG_DEBUG;
    if (kp_equal(self->route->method, "GET"))
        return code == 401 || code == 403 ? KP_LOG_INFO : KP_LOG_DEBUG;
    return self->route->access == ACCESS_RUN && code < 400 ? KP_LOG_DEBUG : KP_LOG_INFO;
}

/* It names the route, since an address, or the message of a refusal, may hold anything. */
static void log_answer(http_request *self, int64_t took_ms)
{
    const access_grant *grant = &self->exchange.grant;
    kp_log_subject about = {.project = grant->project.name,
                            .job = grant->job.id,
                            .token_id = grant->token.id,
                            .method = self->route ? self->route->method : "other",
                            .route = self->route ? self->route->pattern : "other",
                            .status = self->exchange.reply.code,
                            .duration_ms = took_ms};
    kp_buf more = {.arena = &self->arena};
    if (about.project)
        kp_buf_printf(&more, ", project %s", about.project);
    if (about.job)
        kp_buf_printf(&more, ", job %" PRId64, about.job);
    if (about.token_id)
        kp_buf_printf(&more, ", token %" PRId64, about.token_id);
    if (about.status >= 500)
        kp_buf_printf(&more, ": %s", self->err.message);
    kp_log(level_of(self), about, "%s %s: %" PRId64 " in %" PRId64 " ms%s", about.method,
           about.route, about.status, took_ms, kp_buf_text(&more));
}

kp_str request_answer(http_request *self)
{
    http_exchange *x = &self->exchange;
    int64_t start_ns = kp_monotonic_ns();
    if (self->status == KP_OK)
        self->status = handle(self, &self->err);
    if (self->status != KP_OK)
        http_reply_error(x, self->status, &self->err);
    buffer_free(&self->body);

    kp_str kept;
    kp_status status = keep_reply(&kept, self, &self->err);
    if (status == KP_UNAVAILABLE && kp_equal(x->method, "GET")) {
        http_reply_error(x, self->status = status, &self->err);
        status = keep_reply(&kept, self, &self->err);
    }
    int64_t took_ns = kp_monotonic_ns() - start_ns;
    request_counter_add(&self->site->answered, self->route, x->reply.code, self->lane,
                        (double)took_ns / 1e9);
    log_answer(self, took_ns / 1000000);
    /* A change that is made must be confirmed, and reading must go on when the disk is full. Then
     * the reply stays where it is. */
    return status == KP_OK ? kept : x->reply.body;
}

static void leave_lane(http_request *self)
{
    lane_leave(&self->site->turns, self->lane);
    self->lane = LANE_NONE;
}

void request_settle(http_request *self)
{
    const http_exchange *x = &self->exchange;
    if (!x->reply.stream.read && self->reply.size == x->reply.body.size)
        kp_arena_free(&self->arena);
    leave_lane(self);
}

void request_free(http_request *self)
{
    kp_arena_free(&self->arena);
    buffer_free(&self->body);
    buffer_free(&self->reply);
    leave_lane(self);
}
