/* Groups the places by k-means on their distances to some landmarks. */
#include "placement/best/regions.h"

#include <errno.h>

enum {
    LANDMARKS = 48,
    ROUNDS = 6,
};

struct bearings {
    float to[LANDMARKS];
};

struct grouping {
    struct dg_regions *regions;
    const struct dg_model *model;
    struct bearings *places, centres[DG_REGIONS];
    float *misfit; /* of each place, at the nearest centre so far */
};

/* A slow access link adds the same to all of a host's distances. That matters less than where the
 * host is, since some rank must pay it, so most of it is taken off. */
static struct bearings take_bearings(const struct dg_model *model, uint32_t place)
{
    const float *row = dg_term_row(model, &model->guide, place);
    struct bearings bearings;
    float mean = 0;

    for (size_t i = 0; i < LANDMARKS; i++) {
        bearings.to[i] = row[i * model->places / LANDMARKS];
        mean += bearings.to[i] / LANDMARKS;
    }
    for (size_t i = 0; i < LANDMARKS; i++)
        bearings.to[i] -= 0.7F * mean;
    return bearings;
}

/* The region takes the places that are nearer to its centre than to any earlier one. */
static void claim(const struct grouping *g, uint8_t region)
{
    for (uint32_t place = 0; place < g->model->places; place++) {
        float misfit = 0;

        for (size_t i = 0; i < LANDMARKS; i++)
            misfit += fabsf(g->places[place].to[i] - g->centres[region].to[i]);
        if (region == 0 || misfit < g->misfit[place]) {
            g->misfit[place] = misfit;
            g->regions->of_place[place] = region;
        }
    }
}

/* Any place, and more likely one that fits its region badly. */
static uint32_t choose_centre(const struct grouping *g, uint64_t *random)
{
    double left = 0;
    uint32_t place = 0;

    for (uint32_t i = 0; i < g->model->places; i++)
        left += g->misfit[i];
    left *= dg_prng_fraction(random);
    while (place + 1 < g->model->places && (left -= g->misfit[place]) >= 0)
        place++;
    return place;
}

static void move_centres(struct grouping *g)
{
    float count[DG_REGIONS] = {0};

    for (uint32_t place = 0; place < g->model->places; place++) {
        const uint8_t region = g->regions->of_place[place];
        float *centre = g->centres[region].to;

        count[region]++;
        for (size_t i = 0; i < LANDMARKS; i++)
            centre[i] += (g->places[place].to[i] - centre[i]) / count[region];
    }
}

static void add_place(struct dg_regions *regions, const struct dg_model *model, uint32_t place)
{
    const float *row = dg_term_row(model, &model->guide, place);
    const float slots = (float)dg_model_capacity(model, place);
    const uint8_t region = regions->of_place[place];

    regions->slots[region] += slots;
    regions->handicap[region] += slots * model->handicap[place];
    for (uint32_t other = 0; other < model->places; other++)
        regions->distance[region][regions->of_place[other]] +=
            slots * (float)(dg_model_capacity(model, other) - (other == place)) * row[other];
}

/* A region of one slot has no distance within. It is given that to its nearest neighbour and back,
 * so that nothing is gained by crowding it. */
static void take_means(struct dg_regions *regions, size_t region)
{
    const float slots = regions->slots[region];
    float *row = regions->distance[region], nearest = INFINITY;

    regions->handicap[region] /= DG_MAX(slots, 1);
    for (size_t other = 0; other < DG_REGIONS; other++) {
        const float pairs = slots * (regions->slots[other] - (float)(other == region));

        if (pairs > 0) {
            row[other] /= pairs;
            nearest = DG_MIN(nearest, row[other]);
        }
    }
    if (slots == 1)
        row[region] = 2 * nearest;
}

int dg_regions_find(struct dg_regions *regions, struct dg_search *search, struct dg_arena *arena)
{
    const struct dg_model *model = search->model;
    struct grouping g = {regions, model, dg_arena_array(arena, model->places, sizeof *g.places),
                         .misfit = dg_arena_array(arena, model->places, sizeof *g.misfit)};

    *regions = (struct dg_regions){.of_place = dg_arena_array(arena, model->places, 1)};
    if (arena->failed)
        return -ENOMEM;
    for (uint32_t place = 0; place < model->places; place++)
        g.places[place] = take_bearings(model, place);
    for (int round = 0; round < ROUNDS; round++) {
        for (unsigned region = 0; region < DG_REGIONS; region++) {
            if (round == 0)
                g.centres[region] = g.places[choose_centre(&g, &search->random)];
            claim(&g, (uint8_t)region);
        }
        move_centres(&g);
    }
    for (uint32_t place = 0; place < model->places; place++)
        add_place(regions, model, place);
    for (size_t region = 0; region < DG_REGIONS; region++)
        take_means(regions, region);
    dg_effort_spend(search->effort,
                    model->places * (2.0 * model->places + ROUNDS * DG_REGIONS * LANDMARKS));
    return 0;
}
