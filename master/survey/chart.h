/* The latencies and bandwidths among some slaves, with estimates where nothing is measured.
 *
 * A chart is sketched on the loop, which copies the survey's figures, and then drawn on any thread,
 * which takes about a second for a thousand slaves. From then on its figures do not change. */
#ifndef DESKGRID_SURVEY_CHART_H
#define DESKGRID_SURVEY_CHART_H

#include <pthread.h>

#include <deskgrid/placement.h>

#include "survey/survey.h"

enum {
    DG_CHART_LIMIT = 2048, /* slaves in that of the whole pool */
};

#define DG_UNCHARTED SIZE_MAX

struct dg_chart {
    size_t count;
    struct dg_pool_slave **slaves; /* by host, and pinned; for the loop alone to look into */
    struct dg_hosts *hosts;
    pthread_mutex_t lock; /* for the hosts' slots and speeds, which each placement sets anew */
    uint32_t *kb_per_s;   /* hosts x hosts; 0 for unknown */
    /* Of a sampled pool: for each host, those that it would be most useful to measure next. */
    size_t (*wishes)[DG_SURVEY_WISHES];
    size_t *wish_counts;

    /* Its own: */
    unsigned references;
    size_t *host_of, pool_count;
    struct dg_reach *reach;
    struct dg_buffer readings;
    uint64_t seed;
    struct dg_arena arena;
};

/* NULL when memory runs out. */
struct dg_chart *dg_chart_sketch(const struct dg_survey *survey,
                                 struct dg_pool_slave *const *slaves, size_t count);
int dg_chart_draw(struct dg_chart *chart, struct dg_error *error);

/* On the loop. The second accepts NULL. */
struct dg_chart *dg_chart_hold(struct dg_chart *chart);
void dg_chart_release(struct dg_chart *chart);

/* DG_UNCHARTED for a slave that it lacks, or if the chart is NULL. */
size_t dg_chart_host(const struct dg_chart *chart, const struct dg_pool_slave *slave);

#endif
