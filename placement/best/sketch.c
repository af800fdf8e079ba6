#include "placement/best/sketch.h"

#include <errno.h>

#include "placement/best/regions.h"
#include "placement/entries.h"
#include "placement/heat.h"

enum {
    NOISE_SIZE = 2048,
    SKETCHES = 4,
    GENERATIONS = 16,
};

/* In temperatures, for each rank too many: the rise in a toll, and in a price with each sweep. */
#define STIFFNESS 0.5F
#define DRIFT 0.05F

struct sketch {
    uint8_t *region_of;       /* for each rank */
    float excess[DG_REGIONS]; /* ranks beyond the slots */
    float price[DG_REGIONS];
};

struct sketcher {
    struct dg_search *search;
    struct dg_regions regions;
    struct sketch sketches[SKETCHES];
    float noise[NOISE_SIZE + DG_REGIONS];
};

/* What one more rank pays. A region with room to spare is free. */
static float toll(const struct sketcher *s, const struct sketch *sketch, size_t region,
                  float temperature)
{
    const float crowding = STIFFNESS * temperature * (sketch->excess[region] + 0.5F);

    return s->regions.slots[region] == 0
               ? 1e30F
               : s->regions.handicap[region] + DG_MAX(sketch->price[region] + crowding, 0);
}

/* Each cost carries its number in its lowest bits, so that one vector minimum finds both. */
static inline uint8_t find_cheapest(const float *costs)
{
    float least = INFINITY;

#pragma omp simd reduction(min : least)
    for (int32_t region = 0; region < DG_REGIONS; region++) {
        const float tagged = dg_bits_float((dg_float_bits(costs[region]) & -DG_REGIONS) | region);

        least = tagged < least ? tagged : least;
    }
    return (uint8_t)(dg_float_bits(least) & (DG_REGIONS - 1));
}

/* With Gumbel noise on the costs, the cheapest region is a draw from Boltzmann's distribution. */
static inline uint8_t draw_region(const struct sketcher *s, const struct sketch *sketch,
                                  uint32_t rank, const float *tolls, float temperature)
{
    const struct dg_model *model = s->search->model;
    const float *noise = s->noise + dg_search_below(s->search, NOISE_SIZE);
    float costs[DG_REGIONS];

    for (size_t region = 0; region < DG_REGIONS; region++)
        costs[region] = tolls[region] + temperature * noise[region];
    for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++) {
        const float *row = s->regions.distance[sketch->region_of[model->partner[arc]]];

#pragma omp simd
        for (size_t region = 0; region < DG_REGIONS; region++)
            costs[region] += model->guide.weight[arc] * row[region];
    }
    return find_cheapest(costs);
}

static void sweep(const struct sketcher *s, struct sketch *sketch, float temperature)
{
    const struct dg_model *model = s->search->model;
    float tolls[DG_REGIONS];

    for (size_t region = 0; region < DG_REGIONS; region++) {
        const float rise = DRIFT * temperature * sketch->excess[region];

        sketch->price[region] = DG_MAX(sketch->price[region] + rise, 0);
        tolls[region] = toll(s, sketch, region, temperature);
    }
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        const uint8_t from = sketch->region_of[rank];

        sketch->excess[from]--;
        tolls[from] = toll(s, sketch, from, temperature);

        const uint8_t to = sketch->region_of[rank] =
            draw_region(s, sketch, rank, tolls, temperature);
        sketch->excess[to]++;
        tolls[to] = toll(s, sketch, to, temperature);
    }
    dg_effort_spend(s->search->effort, 30.0 * model->ranks + 5.0 * model->first_arc[model->ranks]);
}

/* With the crowding charged at the going prices, so that sketches can be compared. */
static double appraise(const struct sketcher *s, const struct sketch *sketch)
{
    const struct dg_model *model = s->search->model;
    double cost = 0;

    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        const float *row = s->regions.distance[sketch->region_of[rank]];

        cost += s->regions.handicap[sketch->region_of[rank]];
        for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++)
            cost += model->guide.weight[arc] * row[sketch->region_of[model->partner[arc]]] / 2;
    }
    for (size_t region = 0; region < DG_REGIONS; region++)
        cost += sketch->price[region] * sketch->excess[region];
    dg_effort_spend(s->search->effort, 2.0 * model->first_arc[model->ranks]);
    return cost;
}

/* Returns the mean of some appraisals in the second half. */
static double cool(const struct sketcher *s, struct sketch *sketch, float hot, float cold,
                   double until)
{
    const struct dg_effort *effort = s->search->effort;
    double sum = 0, count = 0;
    unsigned sweeps = 0;

    for (const double start = effort->used; effort->used < until;) {
        const double share = (effort->used - start) / (until - start);

        sweep(s, sketch, dg_heat_between(hot, cold, share));
        if (share >= 0.5 && sweeps++ % 2 == 0) {
            sum += appraise(s, sketch);
            count++;
        }
    }
    return count > 0 ? sum / count : INFINITY;
}

/* Cools the sketches side by side, and drops the worse ones by degrees. */
static const struct sketch *compete(struct sketcher *s, float hot, float cold, double until)
{
    struct dg_entry order[SKETCHES];
    uint32_t count = SKETCHES;

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct dg_entry){0, i, 0};
    for (int step = 0; step < GENERATIONS; step++) {
        const float from = dg_heat_between(hot, cold, (double)step / GENERATIONS);
        const float to = dg_heat_between(hot, cold, (step + 1.0) / GENERATIONS);
        const double end = dg_effort_share(s->search->effort, 1.0 / (GENERATIONS - step), until);

        for (uint32_t i = 0; i < count; i++)
            order[i].score = cool(s, &s->sketches[order[i].number], from, to,
                                  dg_effort_share(s->search->effort, 1.0 / (count - i), end));
        dg_entries_sort(order, count);
        if (step >= GENERATIONS / 2)
            count -= count / 4;
    }
    return &s->sketches[order[0].number];
}

/* The free place that is nearest to a region, and so within it if one is. */
static uint32_t find_room(const struct sketcher *s, uint8_t region)
{
    const struct dg_search *search = s->search;
    uint32_t chosen = 0;
    float least = INFINITY;

    for (uint32_t place = 0; place < search->model->places && least >= 0; place++) {
        const uint8_t there = s->regions.of_place[place];
        const float distance = there == region ? -1 : s->regions.distance[region][there];

        if (distance < least && search->taken[place] < dg_model_capacity(search->model, place)) {
            least = distance;
            chosen = place;
        }
    }
    return chosen;
}

/* Those who find their region full are seated last, so that they push out nobody else. */
static void lay_out(const struct sketcher *s, const struct sketch *sketch)
{
    struct dg_search *search = s->search;

    dg_search_clear(search);
    for (int late = 0; late < 2; late++) {
        float seen[DG_REGIONS] = {0};

        for (uint32_t rank = 0; rank < search->model->ranks; rank++) {
            const uint8_t region = sketch->region_of[rank];

            if ((++seen[region] > s->regions.slots[region]) == late)
                dg_search_put(search, rank, find_room(s, region));
        }
    }
    dg_effort_spend(search->effort, (double)search->model->ranks * search->model->places);
}

static int prepare(struct sketcher *s, struct dg_arena *arena)
{
    struct dg_search *search = s->search;

    if (dg_regions_find(&s->regions, search, arena) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < DG_LENGTH(s->noise); i++)
        s->noise[i] = dg_heat_log(dg_heat_allowance(1, dg_prng_next(&search->random)));
    for (struct sketch *sketch = s->sketches; sketch < s->sketches + SKETCHES; sketch++) {
        sketch->region_of = dg_arena_array(arena, search->model->ranks, 1);
        if (!sketch->region_of)
            return -ENOMEM;
        for (size_t region = 0; region < DG_REGIONS; region++)
            sketch->excess[region] = -s->regions.slots[region];
        for (uint32_t rank = 0; rank < search->model->ranks; rank++) {
            const uint32_t slot = dg_search_below(search, search->model->slots);

            sketch->region_of[rank] = s->regions.of_place[search->model->place_of_slot[slot]];
            sketch->excess[sketch->region_of[rank]]++;
        }
    }
    return 0;
}

int dg_search_sketch(struct dg_search *search, float hot, float cold, double until)
{
    struct dg_arena arena = {0};
    struct sketcher s = {.search = search};
    const int rc = prepare(&s, &arena);

    if (rc == 0)
        lay_out(&s, compete(&s, hot, cold, until));
    dg_arena_free(&arena);
    return rc;
}
