/* A placement problem in the form that searches want.
 *
 * Ranks sit in slots, and slots that are interchangeable form a "place": one host, or several that
 * the table cannot tell apart. Each pair of ranks that talk has one arc in each direction, and the
 * cost of the pair is the same from either end: the sum, over the terms, of the arc's weight times
 * the distance from this end's place to the other's. */
#ifndef DESKGRID_PLACEMENT_BEST_MODEL_H
#define DESKGRID_PLACEMENT_BEST_MODEL_H

#include "placement/best/shortlist.h"

#define DG_NONE UINT32_MAX

enum {
    DG_MAX_TERMS = 4, /* latency and bandwidth, each with a symmetric and an antisymmetric part */
};

struct dg_term {
    float *weight;   /* for each arc */
    float *distance; /* from each place to each */
};

struct dg_model {
    uint32_t ranks, places, slots;
    uint32_t *first_arc, *partner; /* rank r has the arcs from first_arc[r] to first_arc[r + 1] */
    uint32_t *first_slot;          /* likewise for each place */
    uint32_t *place_of_slot, *host_of_slot;

    struct dg_term terms[DG_MAX_TERMS];
    unsigned term_count;
    struct dg_term guide; /* one symmetric term that stands for all, for heuristics */
    float *handicap;      /* for each place, what its slowness costs each rank */

    uint32_t *nearest; /* for each place, the `near_count` nearest in order, with itself */
    uint32_t near_count;
};

/* What one rank pays for a slowness of 1, in the unit of dg_problem_cost. */
double dg_slowness_cost(const struct dg_problem *problem);

/* These return 0 or -ENOMEM. */
int dg_model_build(struct dg_model *model, const struct dg_problem *problem,
                   const struct dg_shortlist *list, struct dg_arena *arena);

/* The first step of that: makes the places and their slots. */
int dg_model_find_places(struct dg_model *model, const struct dg_problem *problem,
                         const struct dg_shortlist *list, struct dg_arena *arena);

static inline const float *dg_term_row(const struct dg_model *model, const struct dg_term *term,
                                       uint32_t place)
{
    return term->distance + (size_t)place * model->places;
}

static inline uint32_t dg_model_degree(const struct dg_model *model, uint32_t rank)
{
    return model->first_arc[rank + 1] - model->first_arc[rank];
}

static inline uint32_t dg_model_capacity(const struct dg_model *model, uint32_t place)
{
    return model->first_slot[place + 1] - model->first_slot[place];
}

#endif
