/* Partitions of items among ranks. */
#ifndef DESKGRID_AGENT_SPLIT_H
#define DESKGRID_AGENT_SPLIT_H

#include "protocol/tuning.h"

/* A split is the first item of each rank, and then the number of items. */

static inline int64_t dg_split_count(const int64_t *split, unsigned rank)
{
    return split[rank + 1] - split[rank];
}

/* The fewest items that a rank may have: `least`, unless there are too few for that. */
int64_t dg_split_least(const struct dg_tunable_view *partition);

void dg_split_evenly(const struct dg_tunable_view *partition, int64_t *split);

/* In proportion to the weights, as far as `least` allows. One that is not positive counts as 0. */
void dg_split_by_weights(const struct dg_tunable_view *partition, const double *weights,
                         int64_t *split);

/* The most items that any one rank sends and receives to get from one split to the other. */
int64_t dg_split_distance(const int64_t *from, const int64_t *to, unsigned ranks);

/* "1536,512", cut short with "..." if it must be. */
void dg_split_text(const int64_t *split, unsigned ranks, char text[DG_TUNING_TEXT_SIZE]);

/* A host's weight by the paper's rule. It falls as weight * load + memory rises. */
double dg_paper_share(double weight, double load, double memory);

#endif
