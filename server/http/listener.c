#include "server/http/listener.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "server/http/request.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    STOP_WAIT_MS = 20000, /* Kubernetes kills after 30 s, and systemd after 90. */
    SWEEP_EVERY_MS = 100,
    LINGER_MS = 1000,
    STREAM_PIECE_BYTES = 256 << 10,
    FILES_OF_A_PEER = 4, /* Its socket, a transfer's file, and a database connection's two. */
};

struct http_listener {
    struct MHD_Daemon *daemon;
    http_site site;
    const char *url;
    atomic_int under_way; /* Requests, from their headers to the end of their replies. */
    pthread_t sweeper;
    atomic_bool stopped;
};

static peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    http_listener *listener = context;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *state = peer_add(&listener->site.connections, fd, kp_monotonic_ms());
    else if (*state)
        peer_remove(*state);
}

static void *on_first_line(void *context, const char *uri, struct MHD_Connection *connection)
{
    (void)context, (void)uri;
    if (peer_of(connection))
        peer_wake(peer_of(connection), kp_monotonic_ms());
    return NULL;
}

static enum MHD_Result add_value(void *request, enum MHD_ValueKind kind, const char *key,
                                 const char *value)
{
    (kind == MHD_HEADER_KIND ? request_add_header : request_add_parameter)(request, key, value);
    return MHD_YES;
}

static ssize_t read_stream(void *context, uint64_t offset, char *out, size_t size)
{
    http_request *r = context;
    const byte_stream *stream = &r->exchange.reply.stream;
    size = size < stream->size_bytes - offset ? size : stream->size_bytes - offset;
    if (stream->read(out, stream->source, offset, size, &r->err) == KP_OK)
        return (ssize_t)size;
    kp_log_warning("%s: %s", r->exchange.path, r->err.message);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static void add_headers(struct MHD_Response *response, const http_exchange *x)
{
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
}

static enum MHD_Result respond(http_request *r, struct MHD_Connection *connection)
{
    peer_serve(peer_of(connection));
    kp_str body = request_answer(r);
    const byte_stream *stream = &r->exchange.reply.stream;
    struct MHD_Response *response =
        stream->read
            ? MHD_create_response_from_callback(stream->size_bytes, STREAM_PIECE_BYTES, read_stream,
                                                r, NULL)
            : MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    add_headers(response, &r->exchange);
    unsigned code = r->exchange.reply.code;
    peer_await(peer_of(connection), stream->read ? stream->size_bytes : body.size, r->known,
               kp_monotonic_ms());
    request_settle(r);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result admit(http_request *r, struct MHD_Connection *connection)
{
    peer_serve(peer_of(connection));
    MHD_get_connection_values(connection, MHD_HEADER_KIND, add_value, r);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_value, r);
    r->body_unread = !request_admit(r);
    if (r->body_unread)
        return respond(r, connection);
    peer_await(peer_of(connection), 0, r->known, kp_monotonic_ms());
    return MHD_YES;
}

/* Called once with the headers, then for each piece of the body, then once with no data. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *data_size, void **state)
{
    (void)version;
    http_listener *listener = context;
    http_request *r = *state;
    if (!r) {
        r = *state = peer_of(connection) ? malloc(sizeof *r) : NULL;
        if (!r)
            return MHD_NO;
        listener->under_way++;
        request_start(r, &listener->site, method, path);
        return admit(r, connection);
    }
    if (*data_size == 0)
        return respond(r, connection);
    bool keep = request_take(r, (kp_str){data, *data_size});
    peer_progress(peer_of(connection), *data_size, kp_monotonic_ms());
    *data_size = 0;
    return keep ? MHD_YES : MHD_NO;
}

/* Closing with a body unread resets the connection. A proxy that meets the reset while it is still
 * sending drops our refusal for a 502 of its own, so it gets time to notice the reply. */
static void linger(struct MHD_Connection *connection)
{
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    shutdown(fd, SHUT_WR);
    poll(&(struct pollfd){fd, .events = POLLRDHUP}, 1, LINGER_MS);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    http_request *r = *state;
    if (!r)
        return;
    bool lingers = r->body_unread && code == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    request_free(r);
    free(r);
    *state = NULL;
    peer_rest(peer_of(connection), kp_monotonic_ms());
    ((http_listener *)context)->under_way--;
    if (lingers)
        linger(connection);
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

/* The usual soft limit of 1,024 would let connections keep the database from opening. */
static void allow_enough_files(void)
{
    const rlim_t wanted = (rlim_t)PEERS_MOST * FILES_OF_A_PEER;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void *sweep(void *object)
{
    http_listener *listener = object;
    for (; !listener->stopped; kp_sleep_ms(SWEEP_EVERY_MS))
        peers_sweep(&listener->site.connections, kp_monotonic_ms());
    return NULL;
}

static void stop_sweeping(void *object)
{
    http_listener *listener = object;
    listener->stopped = true;
    pthread_join(listener->sweeper, NULL);
}

static void stop(void *object)
{
    http_listener *listener = object;
    listener->site.stopping = true;
    /* The socket must stay open while the daemon lives, but shut down it refuses connections. */
    int fd = MHD_quiesce_daemon(listener->daemon);
    shutdown(fd, SHUT_RDWR);
    queue_close(&listener->site.backend->queue);
    int64_t deadline_ms = kp_monotonic_ms() + STOP_WAIT_MS;
    while (listener->under_way && kp_monotonic_ms() < deadline_ms)
        kp_sleep_ms(5);
    if (listener->under_way)
        kp_log_warning("stopping with %d requests unanswered", listener->under_way);
    MHD_stop_daemon(listener->daemon);
    close(fd);
}

kp_status http_listen(http_listener **out, kp_arena *arena, service *backend, const char *address,
                      const char *public_url, const char *folder, kp_error *err)
{
    http_listener *listener = KP_NEW(arena, http_listener, 1);
    int fd;
    KP_TRY(open_socket(&fd, &listener->url, arena, address, err));
    allow_enough_files();
    http_site_init(&listener->site, backend, public_url ? public_url : listener->url, folder);
    if (pthread_create(&listener->sweeper, NULL, sweep, listener) != 0)
        return kp_fail(err, KP_FAILED, "cannot start the thread that watches connections");
    kp_arena_defer(arena, stop_sweeping, listener);
    listener->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, listener, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, listener, MHD_OPTION_URI_LOG_CALLBACK, on_first_line, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)PEERS_MOST, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)PEER_IDLE_MS / 1000,
        MHD_OPTION_END);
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
