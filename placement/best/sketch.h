/* Settles the outline of a layout: which region each rank is in.
 *
 * Swaps move a border between regions slowly, since each needs two ranks that want each other's
 * slots. In a sketch a rank moves alone, and weighs all regions at once; prices keep the regions
 * about as full as they may be. */
#ifndef DESKGRID_PLACEMENT_BEST_SKETCH_H
#define DESKGRID_PLACEMENT_BEST_SKETCH_H

#include "placement/best/search.h"

/* Anneals sketches, and makes the best of them the current layout, in any order within a region.
 * Returns 0 or -ENOMEM. */
int dg_search_sketch(struct dg_search *search, float hot, float cold, double until);

#endif
