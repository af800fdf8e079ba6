/* Leading the trial of one link. It pings until the other end answers, and then until it has
 * counted enough pings, a better route has had time to be found, and the link has tried large
 * packets. It does no I/O, and the caller supplies the time. */
#ifndef DESKGRID_SLAVE_LINKS_PINGER_H
#define DESKGRID_SLAVE_LINKS_PINGER_H

#include "base/clock.h"
#include "protocol/doctor.h"

#define DG_PINGER_TICK_NS (5 * DG_MS)

/* Start with only the first two set. */
struct dg_pinger {
    unsigned wanted; /* pings */
    uint64_t start_ns;

    uint64_t met_ns, heard_ns, sent_ns; /* the first pong, the last pong, and the last ping */
    unsigned nudges;                    /* pings into a silence, since the last pong */
    unsigned sent, answered, highest;
    unsigned fillers, last_filler; /* how many there were, and the ping that the last went with */
    struct dg_link_end own, far;
    uint64_t lost_before;                 /* by both ends, at the first pong */
    uint64_t least_rtt_ns, summed_rtt_ns; /* the latter of those `answered` */
    bool has_been_udp;
    int64_t ahead_us; /* this end's clock, at the quickest pong */
};

/* Call it at each tick until it returns false. A ping that wants a filler goes with one. */
bool dg_pinger_next(struct dg_pinger *pinger, uint64_t now_ns, struct dg_ping *ping);

/* `own` and `clock_us` are this end's, now. */
void dg_pinger_hear(struct dg_pinger *pinger, const struct dg_pong *pong, struct dg_link_end own,
                    uint64_t now_ns, uint64_t clock_us);

bool dg_pinger_is_over(const struct dg_pinger *pinger, uint64_t now_ns);

struct dg_link_facts dg_pinger_result(const struct dg_pinger *pinger);

#endif
