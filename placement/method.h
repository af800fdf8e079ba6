/* The placement methods. Each fills in host_of, and returns 0 or -ENOMEM. */
#ifndef DESKGRID_PLACEMENT_METHOD_H
#define DESKGRID_PLACEMENT_METHOD_H

#include "placement/hosts.h"
#include "placement/plan.h"

/* There is at least one rank, and a slot for each. */
struct dg_problem {
    const struct dg_hosts *hosts;
    struct dg_delays delays;
    uint64_t slot_count;
    struct dg_graph graph;
    struct dg_place_options options;
};

int dg_place_best(const struct dg_problem *problem, size_t *host_of);
int dg_place_cid(const struct dg_problem *problem, size_t *host_of);
int dg_place_mutate_cid(const struct dg_problem *problem, size_t *host_of);
int dg_place_mutate_random(const struct dg_problem *problem, size_t *host_of);
int dg_place_random(const struct dg_problem *problem, size_t *host_of);

double dg_links_cost(const struct dg_delays *delays, const struct dg_plan_link *links, size_t count,
                     const size_t *host_of);

static inline double dg_problem_cost(const struct dg_problem *problem, const size_t *host_of)
{
    const struct dg_graph *graph = &problem->graph;

    return dg_links_cost(&problem->delays, graph->links, graph->first[graph->ranks], host_of);
}

#endif
