/* What an item has lately cost on each rank, under one split, and how far to trust that. */
#ifndef DESKGRID_AGENT_COSTS_H
#define DESKGRID_AGENT_COSTS_H

#include <stdint.h>

#include "agent/analysis.h"
#include "base/arena.h"

enum {
    DG_COSTS_KEPT = 64, /* looks */
};

struct dg_costs {
    unsigned ranks;
    size_t looks; /* under this split; set it to 0 after a move */

    /* The window: the latest looks, summed up. */
    struct dg_moments *item_ns; /* by rank */
    struct dg_moments iteration_ns;

    /* Its own: */
    double *past_item_ns; /* a ring of looks, each by rank */
    double past_iteration_ns[DG_COSTS_KEPT];
    double *first_item_ns;     /* by rank: the lesser of the first two looks */
    struct dg_moments *noises; /* by rank, relative; they outlast a move */
};

/* Look at the arena's `failed` afterwards. */
void dg_costs_init(struct dg_costs *costs, unsigned ranks, struct dg_arena *arena);

/* Takes a look. `busy_ns` is by rank, and both times are for one iteration. */
void dg_costs_add(struct dg_costs *costs, const int64_t *split, const double *busy_ns,
                  double iteration_ns);

/* Makes the window hold no look, and adds the look of that age to it; the latest has age 0. */
void dg_costs_empty_window(struct dg_costs *costs);
void dg_costs_widen_window(struct dg_costs *costs, size_t age);

/* How far the window's mean for that rank may be off: about three standard errors. */
double dg_costs_error_ns(const struct dg_costs *costs, unsigned rank);

/* The least that an item can be taken to cost there, by the window and by the latest look. */
double dg_costs_least_ns(const struct dg_costs *costs, unsigned rank);

/* Whether some rank's time has changed by more than `change_ns` since the first looks, in both of
 * the latest two. */
bool dg_costs_have_changed(const struct dg_costs *costs, const int64_t *split, double change_ns);

#endif
