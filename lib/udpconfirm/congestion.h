/* A congestion controller: from ACKs and losses it decides how much may be in flight, and how fast
 * it may leave. It reads no clock. Another can be swapped in through dg_link_set_path. */
#ifndef DESKGRID_UDPCONFIRM_CONGESTION_H
#define DESKGRID_UDPCONFIRM_CONGESTION_H

#include "udpconfirm/ledger.h"

/* Each controller's state starts with this. */
struct dg_congestion {
    const struct dg_congestion_type *type;
    const struct dg_rtt *rtt; /* the link keeps these two up to date */
    size_t mtu;
    size_t window;        /* bytes */
    uint64_t pacing_rate; /* bytes a second; 0 for no pacing */
    uint64_t burst_ns;    /* of that rate, how much may leave at once */
};

/* The state starts zeroed. All but `start` may be NULL. */
struct dg_congestion_type {
    size_t state_size;
    void (*start)(struct dg_congestion *self);
    /* Comes after `lost` for the losses that the same ACK revealed. */
    void (*acked)(struct dg_congestion *self, uint64_t now_ns, const struct dg_delivery *delivery);
    /* What an outage swallowed is not reported. */
    void (*lost)(struct dg_congestion *self, uint64_t now_ns, const struct dg_sent *packet);
    /* A packet that was reported lost has arrived after all. */
    void (*found)(struct dg_congestion *self, const struct dg_sent *packet);
};

/* For datagrams. */
extern const struct dg_congestion_type dg_default_congestion;

/* For a path that controls congestion itself, as TCP does. */
extern const struct dg_congestion_type dg_no_congestion;

#endif
