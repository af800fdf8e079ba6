/* Reads the length of a path's queue from its round-trip times, allowing for their jitter. */
#ifndef DESKGRID_UDPCONFIRM_GAUGE_H
#define DESKGRID_UDPCONFIRM_GAUGE_H

#include "udpconfirm/ledger.h"

/* Samples in a row that were all above some limit. */
struct dg_streak {
    unsigned samples;
    uint64_t first_sent_ns, first_acked_ns;
    double bytes; /* delivered after the first */
};

struct dg_gauge {
    double least_ns;  /* the lowest sample */
    double empty_ns;  /* what to expect of an empty queue; above the least if there is jitter */
    double usual_ns;  /* over the last few rounds */
    double level_ns;  /* now, without the jitter */
    double trough_ns; /* the lowest level since the controller last looked */
    double proven_ns; /* a queue that has stood, so there is room for it */
    double jitter_ns; /* between one sample and the next */
    double previous_ns;
    struct dg_streak streak;
};

void dg_gauge_init(struct dg_gauge *gauge);

/* Takes rtt->latest_ns. Short packets spend less time on a slow wire, so they set no record. */
void dg_gauge_sample(struct dg_gauge *gauge, const struct dg_rtt *rtt, bool is_short);

void dg_gauge_end_round(struct dg_gauge *gauge, const struct dg_rtt *rtt);

/* How much delay above the least the jitter alone can explain. */
double dg_gauge_noise_ns(const struct dg_gauge *gauge);

/* Whether a packet with this RTT met a queue that was surely not full. */
bool dg_gauge_is_calm(const struct dg_gauge *gauge, double rtt_ns);

/* Adds a delivery to the streak. Once that covers packets sent over `span_ns`, returns the bytes
 * a nanosecond at which the queue lets ours through; until then, 0. */
double dg_gauge_extend_streak(struct dg_gauge *gauge, uint64_t now_ns,
                              const struct dg_delivery *delivery, double span_ns);

#endif
