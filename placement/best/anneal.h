/* Simulated annealing that finds its own temperatures. */
#ifndef DESKGRID_PLACEMENT_BEST_ANNEAL_H
#define DESKGRID_PLACEMENT_BEST_ANNEAL_H

#include "placement/best/swaps.h"

enum {
    DG_SURVEY_STAGES = 24,
    DG_MAX_POPULATION = 32,
};

struct dg_annealer {
    struct dg_swaps swaps;
    float temperature[DG_SURVEY_STAGES]; /* falling */
    double excess[DG_SURVEY_STAGES];     /* the cost at each, above that at the end */
    double whole_work;                   /* that the effort allows, at the survey's pace */
    uint32_t *population;                /* room for `max_population` copies of slot_of */
    uint32_t max_population;
};

int dg_annealer_init(struct dg_annealer *annealer, struct dg_search *search,
                     struct dg_arena *arena);

/* Comes first. Cools quickly through every temperature, and returns the cost that this reaches. */
double dg_anneal_survey(struct dg_annealer *annealer, double until);

/* How many layouts there is time to anneal slowly, side by side; at least 1. */
uint32_t dg_anneal_population(const struct dg_annealer *annealer, double until);

/* From a heat that leaves little of the best layout. Returns 0 or -ENOMEM. */
int dg_anneal_afresh(struct dg_annealer *annealer, double until);

/* From heats that keep its outline. */
void dg_anneal_best(struct dg_annealer *annealer, double until);

#endif
