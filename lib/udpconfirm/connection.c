#include "udpconfirm/connection.h"

#include <errno.h>

enum {
    /* After so many, the ACKs and the other connections get their turn. */
    BATCHES_PER_FLUSH = 4,
    FIRST_BATCH = 12, /* datagrams */
    /* So many messages leave one by one before a burst is recognised. */
    BURST_LENGTH = 3,
    HELD_BYTES_LIMIT = 16384,
    MESSAGE_OVERHEAD = 3,
};

#define BURST_GAP_NS (20 * DG_US)

/* Datagrams of one size that wait in the endpoint's buffer to share a system call. */
struct batch {
    size_t size, segment_size, count;
};

static void send_batch(struct dg_connection *connection, struct batch *batch)
{
    if (batch->size > 0)
        dg_endpoint_send_bulk(connection->endpoint, &connection->path, connection->endpoint->batch,
                              batch->size, batch->segment_size,
                              dg_link_in_flight(connection->link));
    *batch = (struct batch){0};
}

/* Returns the datagram's size, or 0 if the link has nothing to send. */
static size_t write_datagram(struct dg_connection *connection, uint64_t now_ns, uint8_t *out)
{
    uint64_t number;
    const size_t size =
        dg_link_output(connection->link, now_ns, out + DG_SEAL_HEADER_SIZE, &number);

    if (size == 0)
        return 0;

    const int rc = connection->hooks->seal(connection, number, out, size);
    dg_link_end(connection->link, rc);
    return rc == 0 ? size + DG_SEAL_SIZE : 0;
}

/* The first batches of a message are small, so that the receiver opens one while the next is
 * sealed. They grow once it has enough to go on with. */
static size_t batch_limit(const struct dg_link *link)
{
    return DG_CLAMP(dg_link_in_flight(link) / dg_link_mtu(link) / 2, FIRST_BATCH,
                    DG_BATCH_DATAGRAMS);
}

/* Sends up to a batch's worth. Returns whether the link may have more. */
static bool send_some(struct dg_connection *connection, uint64_t now_ns)
{
    uint8_t *const buffer = connection->endpoint->batch;
    const size_t limit = batch_limit(connection->link);
    struct batch batch = {0};
    size_t size;

    while ((size = write_datagram(connection, now_ns, buffer + batch.size)) > 0) {
        /* Only the last datagram of a batch may differ, and only by being shorter. */
        if (batch.count > 0 && (size > batch.segment_size || batch.size % batch.segment_size)) {
            const size_t start = batch.size;

            send_batch(connection, &batch);
            memmove(buffer, buffer + start, size);
        }
        if (batch.count++ == 0)
            batch.segment_size = size;
        batch.size += size;
        if (batch.count == limit || batch.size + batch.segment_size > DG_BATCH_BYTES)
            break;
    }
    send_batch(connection, &batch);
    return size > 0;
}

/* Returns when it next has something to send. */
static uint64_t send_due(struct dg_connection *connection)
{
    for (int i = 0; i < BATCHES_PER_FLUSH; i++) {
        if (dg_endpoint_await_room(connection->endpoint, &connection->path, &connection->room_task))
            return DG_NEVER;
        if (!send_some(connection, dg_now_ns()))
            return dg_link_deadline_ns(connection->link);
    }
    return 0;
}

/* The timer only ever moves forward in time by firing, which spares the heap a change for each
 * packet. */
static void wake_by(struct dg_connection *connection, uint64_t due_ns)
{
    if (due_ns < connection->timer.due_ns)
        dg_engine_set_timer(connection->endpoint->engine, &connection->timer, due_ns);
}

static void flush(struct dg_task *task)
{
    struct dg_connection *connection = DG_OWNER(task, struct dg_connection, flush_task);

    connection->held_bytes = 0;
    if (connection->has_path)
        wake_by(connection, send_due(connection));

    const int status = dg_link_status(connection->link);
    if (status < 0)
        connection->hooks->ended(connection, status);
    else
        connection->hooks->flushed(connection);
}

void dg_connection_flush(struct dg_connection *connection)
{
    dg_engine_defer(connection->endpoint->engine, &connection->flush_task);
}

static void on_timer(struct dg_alarm *timer)
{
    dg_connection_flush(DG_OWNER(timer, struct dg_connection, timer));
}

static void on_room(struct dg_task *task)
{
    dg_connection_flush(DG_OWNER(task, struct dg_connection, room_task));
}

static void on_piece(void *context, const struct dg_piece *piece)
{
    struct dg_connection *connection = context;

    connection->burst_length = 0; /* a conversation is no burst, however fast */
    connection->hooks->piece(connection, piece);
}

static void on_signal(void *context, const uint8_t *data, size_t size)
{
    struct dg_connection *connection = context;

    connection->signal = (struct dg_signal){data, size};
}

int dg_connection_open(struct dg_connection *connection, struct dg_endpoint *endpoint,
                       const struct dg_connection_hooks *hooks, uint64_t keepalive_ns)
{
    const struct dg_link_options options = {.receiver = {on_piece, connection},
                                            .signal = on_signal,
                                            .pool = &endpoint->credit_pool,
                                            .keepalive_ns = keepalive_ns};

    *connection = (struct dg_connection){
        .endpoint = endpoint, .hooks = hooks, .link = dg_link_create_with(&options)};
    dg_task_init(&connection->flush_task, flush);
    dg_task_init(&connection->room_task, on_room);
    dg_alarm_init(&connection->timer, on_timer);
    return connection->link ? 0 : -ENOMEM;
}

static void seal_and_send(struct dg_connection *connection, const struct dg_path *path,
                          uint64_t number, uint8_t *datagram, size_t packet_size)
{
    const size_t size = packet_size + DG_SEAL_SIZE;

    if (connection->hooks->seal(connection, number, datagram, packet_size) == 0)
        dg_endpoint_send(connection->endpoint, path, datagram, size, size);
}

static void say_goodbye(struct dg_connection *connection)
{
    uint8_t datagram[DG_BASE_MTU];
    struct dg_link_stats stats;
    uint64_t number;

    /* Nobody confirms it, and without it the peer waits until its patience ends. */
    dg_link_stats(connection->link, &stats);
    for (int copies = stats.lost_packets > 0 || stats.min_rtt_ns > DG_MS ? 3 : 1; copies > 0;
         copies--) {
        const size_t size =
            dg_link_output_close(connection->link, datagram + DG_SEAL_HEADER_SIZE, &number);

        seal_and_send(connection, &connection->path, number, datagram, size);
    }
}

void dg_connection_close(struct dg_connection *connection, int code)
{
    const bool peer_knows = dg_link_status(connection->link) == -ESHUTDOWN;

    dg_link_end(connection->link, code);
    if (connection->has_path && !peer_knows)
        say_goodbye(connection);
    dg_link_free(connection->link);
    dg_task_cancel(&connection->flush_task);
    dg_task_cancel(&connection->room_task);
    dg_engine_set_timer(connection->endpoint->engine, &connection->timer, DG_NEVER);
}

void dg_connection_end(struct dg_connection *connection, int code)
{
    dg_link_end(connection->link, code);
    dg_connection_flush(connection);
}

void dg_connection_set_path(struct dg_connection *connection, const struct dg_path *path,
                            uint64_t rtt_guess_ns)
{
    const struct dg_first_hop hop = dg_endpoint_first_hop(connection->endpoint, path);
    const struct dg_link_path properties = {.largest_datagram = hop.largest_datagram,
                                            .rtt_guess_ns = rtt_guess_ns,
                                            .is_stream = path->carrier == DG_OVER_TCP};

    connection->path = *path;
    connection->path.usual_source = hop.source;
    connection->has_path = true;
    dg_link_set_path(connection->link, &properties);
    dg_connection_flush(connection);
}

static bool joins_burst(struct dg_connection *connection, const struct dg_parcel *parcel)
{
    struct dg_engine *engine = connection->endpoint->engine;

    if (dg_engine_is_stepping(engine))
        return false;

    const uint64_t now_ns = dg_engine_now_ns(engine);
    if (now_ns - connection->posted_ns > BURST_GAP_NS)
        connection->burst_length = 0;
    connection->posted_ns = now_ns;
    connection->held_bytes += MESSAGE_OVERHEAD + parcel->head_size + parcel->body_size;
    return ++connection->burst_length > BURST_LENGTH && connection->held_bytes < HELD_BYTES_LIMIT &&
           parcel->body_size < dg_link_mtu(connection->link) && !parcel->completion;
}

int dg_connection_post(struct dg_connection *connection, unsigned lane,
                       const struct dg_parcel *parcel)
{
    const int rc = dg_link_post(connection->link, lane, parcel);

    if (rc < 0)
        return rc;
    if (!joins_burst(connection, parcel))
        dg_connection_flush(connection);
    else if (connection->timer.due_ns > connection->posted_ns)
        wake_by(connection, 0);
    return 0;
}

int dg_connection_input(struct dg_connection *connection, uint64_t number, const uint8_t *packet,
                        size_t size, struct dg_signal *signal)
{
    const uint64_t now_ns = dg_engine_now_ns(connection->endpoint->engine);

    connection->signal.data = NULL;
    const int rc = dg_link_input(connection->link, now_ns, number, packet, size);
    *signal = connection->signal;
    dg_connection_flush(connection);
    return rc;
}

void dg_connection_signal(struct dg_connection *connection, const struct dg_path *path,
                          const struct dg_parcel *parcel)
{
    uint8_t datagram[DG_SEAL_SIZE + DG_SIGNAL_OVERHEAD + DG_SIGNAL_LIMIT];
    uint8_t *const packet = datagram + DG_SEAL_HEADER_SIZE;
    const size_t size = parcel->head_size + parcel->body_size;
    uint64_t number;

    if (size > DG_SIGNAL_LIMIT)
        return;
    dg_put_bytes(dg_put_bytes(packet + DG_SIGNAL_OVERHEAD, parcel->head, parcel->head_size),
                 parcel->body, parcel->body_size);

    const size_t packet_size = dg_link_output_signal(connection->link, packet, size, &number);
    seal_and_send(connection, path, number, datagram, packet_size);
}
