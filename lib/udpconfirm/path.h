/* A way to reach a peer. */
#ifndef DESKGRID_UDPCONFIRM_PATH_H
#define DESKGRID_UDPCONFIRM_PATH_H

#include "udpsocket/address.h"

/* From the best to the worst. */
enum dg_carrier {
    DG_OVER_UDP,
    DG_OVER_TCP,
    DG_OVER_TUNNEL, /* the layer above carries it */
};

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

#endif
