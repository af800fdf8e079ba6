/* Measuring a bandwidth by timing ever larger letters, until two have kept the link busy for long
 * enough. The earlier ones get the transport up to speed. It does no I/O. */
#ifndef DESKGRID_SLAVE_LINKS_BANDWIDTH_H
#define DESKGRID_SLAVE_LINKS_BANDWIDTH_H

#include <stdbool.h>
#include <stdint.h>

/* Start from {0}. */
struct dg_bandwidth_run {
    unsigned size;          /* of the letter that is under way */
    uint64_t sent_ns;       /* for the caller to set */
    uint64_t last_kb_per_s; /* of the letter before */
    bool was_long;
    uint64_t kb_per_s; /* 0 until it is over */
};

/* Returns the size of the next letter. */
unsigned dg_bandwidth_next_size(struct dg_bandwidth_run *run);

/* Its answer has come. Returns whether another letter is to follow. */
bool dg_bandwidth_hear(struct dg_bandwidth_run *run, uint64_t arrival_ns, uint64_t rtt_ns);

#endif
