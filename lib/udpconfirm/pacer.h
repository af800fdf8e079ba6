/* Spreads packets over time, in bursts that are long enough to share a system call and short
 * enough for a shallow queue. */
#ifndef DESKGRID_UDPCONFIRM_PACER_H
#define DESKGRID_UDPCONFIRM_PACER_H

#include "udpconfirm/congestion.h"

struct dg_pacer {
    double allowance; /* bytes; may fall below zero by one packet */
    uint64_t updated_ns;
    uint64_t resume_ns; /* after a refusal: when the next burst may leave */
};

void dg_pacer_init(struct dg_pacer *pacer, size_t mtu);

/* A link that `was_idle` had nothing to send before this. */
bool dg_pacer_allows(struct dg_pacer *pacer, uint64_t now_ns, bool was_idle,
                     const struct dg_congestion *congestion);

static inline void dg_pacer_spend(struct dg_pacer *pacer, size_t bytes)
{
    pacer->allowance -= (double)bytes;
}

#endif
