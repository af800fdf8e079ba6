/* How fast a machine is, and how much of it other programs use. */
#ifndef DESKGRID_SLAVE_MACHINE_GAUGE_H
#define DESKGRID_SLAVE_MACHINE_GAUGE_H

#include <stdbool.h>
#include <stdint.h>

#include "machine/ticks.h"

/* Of one core, by a benchmark of about 4 ms. It goes by processor time, so load does not count. */
unsigned dg_gauge_speed(void);

/* Start from {0}. */
struct dg_gauge {
    unsigned load;   /* in percent */
    bool has_worked; /* the caller sets it when the slave takes work, which is no load */
    struct dg_ticks ticks;
    uint64_t read_ns;
};

/* Returns whether `load` has changed, which it does only by a large step. */
bool dg_gauge_read_load(struct dg_gauge *gauge, bool has_work);

#endif
