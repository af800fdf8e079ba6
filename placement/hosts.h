/* The inside of a latency table. */
#ifndef DESKGRID_PLACEMENT_HOSTS_H
#define DESKGRID_PLACEMENT_HOSTS_H

#include <math.h>

#include <deskgrid/placement.h>

enum {
    DG_MAX_HOSTS = 10000,
};

struct dg_hosts {
    size_t count;
    char **names;
    unsigned *slots;
    double *latency_us; /* row by row; NAN where unmeasured; the diagonal is 0 */
};

int dg_hosts_rename(struct dg_hosts *hosts, size_t host, const char *name, struct dg_error *error);

/* Reads the whole table, so ask once. */
double dg_hosts_worst_latency(const struct dg_hosts *hosts);

static inline double dg_hosts_latency(const struct dg_hosts *hosts, size_t from, size_t to,
                                      double worst_us)
{
    double latency_us = hosts->latency_us[from * hosts->count + to];

    if (isnan(latency_us))
        latency_us = hosts->latency_us[to * hosts->count + from];
    return isnan(latency_us) ? worst_us : latency_us;
}

#endif
