/* A link at work on an endpoint: it sends the link's packets along a path, sealed by its owner,
 * and keeps the link's timer. Keys and paths can change beneath it. Every function needs the
 * engine's lock. */
#ifndef DESKGRID_UDPCONFIRM_CONNECTION_H
#define DESKGRID_UDPCONFIRM_CONNECTION_H

#include "udpconfirm/endpoint.h"
#include "udpconfirm/link.h"

enum {
    DG_SEAL_HEADER_SIZE = 16, /* of DG_SEAL_SIZE; the rest follows the packet */
    DG_SIGNAL_LIMIT = 1600,
};

struct dg_connection;

struct dg_connection_hooks {
    /* Makes a datagram in place, of the packet at datagram + DG_SEAL_HEADER_SIZE. Returns 0 or a
     * code that ends the connection. */
    int (*seal)(struct dg_connection *connection, uint64_t number, uint8_t *datagram,
                size_t packet_size);
    void (*piece)(struct dg_connection *connection, const struct dg_piece *piece);
    /* What was due has been sent. The owner may post, end or close it. */
    void (*flushed)(struct dg_connection *connection);
    /* The link has ended. The owner must close it. */
    void (*ended)(struct dg_connection *connection, int code);
};

/* Bytes that the peer's owner sent beside the link. */
struct dg_signal {
    const uint8_t *data;
    size_t size;
};

struct dg_connection {
    struct dg_endpoint *endpoint;
    const struct dg_connection_hooks *hooks;
    struct dg_link *link;
    bool has_path;
    struct dg_path path;
    struct dg_task flush_task, room_task;
    struct dg_alarm timer;
    struct dg_signal signal;
    /* The current burst of small messages. */
    uint64_t posted_ns;
    unsigned burst_length;
    size_t held_bytes;
};

/* Returns 0 or -ENOMEM. */
int dg_connection_open(struct dg_connection *connection, struct dg_endpoint *endpoint,
                       const struct dg_connection_hooks *hooks, uint64_t keepalive_ns);

/* Tells the peer why, unless it has ended the link itself, and calls the completions with that
 * code. Not from inside `seal` or `piece`. */
void dg_connection_close(struct dg_connection *connection, int code);

/* Has `ended` called soon. Safe anywhere. */
void dg_connection_end(struct dg_connection *connection, int code);

void dg_connection_set_path(struct dg_connection *connection, const struct dg_path *path,
                            uint64_t rtt_guess_ns);

/* Like dg_link_post, and never waits. The message leaves before the lock is released, unless it
 * follows hard on several others: then it waits for more, until the next step. */
int dg_connection_post(struct dg_connection *connection, unsigned lane,
                       const struct dg_parcel *parcel);

/* After a change made directly to the link: sends what is due, before the lock is released. */
void dg_connection_flush(struct dg_connection *connection);

/* Like dg_link_input. *signal is the one that the packet carried, or has NULL data. */
int dg_connection_input(struct dg_connection *connection, uint64_t number, const uint8_t *packet,
                        size_t size, struct dg_signal *signal);

/* Sends a head and a body, together at most DG_SIGNAL_LIMIT bytes, at once and by any path. */
void dg_connection_signal(struct dg_connection *connection, const struct dg_path *path,
                          const struct dg_parcel *parcel);

#endif
