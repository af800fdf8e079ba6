/* Cutting a graph in two parts of given sizes, through edges of the least weight. */
#ifndef DESKGRID_PLACEMENT_BEST_BISECT_H
#define DESKGRID_PLACEMENT_BEST_BISECT_H

#include "placement/best/search.h"

struct dg_cut_graph {
    uint32_t count;
    uint32_t *first_arc, *partner;
    float *weight;
    uint32_t *size; /* of each vertex */
    float *lean;    /* what each vertex costs more on side 1 than on side 0 */
};

int dg_cut_graph_init(struct dg_cut_graph *graph, uint32_t vertices, uint32_t arcs,
                      struct dg_arena *arena);

/* The vertices have size 1. Sets side[v] to 0 for `wanted` of them and to 1 for the others, by the
 * best of several trials. Returns 0 or -ENOMEM. */
int dg_bisect(struct dg_search *search, const struct dg_cut_graph *graph, uint32_t wanted,
              unsigned trials, uint8_t *side);

#endif
