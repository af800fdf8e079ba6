/* Combining the ranks' data on its way up a tree.
 *
 * The formula is fixed: the total of a range of ranks is the total of its lower half (see
 * mm_range_half), combined with that of its upper half. The tree decides only who works out which
 * term. A part passes on the totals of the largest such ranges that lie wholly within it: one, if
 * its ranks were placed in a block, and at worst one for each rank. An exact operation needs no
 * formula, so there a part always passes on one. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_FOLD_H
#define DESKGRID_MINIMPI_COLLECTIVES_FOLD_H

#include "minimpi/collectives/tree.h"

/* The reduction of one slice. Fill in the first four fields. */
struct mm_fold {
    struct mm_span input;
    struct mm_focus focus;
    /* Where the total had best be worked out, if this rank does that. It must not overlap the
     * input. Optional. */
    const struct mm_span *place;
    bool keeps_order; /* even if the operation is exact */

    struct mm_term **terms; /* what this rank has after each level, and at first */
};

/* Returns false if out of memory. */
bool mm_fold_up(const struct mm_tree *tree, struct mm_fold *folds, int count);

/* After that: the total, on the ranks that have it, or NULL. */
const struct mm_span *mm_fold_total(const struct mm_fold *fold);

/* Or instead, for folds that keep order: works out the totals of the ranks before each rank. */
bool mm_fold_down(const struct mm_tree *tree, struct mm_fold *folds, int count);

/* After that: awaits this rank's, and returns it; NULL on rank 0. */
const struct mm_span *mm_fold_prefix(const struct mm_tree *tree, struct mm_fold *fold);

#endif
