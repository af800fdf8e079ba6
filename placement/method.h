/* The placement methods. Each fills in host_of, and returns 0 or -ENOMEM. */
#ifndef DESKGRID_PLACEMENT_METHOD_H
#define DESKGRID_PLACEMENT_METHOD_H

#include "placement/hosts.h"
#include "placement/plan.h"

/* There is at least one rank, and a slot for each. */
struct dg_problem {
    const struct dg_hosts *hosts;
    double worst_latency_us;
    uint64_t slot_count;
    struct dg_graph graph;
    uint64_t seed;
};

int dg_place_cid(const struct dg_problem *problem, size_t *host_of);
int dg_place_random(const struct dg_problem *problem, size_t *host_of);

#endif
