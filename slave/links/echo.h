/* Measuring the round trip between two slaves in three messages. Each of the second and third says
 * how long its sender held the one before, so both ends learn the figure with no common clock:
 *
 *   leader    --1-->   follower
 *   leader    <--2--   follower    the leader has a sample
 *   leader    --3-->   follower    the follower has a sample
 *
 * It does no I/O, and the caller supplies the time. */
#ifndef DESKGRID_SLAVE_LINKS_ECHO_H
#define DESKGRID_SLAVE_LINKS_ECHO_H

#include "protocol/message.h"

enum {
    DG_ECHO_SAMPLES = 5,
};

/* One end's state. Start from {0}. */
struct dg_echo {
    uint64_t samples_ns[DG_ECHO_SAMPLES];
    uint64_t taken; /* ever */
    uint64_t round, sent_ns;
    unsigned awaited_step;
    uint64_t outlier_ns; /* the last round trip, if it was left out */
};

/* Begins a round, and gives up the one before. A warm-up round gives no samples. */
struct dg_probe dg_echo_lead(struct dg_echo *echo, bool warm_up, uint64_t now_ns);

/* Takes a probe. Returns whether there is an answer, to be sent at once. */
bool dg_echo_hear(struct dg_echo *echo, const struct dg_probe *probe, uint64_t arrival_ns,
                  uint64_t now_ns, struct dg_probe *answer);

/* Of the last DG_ECHO_SAMPLES samples. */
unsigned dg_echo_count(const struct dg_echo *echo);
uint64_t dg_echo_mean_ns(const struct dg_echo *echo);
uint64_t dg_echo_least_ns(const struct dg_echo *echo);

#endif
