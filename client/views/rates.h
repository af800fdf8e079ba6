/* How fast jobs get on, from a series of listings. */
#ifndef DESKGRID_VIEWS_RATES_H
#define DESKGRID_VIEWS_RATES_H

#include "base/map.h"
#include "protocol/views.h"

/* Start from {0}. */
struct dg_rates {
    struct dg_map by_job; /* the running ones */
};

unsigned dg_ended_tasks(const struct dg_job_view *job);

void dg_rates_update(struct dg_rates *rates, const struct dg_job_views *jobs, uint64_t now_ns);

/* Tasks that end in a second: lately or, after only one listing, since the job's start. `now_s` is
 * since 1970. 0 if unknown. */
double dg_rates_get(const struct dg_rates *rates, const struct dg_job_view *job, uint64_t now_s);

void dg_rates_free(struct dg_rates *rates);

#endif
