/* What the parts of the "best" method share. Each works on the current layout until its share of
 * the effort is used, and offers what it finds; the cheapest offer is the result. */
#ifndef DESKGRID_PLACEMENT_BEST_SEARCH_H
#define DESKGRID_PLACEMENT_BEST_SEARCH_H

#include "base/prng.h"
#include "placement/best/model.h"
#include "placement/effort.h"

struct dg_search {
    const struct dg_model *model;
    struct dg_effort *effort;
    uint64_t random;

    uint32_t *slot_of, *place_of; /* for each rank */
    uint32_t *rank_in;            /* for each slot, or DG_NONE */
    uint32_t *taken;              /* for each place, while a layout is being built */

    uint32_t *best_slot_of;
    double best_cost;
};

int dg_search_init(struct dg_search *search, const struct dg_model *model, struct dg_effort *effort,
                   struct dg_arena *arena);

/* To build a layout: clear it, and put each rank in a place that has room. */
void dg_search_clear(struct dg_search *search);
void dg_search_put(struct dg_search *search, uint32_t rank, uint32_t place);

double dg_search_cost(const struct dg_search *search);

/* Keeps the layout if it is the cheapest so far, and returns its cost. */
double dg_search_offer(struct dg_search *search);

/* Makes a copy of slot_of the current layout. */
void dg_search_load(struct dg_search *search, const uint32_t *slot_of);

/* The parts, which return 0 or -ENOMEM. The first always offers a layout; the others return
 * DG_UNSUITED at once unless the job has their size or shape. */
#define DG_UNSUITED 1
int dg_search_divide(struct dg_search *search, double until);
int dg_search_exhaust(struct dg_search *search);
int dg_search_hubs(struct dg_search *search, double until);
int dg_search_tour(struct dg_search *search, double until);

/* From 0 to limit - 1, from 32 random bits and without a division. */
static inline uint32_t dg_scale_bits(uint64_t bits, uint32_t limit)
{
    return (uint32_t)((bits & UINT32_MAX) * limit >> 32);
}

static inline uint32_t dg_search_below(struct dg_search *search, uint32_t limit)
{
    return dg_scale_bits(dg_prng_next(&search->random), limit);
}

/* One of the places nearest to this one, more often a nearer one, from 16 random bits. */
static inline uint32_t dg_model_near(const struct dg_model *model, uint32_t place, uint64_t bits)
{
    const uint32_t index = (uint32_t)((bits & 0xff) * (bits >> 8 & 0xff)) * model->near_count >> 16;

    return model->nearest[(size_t)place * model->near_count + index];
}

#endif
