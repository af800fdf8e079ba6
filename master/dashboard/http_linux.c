/* libmicrohttpd, driven through its epoll descriptor. */
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "dashboard/http.h"
#include "udpsocket/address.h"

/* After a quiet time it may work this long before its share of the loop applies. */
#define BURST_NS (250 * DG_MS)
#define STRETCH (100 / DG_HTTP_LOOP_PERCENT)
#define BEARER "Bearer "

struct dg_http_server {
    struct MHD_Daemon *daemon;
    struct dg_loop *loop;
    dg_http_handler *handle;
    void *context;
    struct dg_watch watch;
    struct dg_timer timer;
    uint64_t paid_until_ns; /* when the time that it has used is down to its share */
    bool has_freed_room;
};

/* The library's own time-out counts only silence, so a trickle would hold a connection for ever. */
struct deadline {
    struct dg_timer timer;
    int fd;
};

static const char *const standing_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

static void cut_off(void *context)
{
    const struct deadline *deadline = context;

    shutdown(deadline->fd, SHUT_RDWR);
}

static void renew(struct dg_http_server *server, struct deadline *deadline)
{
    if (deadline)
        dg_timer_start(server->loop, &deadline->timer, DG_HTTP_EXCHANGE_S * DG_SECOND, cut_off,
                       deadline);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode code)
{
    struct dg_http_server *server = context;
    struct deadline *deadline = *socket_context;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (deadline)
            dg_timer_stop(&deadline->timer);
        free(deadline);
        server->has_freed_room = true;
    } else if ((*socket_context = deadline = calloc(1, sizeof *deadline))) {
        deadline->fd =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        renew(server, deadline);
    }
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

const char *dg_http_cookie(const struct dg_http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, name);
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    struct dg_http_request *request = context;

    (void)kind;
    if (request->parameter_count < DG_HTTP_PARAMETER_LIMIT)
        request->parameters[request->parameter_count++] =
            (struct dg_http_parameter){name, value ? value : ""};
    return MHD_YES;
}

/* Returns whether there was room for all its parameters. */
static bool read_request(struct MHD_Connection *connection, struct dg_http_request *request)
{
    const char *authorization = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);

    request->connection = connection;
    request->host = header(connection, MHD_HTTP_HEADER_HOST);
    request->origin = header(connection, MHD_HTTP_HEADER_ORIGIN);
    if (authorization && strncasecmp(authorization, BEARER, strlen(BEARER)) == 0)
        request->bearer = authorization + strlen(BEARER);
    request->peer = dg_address_from_system(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    return MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request) <=
           DG_HTTP_PARAMETER_LIMIT;
}

static enum MHD_Result respond(struct MHD_Connection *connection, struct dg_http_response *response)
{
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, response->type},
        {MHD_HTTP_HEADER_SET_COOKIE, response->cookie},
        {MHD_HTTP_HEADER_ALLOW, response->allow},
        {MHD_HTTP_HEADER_WWW_AUTHENTICATE,
         response->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : ""},
    };
    struct MHD_Response *answer = response->body.failed
                                      ? NULL
                                      : MHD_create_response_from_buffer_with_free_callback(
                                            response->body.size, response->body.data, free);
    bool is_whole = true;

    if (!answer) {
        dg_buffer_free(&response->body);
        return MHD_NO;
    }
    for (size_t i = 0; i < DG_LENGTH(standing_headers); i++)
        is_whole &= MHD_add_response_header(answer, standing_headers[i][0], standing_headers[i][1]);
    for (size_t i = 0; i < DG_LENGTH(headers); i++)
        if (*headers[i][1])
            is_whole &= MHD_add_response_header(answer, headers[i][0], headers[i][1]);

    const enum MHD_Result result =
        is_whole ? MHD_queue_response(connection, response->status, answer) : MHD_NO;
    MHD_destroy_response(answer);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *text)
{
    struct dg_http_response response = {status, .type = "text/plain"};

    dg_buffer_printf(&response.body, "%s\n", text);
    return respond(connection, &response);
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return (length && strcmp(length, "0") != 0) ||
           header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* NOLINTBEGIN(readability-non-const-parameter): the library's signature */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **progress)
/* NOLINTEND(readability-non-const-parameter) */
{
    struct dg_http_server *server = context;
    struct dg_http_request request = {.method = method, .path = path};
    struct dg_http_response response = {MHD_HTTP_OK, .type = ""};

    (void)version, (void)upload, (void)upload_size;
    if (has_body(connection))
        return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE, "no request here has a body");
    /* An answer to the first call would close the connection. */
    if (!*progress) {
        *progress = server;
        return MHD_YES;
    }
    if (!read_request(connection, &request))
        return refuse(connection, MHD_HTTP_URI_TOO_LONG, "the query has too many parameters");
    renew(server,
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
    server->handle(server->context, &request, &response);
    return respond(connection, &response);
}

/* Returns how long it must now leave the loop to others. */
static uint64_t charge(struct dg_http_server *server, uint64_t used_ns)
{
    const uint64_t now_ns = dg_now_ns();

    server->paid_until_ns = DG_MAX(server->paid_until_ns, now_ns) + used_ns * STRETCH;

    const uint64_t debt_ns = server->paid_until_ns - now_ns;
    return debt_ns - DG_MIN(debt_ns, BURST_NS * STRETCH);
}

static void run(void *context)
{
    struct dg_http_server *server = context;
    const uint64_t started_ns = dg_thread_cpu_ns();
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;

    server->has_freed_room = false;
    MHD_run(server->daemon);

    const uint64_t rest_ns = charge(server, dg_thread_cpu_ns() - started_ns);
    server->watch.events = rest_ns > 0 ? 0 : POLLIN;
    /* At its limit the library stops accepting, and only a later run starts again. */
    if (rest_ns > 0 || server->has_freed_room ||
        MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES)
        dg_timer_start(server->loop, &server->timer, rest_ns + timeout_ms * DG_MS, run, server);
    else
        dg_timer_stop(&server->timer);
}

int dg_http_open(struct dg_http_server **out, struct dg_loop *loop, int listener,
                 dg_http_handler *handle, void *context, struct dg_error *error)
{
    struct dg_http_server *server = malloc(sizeof *server);

    if (!server) {
        close(listener);
        return dg_error_no_memory(error);
    }
    *server = (struct dg_http_server){.loop = loop, .handle = handle, .context = context};
    /* clang-format off */
    server->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)DG_HTTP_CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)DG_HTTP_HEAD_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)DG_HTTP_IDLE_S,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->daemon) {
        free(server);
        return dg_error_set(error, -EIO, "libmicrohttpd cannot start: try --http none");
    }
    dg_watch_start(loop, &server->watch,
                   MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, run,
                   server);
    run(server);
    *out = server;
    return 0;
}

void dg_http_close(struct dg_http_server *server)
{
    if (!server)
        return;
    dg_watch_stop(&server->watch);
    dg_timer_stop(&server->timer);
    MHD_stop_daemon(server->daemon);
    free(server);
}
