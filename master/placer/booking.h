/* Finding a sub-network for a gang that needs speeds or bandwidths. There is no ledger: what is
 * reserved is what the running gangs need, where their ranks are. So it is taken when a gang
 * starts, given back when that ends, and comes back with it after a restart. */
#ifndef DESKGRID_PLACER_BOOKING_H
#define DESKGRID_PLACER_BOOKING_H

#include <deskgrid/reservation.h>

#include "scheduler/scheduler.h"
#include "survey/chart.h"

/* Start from {0}. */
struct dg_booking {
    struct dg_subnet *request;
    struct dg_subnet
        *pool; /* by the chart's hosts; its bandwidths are the reserved ones at first */
    bool *usable;
    bool is_uniform; /* any rank could take any other's slave */
    struct dg_arena arena;
};

/* On the loop: copies the needs, and what is reserved of the openings. */
int dg_booking_open(struct dg_booking *booking, const struct dg_job_spec *spec,
                    const struct dg_scheduler *scheduler, const struct dg_chart *chart,
                    const struct dg_opening *openings, size_t count, struct dg_error *error);

/* Once, on any thread, when the chart is drawn. As dg_subnet_find. */
int dg_booking_find(struct dg_booking *booking, const struct dg_chart *chart,
                    struct dg_subnet_search search, size_t *host_of, struct dg_error *error);

void dg_booking_free(struct dg_booking *booking);

#endif
