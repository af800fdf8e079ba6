/* Where the ranks of a group are. It lines them up so that each host, site and region is a range of
 * consecutive *positions*; ranks that were placed in blocks keep their order. A layout is made once
 * for a group, so that planning a collective need not look at every rank. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_LAYOUT_H
#define DESKGRID_MINIMPI_COLLECTIVES_LAYOUT_H

#include "minimpi/collectives/network.h"

/* From `first` up to, but not including, `end`. */
struct mm_range {
    int first, end;
};

static inline int mm_range_size(struct mm_range range)
{
    return range.end - range.first;
}

static inline bool mm_range_has(struct mm_range range, int number)
{
    return number >= range.first && number < range.end;
}

static inline bool mm_range_covers(struct mm_range outer, struct mm_range inner)
{
    return inner.first >= outer.first && inner.end <= outer.end;
}

/* Half 0 or 1 of a range of two or more. This one rule groups the terms of every reduction. It cuts
 * at a multiple of the largest power of two in the size, so that hosts with 2, 4 or 8 ranks each
 * stay whole; the halves are then at worst two to one. */
static inline struct mm_range mm_range_half(struct mm_range range, int half)
{
    const int size = mm_range_size(range), grain = size & -size;
    const int middle = range.first + size / 2 + (size == grain ? 0 : grain / 2 + (size & 1));

    return half ? (struct mm_range){middle, range.end} : (struct mm_range){range.first, middle};
}

/* The group's ranks, hosts, sites or regions: its *units* of one size. */
struct mm_tier {
    int index;
    const struct mm_tier *below; /* NULL for the ranks */
    int units;
    /* For each unit and the end: its first position, and its first unit in the tier below. */
    int *positions, *firsts_below;
    int widest; /* the most units in one unit of the tier above */
    int terms;  /* the most values that one unit has to pass on in a reduction in rank order */
    struct mm_link link;
};

struct mm_layout {
    int size;
    int *rank_at, *position_of;
    /* For each range of ranks that halving gives, the least range of positions that covers it. All
     * ranks are at index 1, and the halves of i are at 2i and 2i + 1. */
    struct mm_range *hulls;
    const struct mm_tier *top;
    /* If there are sites: all hosts as one tier. Crossing a slow link often can save a hop. */
    const struct mm_tier *flat;
    struct mm_tier tiers[MM_TIER_LIMIT], flat_tier;
};

/* NULL if out of memory; release with free(). */
struct mm_layout *mm_layout_new(const struct mm_network *network, const int *world_ranks, int size);

/* The unit that has the position. */
int mm_tier_unit(const struct mm_tier *tier, int position);

static inline struct mm_range mm_tier_positions(const struct mm_tier *tier, struct mm_range units)
{
    return (struct mm_range){tier->positions[units.first], tier->positions[units.end]};
}

static inline struct mm_range mm_tier_members(const struct mm_tier *tier, int unit)
{
    return (struct mm_range){tier->firsts_below[unit], tier->firsts_below[unit + 1]};
}

#endif
