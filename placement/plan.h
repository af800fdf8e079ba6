/* The inside of a plan. */
#ifndef DESKGRID_PLACEMENT_PLAN_H
#define DESKGRID_PLACEMENT_PLAN_H

#include <deskgrid/placement.h>

enum {
    DG_MAX_RANKS = 1 << 20,
};

struct dg_plan_link {
    uint32_t from, to; /* never equal */
    double weight, bytes;
};

struct dg_plan {
    size_t ranks;
    struct dg_plan_link *links; /* as they were added, so with repeats */
    size_t link_count, link_capacity;
};

/* A plan arranged for walking: rank r's links are links[first[r]] up to links[first[r + 1]], by
 * destination, with repeats added up. */
struct dg_graph {
    size_t ranks;
    size_t *first;
    struct dg_plan_link *links;
};

/* Returns 0 or -ENOMEM. Free the graph in either case. */
int dg_graph_build(struct dg_graph *graph, const struct dg_plan *plan);
void dg_graph_free(struct dg_graph *graph);

#endif
