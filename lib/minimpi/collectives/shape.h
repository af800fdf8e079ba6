/* The cost model: how wide a tree should be in each tier, and about how long an algorithm takes. It
 * looks only at the tiers, so choosing costs the same for any number of ranks. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_SHAPE_H
#define DESKGRID_MINIMPI_COLLECTIVES_SHAPE_H

#include <stddef.h>

#include "minimpi/collectives/layout.h"

enum {
    /* A rank talks to fewer than 32 others in one round, since each costs a connection. */
    MM_HALVINGS_LIMIT = 5,
    MM_WIDTH_LIMIT = 1 << MM_HALVINGS_LIMIT,
    MM_STRIPE_LIMIT = 8,
    /* Larger blocks fill datagrams by themselves, and gain nothing from sharing a message. */
    MM_SMALL_BLOCK_LIMIT = 1024,
};

/* What a tree has to carry. */
struct mm_load {
    size_t bytes;
    bool is_divided; /* each rank has a share of them, not a version of the whole */
    bool is_ordered; /* a reduction in rank order */
    bool returns;    /* every rank gets the result */
};

struct mm_shape {
    const struct mm_tier *top;
    int halvings[MM_TIER_LIMIT]; /* that one level makes, by the tier's index */
    uint64_t time_ns;
};

/* The fastest tree for sending the data whole. */
struct mm_shape mm_shape_whole(const struct mm_layout *layout, struct mm_load load);

/* The tree for data that is cut into slices, each with a different rank at its head. */
struct mm_shape mm_shape_sliced(const struct mm_layout *layout, struct mm_load load);

/* For one rank to exchange a message with every other. */
uint64_t mm_direct_time_ns(const struct mm_layout *layout, size_t bytes_each);

/* For a broadcast in segments, and their size. */
uint64_t mm_pipeline_time_ns(const struct mm_layout *layout, size_t bytes);
size_t mm_segment_size(const struct mm_layout *layout);

/* Whether waiting for the acknowledgement would add much to the time of such a message. */
bool mm_is_worth_copying(const struct mm_layout *layout, size_t bytes);

#endif
