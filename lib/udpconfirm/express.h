/* The fast way to an endpoint's busiest peer. A connected socket takes an eighth off a round trip
 * in a fast LAN, but each one is more to poll, so there is only one. While bulk goes through it
 * faster than a gigabit, it also has a spool. Every function needs the engine's lock. */
#ifndef DESKGRID_UDPCONFIRM_EXPRESS_H
#define DESKGRID_UDPCONFIRM_EXPRESS_H

#include "udpconfirm/engine.h"
#include "udpconfirm/path.h"
#include "udpsocket/socket.h"
#include "udpsocket/spool.h"

struct dg_express {
    struct dg_engine *engine;
    struct dg_socket *socket; /* NULL until a peer has been elected */
    struct dg_path path, candidate;
    unsigned lead; /* of the candidate, over all others together */
    struct dg_spool *spool;
    size_t bulk_bytes; /* since the last review */
    struct dg_alarm review_timer;
};

void dg_express_init(struct dg_express *express, struct dg_engine *engine);

/* After its engine. Accepts one that is all zeros. */
void dg_express_free(struct dg_express *express);

/* Counts an arrival by that path, at either socket. */
void dg_express_vote(struct dg_express *express, const struct dg_path *path);

/* Whether the candidate has a clear majority. */
bool dg_express_has_winner(const struct dg_express *express);

/* Connects a socket beside the endpoint's own to that path, and closes the last one. */
void dg_express_serve(struct dg_express *express, struct dg_socket *shared,
                      const struct dg_path *path);

/* False if the batch has to go by the endpoint's own socket. `in_flight` is how many bytes to that
 * peer, with these, may still be waiting in the system. */
bool dg_express_send(struct dg_express *express, const struct dg_batch *batch, size_t in_flight);

#endif
