#include "agent/costs.h"

#include <math.h>
#include <string.h>

#include "agent/split.h"

/* The standard error that is assumed of a single look, relative, while no noise is known. */
#define FIRST_DOUBT 0.1
/* A relative change up to this always counts as noise in full. */
#define SMALL_CHANGE 0.05

enum {
    NOISE_MEMORY = 16, /* looks */
};

void dg_costs_init(struct dg_costs *costs, unsigned ranks, struct dg_arena *arena)
{
    *costs = (struct dg_costs){
        .ranks = ranks,
        .item_ns = dg_arena_array(arena, ranks, sizeof *costs->item_ns),
        .past_item_ns = dg_arena_array(arena, ranks, DG_COSTS_KEPT * sizeof(double)),
        .first_item_ns = dg_arena_array(arena, ranks, sizeof(double)),
        .noises = dg_arena_array(arena, ranks, sizeof *costs->noises),
    };
}

static size_t slot_at(const struct dg_costs *costs, size_t age)
{
    return (costs->looks - 1 - age) % DG_COSTS_KEPT;
}

static double *look_at(const struct dg_costs *costs, size_t age)
{
    return costs->past_item_ns + slot_at(costs, age) * costs->ranks;
}

/* From one look to the next, and clipped, so that a step is not taken for noise. */
static void note_noise(struct dg_moments *noise, double cost, double previous)
{
    const double change = 2 * fabs(cost - previous) / (cost + previous);

    noise->count = DG_MIN(noise->count, NOISE_MEMORY);
    dg_moments_add(noise,
                   noise->count > 0 ? DG_MIN(change, 3 * noise->mean + SMALL_CHANGE) : change);
}

void dg_costs_add(struct dg_costs *costs, const int64_t *split, const double *busy_ns,
                  double iteration_ns)
{
    costs->looks++;
    costs->past_iteration_ns[slot_at(costs, 0)] = iteration_ns;
    for (unsigned rank = 0; rank < costs->ranks; rank++) {
        const double cost =
            DG_MAX(busy_ns[rank], 1) / (double)DG_MAX(dg_split_count(split, rank), 1);

        look_at(costs, 0)[rank] = cost;
        if (costs->looks <= 2)
            costs->first_item_ns[rank] = fmin(cost, look_at(costs, costs->looks - 1)[rank]);
        if (costs->looks > 1)
            note_noise(&costs->noises[rank], cost, look_at(costs, 1)[rank]);
    }
}

void dg_costs_empty_window(struct dg_costs *costs)
{
    memset(costs->item_ns, 0, costs->ranks * sizeof *costs->item_ns);
    costs->iteration_ns = (struct dg_moments){0};
}

void dg_costs_widen_window(struct dg_costs *costs, size_t age)
{
    dg_moments_add(&costs->iteration_ns, costs->past_iteration_ns[slot_at(costs, age)]);
    for (unsigned rank = 0; rank < costs->ranks; rank++)
        dg_moments_add(&costs->item_ns[rank], look_at(costs, age)[rank]);
}

double dg_costs_error_ns(const struct dg_costs *costs, unsigned rank)
{
    const struct dg_moments *window = &costs->item_ns[rank], *noise = &costs->noises[rank];
    /* Among many ranks, one is always far out by chance. */
    const double sureness = 2.25 + log2(costs->ranks) / 4;

    if (noise->count == 0)
        return sureness * FIRST_DOUBT * window->mean;
    /* At first the noise is a guess. */
    return (sureness + 1.0 / noise->count) / sqrt(window->count) *
           DG_MAX(dg_moments_deviation(window), noise->mean * window->mean);
}

double dg_costs_least_ns(const struct dg_costs *costs, unsigned rank)
{
    return fmin(costs->item_ns[rank].mean - dg_costs_error_ns(costs, rank),
                look_at(costs, 0)[rank]);
}

bool dg_costs_have_changed(const struct dg_costs *costs, const int64_t *split, double change_ns)
{
    for (unsigned rank = 0; costs->looks > 1 && rank < costs->ranks; rank++) {
        const double first = costs->first_item_ns[rank];
        const double change =
            fmin(fabs(look_at(costs, 0)[rank] - first), fabs(look_at(costs, 1)[rank] - first));

        if (change * (double)dg_split_count(split, rank) > change_ns)
            return true;
    }
    return false;
}
