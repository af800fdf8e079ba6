/* One port, on UDP and TCP, with the engine that serves it. The endpoint only carries datagrams:
 * the layer above opens them, and gives their packets to its connections (connection.h). All
 * functions but _open and _close need the engine's lock. */
#ifndef DESKGRID_UDPCONFIRM_ENDPOINT_H
#define DESKGRID_UDPCONFIRM_ENDPOINT_H

#include "udpconfirm/credit.h"
#include "udpconfirm/express.h"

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

struct dg_endpoint {
    struct dg_endpoint_options options;
    struct dg_engine *engine;
    struct dg_socket *socket;
    struct dg_streams *streams; /* NULL without TCP */
    struct dg_source socket_source, express_source, streams_source;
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

/* The same for sealed datagrams of a link that has `in_flight` bytes unconfirmed, with these. */
void dg_endpoint_send_bulk(struct dg_endpoint *endpoint, const struct dg_path *path, uint8_t *data,
                           size_t size, size_t segment_size, size_t in_flight);

/* If the path can take nothing now, returns true and runs the task once it can. */
bool dg_endpoint_await_room(struct dg_endpoint *endpoint, const struct dg_path *path,
                            struct dg_task *task);

struct dg_first_hop dg_endpoint_first_hop(const struct dg_endpoint *endpoint,
                                          const struct dg_path *path);

#endif
