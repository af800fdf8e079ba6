/* Latencies for a pool that is too large to measure pair by pair.
 *
 * Work in rounds: fit an estimate to what is measured, ask it whom each host should probe next, and
 * add the results to the table of measurements. No I/O and no clock; the only error is -ENOMEM. */
#ifndef DESKGRID_ESTIMATE_H
#define DESKGRID_ESTIMATE_H

#include <deskgrid/placement.h>

#ifdef __cplusplus
extern "C" {
#endif

struct dg_estimate;

/* Fits the measured cells of the table, of which there may be none, and keeps no pointer to it. */
int dg_estimate_create(struct dg_estimate **out, const struct dg_hosts *measured, uint64_t seed,
                       struct dg_error *error);

/* Accepts NULL. */
void dg_estimate_free(struct dg_estimate *estimate);

/* The same in both directions. Negative if no chain of measurements joins the two hosts. */
double dg_estimate_latency_us(const struct dg_estimate *estimate, size_t a, size_t b);

/* Writes estimates into the unmeasured pairs of a table of the same hosts. There they pass for
 * measurements, so fit the next estimate to another table. */
void dg_estimate_fill(const struct dg_estimate *estimate, struct dg_hosts *hosts);

/* Chooses up to `count` hosts that `host` has no measurement with, and returns how many: half that
 * seem nearest, since those decide a placement, and half spread over the pool. A host is chosen
 * about as often as it chooses. */
size_t dg_estimate_choose_probes(const struct dg_estimate *estimate, size_t host, size_t *partners,
                                 size_t count);

#ifdef __cplusplus
}
#endif

#endif
