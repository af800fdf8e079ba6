/* A path's round-trip time, estimated as in RFC 9002. */
#ifndef DESKGRID_UDPCONFIRM_RTT_H
#define DESKGRID_UDPCONFIRM_RTT_H

#include <stdbool.h>
#include <stdint.h>

struct dg_rtt {
    bool measured; /* otherwise the figures are a guess */
    uint64_t latest_ns, smoothed_ns, variation_ns;
    uint64_t min_ns; /* of the last 10 to 20 seconds */
    uint64_t period_min_ns, period_end_ns;
    uint64_t stall_end_ns; /* when the first of a run of outliers came, or 0 */
};

/* A guess of 0 means that nothing is known. */
void dg_rtt_init(struct dg_rtt *rtt, uint64_t guess_ns);

/* `ack_delay_ns` is the part of the sample for which the peer says it held the ACK. Returns
 * false for a sample that is left out, since it seems to span a time when either end stood still.
 */
bool dg_rtt_add(struct dg_rtt *rtt, uint64_t now_ns, uint64_t sample_ns, uint64_t ack_delay_ns);

/* How long to wait for an ACK, after that many probes in vain. */
uint64_t dg_rtt_timeout_ns(const struct dg_rtt *rtt, unsigned probes);

#endif
