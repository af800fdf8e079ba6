#include "rehearsal_grid.h"

#include "testing.h"

#include <stdlib.h>

#include "base/prng.h"

struct mm_layout *grid_layout(const struct grid *grid, int first, int count)
{
    int *world_ranks = test_malloc(count * sizeof *world_ranks);

    for (int rank = 0; rank < count; rank++)
        world_ranks[rank] = first + rank;

    struct mm_layout *layout = mm_layout_new(grid->network, world_ranks, count);
    test_free(world_ranks);
    return layout;
}

static struct grid empty_grid(int ranks)
{
    return (struct grid){.ranks = ranks,
                         .host_of = test_calloc(ranks, sizeof(unsigned)),
                         .site_of = test_calloc(ranks, sizeof(unsigned))};
}

static void survey(struct grid *grid, unsigned hosts, float *rtt_us, float *bytes_per_s)
{
    const struct dg_rank_network table = {hosts, grid->host_of, rtt_us, bytes_per_s};

    grid->network = mm_network_new(&table, grid->ranks, true);
    grid->layout = grid_layout(grid, 0, grid->ranks);
    test_free(rtt_us);
    test_free(bytes_per_s);
}

struct grid grid_regular(struct grid_plan plan)
{
    const int hosts = plan.sites * plan.hosts_each;
    struct grid grid = empty_grid(hosts * plan.ranks_each);
    float *rtt_us = test_calloc(hosts * hosts, sizeof *rtt_us);

    for (int rank = 0; rank < grid.ranks; rank++) {
        grid.host_of[rank] = plan.is_dealt ? rank % hosts : rank / plan.ranks_each;
        grid.site_of[rank] = grid.host_of[rank] / plan.hosts_each;
    }
    for (int a = 0; a < hosts; a++)
        for (int b = 0; b < hosts; b++)
            rtt_us[a * hosts + b] =
                a / plan.hosts_each == b / plan.hosts_each ? plan.near_rtt_us : plan.far_rtt_us;
    survey(&grid, hosts, rtt_us, NULL);
    return grid;
}

static float noisy(double value, uint64_t *seed)
{
    return dg_prng_below(seed, 8) ? (float)(value * (1 + dg_prng_fraction(seed))) : 0;
}

struct grid grid_random(int ranks, uint64_t *seed)
{
    const unsigned hosts =
        1 + (unsigned)dg_prng_below(seed, dg_prng_below(seed, 2) ? 5 : 3 * ranks);
    const unsigned sites = 1 + (unsigned)dg_prng_below(seed, 6);
    const uint64_t stay = dg_prng_below(seed, 5);
    const double near_us = 50 << dg_prng_below(seed, 8),
                 rate = 1e5 * (1 << dg_prng_below(seed, 14));
    struct grid grid = empty_grid(ranks);
    float *rtt_us = test_calloc(hosts * hosts, sizeof *rtt_us);
    float *rates = test_calloc(hosts * hosts, sizeof *rates);

    for (int rank = 0; rank < ranks; rank++) {
        grid.host_of[rank] = rank > 0 && dg_prng_below(seed, 1 + stay)
                                 ? grid.host_of[rank - 1]
                                 : (unsigned)dg_prng_below(seed, hosts);
        grid.site_of[rank] = grid.host_of[rank] % sites;
    }
    for (unsigned pair = 0; pair < hosts * hosts; pair++) {
        const unsigned a = pair / hosts % sites, b = pair % hosts % sites;

        rtt_us[pair] = noisy(near_us * (a == b ? 1 : a % 2 == b % 2 ? 20 : 400), seed);
        rates[pair] = noisy(rate, seed);
    }
    survey(&grid, hosts, rtt_us, rates);
    return grid;
}

void grid_free(struct grid *grid)
{
    test_free(grid->host_of);
    test_free(grid->site_of);
    free(grid->network);
    free(grid->layout);
}
