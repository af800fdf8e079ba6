#include "minimpi/collectives/layout.h"

#include <stdlib.h>

#include "base/macros.h"

/* A rank, and in each tier the lowest rank of its unit. */
struct address {
    int lowest[MM_TIER_LIMIT];
};

static int by_address(const void *left, const void *right)
{
    const struct address *a = left, *b = right;
    int tier = MM_TIER_LIMIT - 1;

    while (tier > MM_RANK_TIER && a->lowest[tier] == b->lowest[tier])
        tier--;
    return a->lowest[tier] - b->lowest[tier];
}

/* By position; NULL if out of memory. */
static struct address *line_up(const struct mm_network *network, const int *world_ranks, int size)
{
    struct address *addresses = calloc(size, sizeof *addresses);
    int *lowest = malloc(network->hosts * sizeof *lowest);

    if (!addresses || !lowest) {
        free(addresses);
        free(lowest);
        return NULL;
    }
    for (int tier = MM_HOST_TIER; tier < network->tiers; tier++) {
        const unsigned *unit_of = network->unit_of[tier];

        for (int rank = size - 1; rank >= 0; rank--)
            lowest[unit_of[network->host_of[world_ranks[rank]]]] = rank;
        for (int rank = 0; rank < size; rank++)
            addresses[rank].lowest[tier] = lowest[unit_of[network->host_of[world_ranks[rank]]]];
    }
    for (int rank = 0; rank < size; rank++)
        addresses[rank].lowest[MM_RANK_TIER] = rank;
    free(lowest);
    qsort(addresses, size, sizeof *addresses, by_address);
    return addresses;
}

static void find_units(struct mm_tier *tier, const struct address *addresses, int size)
{
    for (int position = 0; position < size; position++)
        if (position == 0 ||
            addresses[position].lowest[tier->index] != addresses[position - 1].lowest[tier->index])
            tier->positions[tier->units++] = position;
    tier->positions[tier->units] = size;
    tier->widest = tier->units;
}

static void join_tiers(struct mm_tier *tier, struct mm_tier *below)
{
    tier->below = below;
    below->widest = 0;
    tier->firsts_below[0] = 0;
    for (int unit = 1, member = 0; unit <= tier->units; unit++) {
        while (below->positions[member] < tier->positions[unit])
            member++;
        tier->firsts_below[unit] = member;
        below->widest = DG_MAX(below->widest, member - tier->firsts_below[unit - 1]);
    }
}

static struct mm_range find_hulls(struct mm_layout *layout, int index, struct mm_range ranks)
{
    struct mm_range hull = {layout->position_of[ranks.first], layout->position_of[ranks.first] + 1};

    for (int half = 0; half < 2 && mm_range_size(ranks) > 1; half++) {
        const struct mm_range part =
            find_hulls(layout, 2 * index + half, mm_range_half(ranks, half));

        hull = (struct mm_range){DG_MIN(hull.first, part.first), DG_MAX(hull.end, part.end)};
    }
    return layout->hulls[index] = hull;
}

/* Counts for each unit the largest ranges of ranks that lie within it, and returns the most. */
static int count_terms(const struct mm_layout *layout, const struct mm_tier *tier, int index,
                       int *counts)
{
    const struct mm_range hull = layout->hulls[index];
    const int unit = mm_tier_unit(tier, hull.first);

    if (hull.end <= tier->positions[unit + 1])
        return ++counts[unit];

    const int lower = count_terms(layout, tier, 2 * index, counts);
    const int upper = count_terms(layout, tier, 2 * index + 1, counts);
    return DG_MAX(lower, upper);
}

static void choose_tops(struct mm_layout *layout, int tiers)
{
    const struct mm_tier *hosts = &layout->tiers[MM_HOST_TIER], *top = &layout->tiers[tiers - 1];

    while (top->below && top->units == 1)
        top = top->below;
    layout->top = top;
    if (top->index <= MM_HOST_TIER || top->units == hosts->units)
        return;
    layout->flat_tier = *hosts;
    layout->flat_tier.widest = hosts->units;
    layout->flat_tier.link = top->link;
    /* The hosts of a site would share its link. */
    layout->flat_tier.link.byte_ps *= (hosts->units - 1) / top->units + 1;
    layout->flat = &layout->flat_tier;
}

static int *take(int **numbers, size_t count)
{
    *numbers += count;
    return *numbers - count;
}

static void fill(struct mm_layout *layout, const struct mm_network *network,
                 const struct address *addresses, int *numbers)
{
    const int size = layout->size;

    layout->rank_at = take(&numbers, size);
    layout->position_of = take(&numbers, size);
    for (int position = 0; position < size; position++) {
        layout->rank_at[position] = addresses[position].lowest[MM_RANK_TIER];
        layout->position_of[layout->rank_at[position]] = position;
    }
    find_hulls(layout, 1, (struct mm_range){0, size});

    for (int index = 0; index < network->tiers; index++) {
        struct mm_tier *tier = &layout->tiers[index];

        *tier = (struct mm_tier){.index = index, .link = network->links[index]};
        tier->positions = take(&numbers, size + 1);
        tier->firsts_below = take(&numbers, size + 1);
        find_units(tier, addresses, size);
        /* Borrows an array that is still zero. */
        tier->terms = count_terms(layout, tier, 1, tier->firsts_below);
        if (index > MM_RANK_TIER)
            join_tiers(tier, tier - 1);
    }
    choose_tops(layout, network->tiers);
}

struct mm_layout *mm_layout_new(const struct mm_network *network, const int *world_ranks, int size)
{
    size_t hulls = 2;

    while (hulls < 2 * (size_t)size)
        hulls *= 2;

    const size_t numbers = 2 * (size + (size_t)1) * (network->tiers + 1);
    struct address *addresses = line_up(network, world_ranks, size);
    struct mm_layout *layout =
        addresses
            ? calloc(1, sizeof *layout + hulls * sizeof *layout->hulls + numbers * sizeof(int))
            : NULL;
    if (layout) {
        layout->size = size;
        layout->hulls = (struct mm_range *)(layout + 1);
        fill(layout, network, addresses, (int *)(layout->hulls + hulls));
    }
    free(addresses);
    return layout;
}

int mm_tier_unit(const struct mm_tier *tier, int position)
{
    struct mm_range units = {0, tier->units};

    if (tier->index == MM_RANK_TIER)
        return position;
    while (mm_range_size(units) > 1) {
        const int middle = units.first + mm_range_size(units) / 2;

        if (position < tier->positions[middle])
            units.end = middle;
        else
            units.first = middle;
    }
    return units.first;
}
