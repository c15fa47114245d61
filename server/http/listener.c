#include "server/http/listener.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "server/http/routes.h"

#include <ctype.h>
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 512,
    IDLE_TIMEOUT_S = 60,
    STOP_WAIT_MS = 20000, /* Kubernetes kills after 30 s, and systemd after 90. */
    STREAM_PIECE_BYTES = 256 << 10,
    /* Closing on a client that is still sending can destroy our reply, so this much of a refused
     * body is read and dropped first. */
    DRAIN_BYTES = 1 << 20,
};

struct http_listener {
    struct MHD_Daemon *daemon;
    service *backend;
    const char *url, *public_url;
    atomic_int under_way; /* Requests, from their headers to the end of their replies. */
    atomic_bool stopping;
};

typedef struct {
    kp_arena arena;
    http_exchange exchange;
    const http_route *route;
    kp_status status;
    kp_error err;
    char *body; /* Grown by realloc, as an arena would keep each smaller copy. */
    size_t body_bytes, capacity_bytes, dropped_bytes;
} request;

static enum MHD_Result add_value(void *context, enum MHD_ValueKind kind, const char *key,
                                 const char *value)
{
    http_exchange *x = context;
    char *name = kp_strdup(x->call.arena, key);
    for (char *c = name; kind == MHD_HEADER_KIND && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    kp_properties_set(kind == MHD_HEADER_KIND ? &x->headers : &x->query, x->call.arena, name,
                      value ? value : "");
    return MHD_YES;
}

static void refuse_size(request *r)
{
    r->status = kp_fail(&r->err, KP_TOO_LARGE, "the body is larger than this route's %zu bytes",
                        r->route->body_limit_bytes);
}

/* Gives the size that the client announced. */
static size_t admit(request *r, const http_listener *listener, struct MHD_Connection *connection,
                    const char *method, const char *path)
{
    http_exchange *x = &r->exchange;
    *x = (http_exchange){.call = {listener->backend, &r->arena, kp_unix_ms()},
                         .public_url = listener->public_url,
                         .method = method,
                         .path = path};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, add_value, x);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_value, x);
    if (listener->stopping) {
        kp_properties_set(&x->reply.headers, &r->arena, "Connection", "close");
        r->status = kp_fail(&r->err, KP_UNAVAILABLE, "the server is stopping");
    } else {
        r->status = http_admit(&r->route, x, &r->err);
    }

    const char *length = kp_properties_get(&x->headers, "content-length");
    size_t announced = length ? strtoull(length, NULL, 10) : 0;
    if (r->status == KP_OK && announced > r->route->body_limit_bytes)
        refuse_size(r);
    return announced;
}

/* False if the connection should be dropped. */
static bool take_body(request *r, const char *data, size_t size)
{
    if (r->status == KP_OK && r->body_bytes + size > r->route->body_limit_bytes)
        refuse_size(r);
    if (r->status != KP_OK)
        return (r->dropped_bytes += size) <= DRAIN_BYTES;
    if (!r->body || r->body_bytes + size > r->capacity_bytes) {
        r->capacity_bytes = 2 * r->body_bytes + size;
        char *larger = realloc(r->body, r->capacity_bytes);
        if (!larger)
            return false;
        r->body = larger;
    }
    memcpy(r->body + r->body_bytes, data, size);
    r->body_bytes += size;
    return true;
}

static ssize_t read_stream(void *context, uint64_t offset, char *out, size_t size)
{
    request *r = context;
    const http_stream *stream = &r->exchange.reply.stream;
    size = size < stream->size_bytes - offset ? size : stream->size_bytes - offset;
    if (stream->read(out, stream->source, offset, size, &r->err) == KP_OK)
        return (ssize_t)size;
    kp_log_warning("%s: %s", r->exchange.path, r->err.message);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

/* The body stays in the arena until on_completed. */
static struct MHD_Response *create_response(request *r)
{
    const http_exchange *x = &r->exchange;
    if (x->reply.stream.read)
        return MHD_create_response_from_callback(x->reply.stream.size_bytes, STREAM_PIECE_BYTES,
                                                 read_stream, r, NULL);
    return MHD_create_response_from_buffer(x->reply.body.size, (void *)x->reply.body.data,
                                           MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result respond(request *r, struct MHD_Connection *connection)
{
    http_exchange *x = &r->exchange;
    x->body = (kp_str){r->body ? r->body : "", r->body_bytes};
    x->call.now_ms = kp_unix_ms();
    if (r->status == KP_OK)
        r->status = r->route->handler(x, &r->err);
    if (r->status != KP_OK)
        http_reply_error(x, r->status, &r->err);

    struct MHD_Response *response = create_response(r);
    if (!response)
        return MHD_NO;
    if (x->reply.content_type)
        MHD_add_response_header(response, "Content-Type", x->reply.content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'none'; script-src 'self'; style-src 'self'; "
                            "img-src 'self'; connect-src 'self'; base-uri 'none'; "
                            "form-action 'none'; frame-ancestors 'none'");
    for (size_t i = 0; i < x->reply.headers.count; i++)
        MHD_add_response_header(response, x->reply.headers.items[i].key,
                                x->reply.headers.items[i].value);
    enum MHD_Result result = MHD_queue_response(connection, x->reply.code, response);
    MHD_destroy_response(response);
    return result;
}

/* Called once with the headers, then for each piece of the body, then once with no data. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *data_size, void **state)
{
    (void)version;
    request *r = *state;
    if (!r) {
        r = *state = calloc(1, sizeof *r);
        if (!r)
            return MHD_NO;
        ((http_listener *)context)->under_way++;
        size_t announced = admit(r, context, connection, method, path);
        return r->status != KP_OK && announced > DRAIN_BYTES ? respond(r, connection) : MHD_YES;
    }
    if (*data_size == 0)
        return respond(r, connection);
    bool keep = take_body(r, data, *data_size);
    *data_size = 0;
    return keep ? MHD_YES : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    request *r = *state;
    if (!r)
        return;
    kp_arena_free(&r->arena);
    free(r->body);
    free(r);
    *state = NULL;
    ((http_listener *)context)->under_way--;
}

static kp_status resolve(struct addrinfo **out, kp_arena *arena, const char *address, kp_error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t port;
    if (!colon || colon == address || !kp_parse_int(&port, colon + 1) || port < 0 || port > 65535)
        return kp_fail(err, KP_INVALID, "cannot listen on \"%s\": give HOST:PORT, such as %s",
                       address, "127.0.0.1:8650");
    size_t bracket = address[0] == '[' && colon[-1] == ']';
    const char *host =
        kp_str_copy(arena, (kp_str){address + bracket, (size_t)(colon - address) - 2 * bracket});
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(host, colon + 1, &hints, out);
    if (code != 0)
        return kp_fail(err, KP_INVALID, "cannot listen on %s: %s", address, gai_strerror(code));
    return KP_OK;
}

/* We bind the socket ourselves, since libmicrohttpd would not say why that failed. */
static kp_status open_socket(int *out, const char **out_url, kp_arena *arena, const char *address,
                             kp_error *err)
{
    struct addrinfo *found;
    KP_TRY(resolve(&found, arena, address, err));
    struct sockaddr_storage bound;
    socklen_t bound_size = sizeof bound;
    char port[NI_MAXSERV] = "";
    kp_status status = KP_OK;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &bound_size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, bound_size, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV) != 0) {
        status = errno == EADDRINUSE ? KP_CONFLICT : KP_FAILED;
        kp_error_errno(err, "cannot listen on %s", address);
        if (fd >= 0)
            close(fd);
    }
    freeaddrinfo(found);
    *out = fd;
    *out_url =
        kp_sprintf(arena, "http://%.*s:%s", (int)(strrchr(address, ':') - address), address, port);
    return status;
}

static void stop(void *object)
{
    http_listener *listener = object;
    listener->stopping = true;
    /* The socket must stay open while the daemon lives, but shut down it refuses connections. */
    int fd = MHD_quiesce_daemon(listener->daemon);
    shutdown(fd, SHUT_RDWR);
    queue_close(&listener->backend->queue);
    int64_t deadline_ms = kp_monotonic_ms() + STOP_WAIT_MS;
    while (listener->under_way && kp_monotonic_ms() < deadline_ms)
        kp_sleep_ms(5);
    if (listener->under_way)
        kp_log_warning("stopping with %d requests unanswered", listener->under_way);
    MHD_stop_daemon(listener->daemon);
    close(fd);
}

kp_status http_listen(http_listener **out, kp_arena *arena, service *backend, const char *address,
                      const char *public_url, kp_error *err)
{
    http_listener *listener = KP_NEW(arena, http_listener, 1);
    int fd;
    KP_TRY(open_socket(&fd, &listener->url, arena, address, err));
    listener->backend = backend;
    listener->public_url = public_url ? public_url : listener->url;
    listener->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, listener, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_END);
    if (!listener->daemon)
        return kp_fail(err, KP_FAILED, "cannot start the HTTP server on %s", address);
    kp_arena_defer(arena, stop, listener);
    *out = listener;
    return KP_OK;
}

const char *http_listener_url(const http_listener *listener)
{
    return listener->url;
}
