/* Carries the survey out: asks slaves to measure, and keeps the chart of a sampled pool fresh. */
#ifndef DESKGRID_SURVEY_SURVEYOR_H
#define DESKGRID_SURVEY_SURVEYOR_H

#include "base/errand.h"
#include "protocol/courier.h"
#include "scheduler/job.h"
#include "survey/chart.h"

struct dg_surveyor {
    struct dg_survey survey;
    struct dg_chart *chart; /* NULL while all pairs are measured */

    struct dg_courier *courier;
    bool uses_ballast;
    bool is_paused; /* by the master: no more pairs are asked */
    struct dg_timer timer;
    size_t watched; /* the last slave whose connection to the master was looked at */
    struct dg_errand drawing;
    struct dg_chart *draft;
    int drawing_rc;
    uint64_t drawn_news, drawn_ns, drawing_cpu_ns;
};

void dg_surveyor_init(struct dg_surveyor *surveyor, const struct dg_pool *pool,
                      struct dg_courier *courier, bool uses_ballast);
void dg_surveyor_close(struct dg_surveyor *surveyor);

/* For a slave that has come, or has new addresses. */
void dg_surveyor_welcome(struct dg_surveyor *surveyor, struct dg_pool_slave *slave);
void dg_surveyor_hear(struct dg_surveyor *surveyor, const struct dg_pool_slave *slave,
                      const struct dg_measured *measured);

/* Learns bandwidths from a <connections> of a gang's rank on that slave. */
void dg_surveyor_overhear(struct dg_surveyor *surveyor, const struct dg_job *job,
                          const struct dg_pool_slave *slave, const struct dg_message *report);

#endif
