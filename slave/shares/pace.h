/* How much of a bag a seat is dealt at once, and when results leave. It decides without I/O. */
#ifndef DESKGRID_SLAVE_SHARES_PACE_H
#define DESKGRID_SLAVE_SHARES_PACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
struct dg_pace {
    uint64_t mean_ns; /* of recent units; 0 before the first */
};

void dg_pace_note(struct dg_pace *pace, uint64_t run_us);

/* How many more units go to a seat that has `dealt`, of those that wait for any of `seats`. */
size_t dg_pace_deal(const struct dg_pace *pace, size_t dealt, size_t waiting, unsigned seats);

/* Whether results must leave now, since they are the request for more. `unfinished` counts units
 * that run too. */
bool dg_pace_is_running_dry(size_t results, size_t unfinished, unsigned seats);

#endif
