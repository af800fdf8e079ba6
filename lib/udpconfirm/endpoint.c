#include "udpconfirm/endpoint.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "udpconfirm/format.h"
#include "udpsocket/streams.h"

enum {
    FREE_PORT_TRIES = 32, /* a port that is free for UDP may be taken for TCP */
    JUMBO_DATAGRAM = 8972,
    DRAIN_LIMIT = 256, /* system calls */
};

#define SWEEP_NS (5 * DG_SECOND)

static bool receive_from(struct dg_endpoint *endpoint, struct dg_socket *socket)
{
    struct dg_express *express = &endpoint->express;
    struct dg_batch *batches;
    const size_t count = dg_socket_receive(socket, &batches);
    struct dg_path path = {0};

    if (count == 0)
        return false;
    dg_engine_update_now(endpoint->engine);
    for (const struct dg_batch *batch = batches; batch < batches + count; batch++) {
        path.remote = batch->remote;
        path.local = socket == express->socket ? express->path.local : batch->local;
        for (size_t at = 0; at < batch->size; at += batch->segment_size)
            endpoint->options.receive(endpoint->options.context, &path, batch->data + at,
                                      DG_MIN(batch->segment_size, batch->size - at));
    }
    dg_express_vote(express, &path);
    return true;
}

static void drain(struct dg_endpoint *endpoint, struct dg_socket *socket)
{
    for (int i = 0; socket && i < DRAIN_LIMIT && receive_from(endpoint, socket); i++)
        continue;
}

/* What waits in the old sockets is read at once, so that a stream is not lost or reordered. */
static void set_express(struct dg_endpoint *endpoint, struct dg_path path)
{
    struct dg_express *express = &endpoint->express;

    drain(endpoint, express->socket);
    dg_express_serve(express, endpoint->socket, &path);
    endpoint->express_source.fd = express->socket ? dg_socket_fd(express->socket) : -1;
    drain(endpoint, endpoint->socket);
}

static bool poll_socket(struct dg_source *source, bool is_readable)
{
    struct dg_endpoint *endpoint = DG_OWNER(source, struct dg_endpoint, socket_source);
    const struct dg_express *express = &endpoint->express;

    (void)is_readable;
    if (!receive_from(endpoint, endpoint->socket))
        return false;
    if (dg_express_has_winner(express))
        set_express(endpoint, express->candidate);
    return true;
}

static bool poll_express(struct dg_source *source, bool is_readable)
{
    struct dg_endpoint *endpoint = DG_OWNER(source, struct dg_endpoint, express_source);

    (void)is_readable;
    return endpoint->express.socket && receive_from(endpoint, endpoint->express.socket);
}

static void plan_sweep(struct dg_endpoint *endpoint)
{
    if (endpoint->sweep_timer.due_ns == DG_NEVER)
        dg_engine_set_timer(endpoint->engine, &endpoint->sweep_timer,
                            dg_engine_now_ns(endpoint->engine) + SWEEP_NS);
}

static void sweep(struct dg_alarm *timer)
{
    struct dg_endpoint *endpoint = DG_OWNER(timer, struct dg_endpoint, sweep_timer);

    if (dg_streams_sweep(endpoint->streams))
        plan_sweep(endpoint);
}

static bool poll_streams(struct dg_source *source, bool is_readable)
{
    struct dg_endpoint *endpoint = DG_OWNER(source, struct dg_endpoint, streams_source);

    (void)is_readable;
    if (!dg_streams_poll(endpoint->streams))
        return false;
    plan_sweep(endpoint);
    return true;
}

static void on_stream_datagram(void *context, const struct dg_address *remote, uint8_t *data,
                               size_t size)
{
    const struct dg_endpoint *endpoint = context;
    const struct dg_path path = {.carrier = DG_OVER_TCP, .remote = *remote};

    endpoint->options.receive(endpoint->options.context, &path, data, size);
}

static void on_stream_room(void *context)
{
    struct dg_endpoint *endpoint = context;

    for (struct dg_list *node; (node = dg_list_pop(&endpoint->blocked_tasks));)
        dg_engine_defer(endpoint->engine, DG_OWNER(node, struct dg_task, node));
}

static int listen_at(struct dg_endpoint *endpoint, uint16_t port, struct dg_error *error)
{
    const struct dg_streams_handler handler = {endpoint, on_stream_datagram, on_stream_room};
    struct dg_address local = endpoint->options.local;

    local.port = port;
    int rc = dg_socket_open(&endpoint->socket, &local, error);
    if (rc < 0 || endpoint->options.without_tcp)
        return rc;

    local = dg_socket_address(endpoint->socket);
    rc = dg_streams_open(&endpoint->streams, &local, &handler, error);
    if (rc < 0) {
        dg_socket_close(endpoint->socket);
        endpoint->socket = NULL;
    }
    return rc;
}

static int listen_somewhere(struct dg_endpoint *endpoint, struct dg_error *error)
{
    const unsigned first = endpoint->options.first_port, last = endpoint->options.last_port;
    struct dg_error failure = {0}; /* a failed try must not show after a success */
    int rc = -EADDRINUSE;

    if (endpoint->options.local.port)
        return listen_at(endpoint, endpoint->options.local.port, error);
    for (int i = 0; first == 0 && i < FREE_PORT_TRIES && rc == -EADDRINUSE; i++)
        rc = listen_at(endpoint, 0, &failure);
    for (unsigned port = first; first > 0 && port <= last && rc == -EADDRINUSE; port++)
        rc = listen_at(endpoint, (uint16_t)port, &failure);
    if (first > 0 && rc == -EADDRINUSE)
        return dg_error_set(error, rc, "every port from %u to %u is in use; allow a wider range",
                            first, last);
    return rc < 0 ? dg_error_set(error, rc, "%s", failure.text) : 0;
}

int dg_endpoint_open(struct dg_endpoint **out, const struct dg_endpoint_options *options,
                     struct dg_error *error)
{
    struct dg_endpoint *endpoint = calloc(1, sizeof *endpoint);

    if (!endpoint)
        return dg_error_no_memory(error);
    endpoint->options = *options;
    endpoint->credit_pool.size = options->credit_pool_size;
    dg_list_init(&endpoint->blocked_tasks);
    dg_alarm_init(&endpoint->sweep_timer, sweep);

    int rc = listen_somewhere(endpoint, error);
    if (rc == 0)
        rc = dg_engine_create(&endpoint->engine, error);
    if (rc < 0) {
        dg_endpoint_close(endpoint);
        return rc;
    }
    dg_express_init(&endpoint->express, endpoint->engine);
    *out = endpoint;
    return 0;
}

void dg_endpoint_start(struct dg_endpoint *endpoint)
{
    endpoint->socket_source =
        (struct dg_source){.fd = dg_socket_fd(endpoint->socket), .poll = poll_socket};
    dg_engine_add_source(endpoint->engine, &endpoint->socket_source);
    endpoint->express_source = (struct dg_source){.fd = -1, .poll = poll_express};
    dg_engine_add_source(endpoint->engine, &endpoint->express_source);
    if (endpoint->streams) {
        endpoint->streams_source =
            (struct dg_source){.fd = dg_streams_fd(endpoint->streams), .poll = poll_streams};
        dg_engine_add_source(endpoint->engine, &endpoint->streams_source);
    }
}

void dg_endpoint_close(struct dg_endpoint *endpoint)
{
    if (!endpoint)
        return;
    dg_engine_free(endpoint->engine);
    dg_streams_close(endpoint->streams);
    dg_express_free(&endpoint->express);
    dg_socket_close(endpoint->socket);
    free(endpoint);
}

void dg_endpoint_prepare(struct dg_endpoint *endpoint, const struct dg_path *path)
{
    if (path->carrier == DG_OVER_TCP) {
        dg_streams_dial(endpoint->streams, &path->remote);
        plan_sweep(endpoint);
    }
}

void dg_endpoint_keep(struct dg_endpoint *endpoint, const struct dg_path *path)
{
    if (path->carrier == DG_OVER_TCP)
        dg_streams_keep(endpoint->streams, &path->remote);
}

void dg_endpoint_abandon(struct dg_endpoint *endpoint, const struct dg_path *path)
{
    if (path->carrier == DG_OVER_TCP)
        dg_streams_abandon(endpoint->streams, &path->remote);
}

static void send_by_udp(struct dg_endpoint *endpoint, const struct dg_path *path,
                        struct dg_batch batch, size_t in_flight)
{
    if (dg_express_send(&endpoint->express, &batch, in_flight))
        return;
    /* Naming the source costs time, and would stick to it when the system's routes change. */
    if (dg_address_equal(&path->local, &path->usual_source))
        batch.local = (struct dg_address){0};
    dg_socket_send(endpoint->socket, &batch);
}

void dg_endpoint_send(struct dg_endpoint *endpoint, const struct dg_path *path, uint8_t *data,
                      size_t size, size_t segment_size)
{
    dg_endpoint_send_bulk(endpoint, path, data, size, segment_size, SIZE_MAX);
}

void dg_endpoint_send_bulk(struct dg_endpoint *endpoint, const struct dg_path *path, uint8_t *data,
                           size_t size, size_t segment_size, size_t in_flight)
{
    const struct dg_batch batch = {path->remote, path->local, data, size, segment_size};

    if (path->carrier == DG_OVER_UDP) {
        send_by_udp(endpoint, path, batch, in_flight);
    } else if (path->carrier == DG_OVER_TCP) {
        dg_streams_send(endpoint->streams, &batch);
    } else {
        for (size_t at = 0; at < size; at += segment_size)
            endpoint->options.tunnel(endpoint->options.context, path->tunnel, data + at,
                                     DG_MIN(segment_size, size - at));
    }
}

bool dg_endpoint_await_room(struct dg_endpoint *endpoint, const struct dg_path *path,
                            struct dg_task *task)
{
    if (path->carrier != DG_OVER_TCP || !dg_streams_is_full(endpoint->streams, &path->remote))
        return false;
    dg_task_cancel(task);
    dg_list_append(&endpoint->blocked_tasks, &task->node);
    return true;
}

struct dg_first_hop dg_endpoint_first_hop(const struct dg_endpoint *endpoint,
                                          const struct dg_path *path)
{
    if (path->carrier == DG_OVER_TCP)
        return (struct dg_first_hop){.largest_datagram = DG_STREAM_DATAGRAM_LIMIT};
    if (path->carrier == DG_OVER_TUNNEL)
        return (struct dg_first_hop){.largest_datagram = endpoint->options.tunnel_mtu};

    struct dg_first_hop hop = dg_socket_first_hop(&path->remote);
    hop.largest_datagram = DG_MIN(hop.largest_datagram, JUMBO_DATAGRAM);
    return hop;
}
