/* One port, on UDP and TCP, with the engine that serves it. The endpoint only carries datagrams:
 * the layer above opens them, and gives their packets to its connections (connection.h). All
 * functions but _open and _close need the engine's lock. */
#ifndef DESKGRID_UDPCONFIRM_ENDPOINT_H
#define DESKGRID_UDPCONFIRM_ENDPOINT_H

#include "udpconfirm/credit.h"
#include "udpconfirm/engine.h"
#include "udpsocket/address.h"
#include "udpsocket/socket.h"

/* From the best to the worst. */
enum dg_carrier {
    DG_OVER_UDP,
    DG_OVER_TCP,
    DG_OVER_TUNNEL, /* the layer above carries it */
};

/* A way to reach a peer. */
struct dg_path {
    enum dg_carrier carrier;
    struct dg_address remote;
    uint64_t tunnel; /* instead of that: the far end's name in the tunnel */
    /* Not part of its identity: where its datagrams arrive, and the address that the system would
     * send from. Either may be unknown. */
    struct dg_address local, usual_source;
};

static inline bool dg_path_equal(const struct dg_path *a, const struct dg_path *b)
{
    return a->carrier == b->carrier && a->tunnel == b->tunnel &&
           dg_address_equal(&a->remote, &b->remote);
}

struct dg_endpoint_options {
    struct dg_address local;
    uint16_t first_port, last_port; /* to pick from, if local.port is 0 and these are not */
    bool without_tcp;
    size_t credit_pool_size;
    size_t tunnel_mtu;
    void *context;
    void (*receive)(void *context, const struct dg_path *path, uint8_t *datagram, size_t size);
    void (*tunnel)(void *context, uint64_t far_end, const uint8_t *datagram, size_t size);
};

/* A connected socket takes an eighth off a round trip in a fast LAN, but each one is more to poll.
 * So there is one, for the peer that sends most often. */
struct dg_express {
    struct dg_socket *socket;
    struct dg_source source;
    struct dg_path path, candidate;
    unsigned lead; /* of the candidate, over all others together */
};

struct dg_endpoint {
    struct dg_endpoint_options options;
    struct dg_engine *engine;
    struct dg_socket *socket;
    struct dg_streams *streams; /* NULL without TCP */
    struct dg_source socket_source, streams_source;
    struct dg_express express;
    struct dg_alarm sweep_timer;
    struct dg_list blocked_tasks; /* to run when a stream has room again */
    struct dg_credit_pool credit_pool;
    uint8_t batch[2 * DG_BATCH_BYTES]; /* for connections to write in, one at a time */
};

/* Nothing is received until dg_endpoint_start. */
int dg_endpoint_open(struct dg_endpoint **out, const struct dg_endpoint_options *options,
                     struct dg_error *error);

void dg_endpoint_start(struct dg_endpoint *endpoint);

/* Accepts NULL. Its connections must have been closed. */
void dg_endpoint_close(struct dg_endpoint *endpoint);

/* Makes the path ready for sending, which for TCP means dialling. */
void dg_endpoint_prepare(struct dg_endpoint *endpoint, const struct dg_path *path);

/* Says that the path is in use by a peer, and not by a stranger who should be hung up on. */
void dg_endpoint_keep(struct dg_endpoint *endpoint, const struct dg_path *path);

/* Undoes dg_endpoint_prepare, unless the path has been kept. */
void dg_endpoint_abandon(struct dg_endpoint *endpoint, const struct dg_path *path);

/* Sends datagrams that lie back to back. What cannot be sent is lost. */
void dg_endpoint_send(struct dg_endpoint *endpoint, const struct dg_path *path, uint8_t *data,
                      size_t size, size_t segment_size);

/* If the path can take nothing now, returns true and runs the task once it can. */
bool dg_endpoint_await_room(struct dg_endpoint *endpoint, const struct dg_path *path,
                            struct dg_task *task);

struct dg_first_hop dg_endpoint_first_hop(const struct dg_endpoint *endpoint,
                                          const struct dg_path *path);

#endif
