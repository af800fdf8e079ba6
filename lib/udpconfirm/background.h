/* Learns how many packets a path loses whatever the load, and notices losses beyond that. A run of
 * lost packets counts as about one. */
#ifndef DESKGRID_UDPCONFIRM_BACKGROUND_H
#define DESKGRID_UDPCONFIRM_BACKGROUND_H

#include <stdbool.h>

/* What one round trip brought. Calm packets met no full queue. */
struct dg_tally {
    double packets, calm_packets, calm_losses;
};

struct dg_background {
    double packets, losses, lossy_rounds; /* calm ones; all three fade */
    double excess;                        /* recent losses that the background does not explain */
};

void dg_background_init(struct dg_background *background);

void dg_background_learn(struct dg_background *background, const struct dg_tally *tally);

void dg_background_acked(struct dg_background *background, double packets);

/* Returns whether losses are now clearly beyond the background. If so, it starts counting anew. */
bool dg_background_lost(struct dg_background *background, bool continues_a_run);

/* The share of packets that is lost. */
double dg_background_rate(const struct dg_background *background);

/* One loss may have been misjudged, so it takes two. */
static inline bool dg_background_is_lossy(const struct dg_background *background)
{
    return background->lossy_rounds >= 1.5;
}

#endif
