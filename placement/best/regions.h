/* A coarse view of the places: a few regions, each of places that lie alike towards all others. */
#ifndef DESKGRID_PLACEMENT_BEST_REGIONS_H
#define DESKGRID_PLACEMENT_BEST_REGIONS_H

#include "placement/best/search.h"

enum {
    DG_REGIONS = 32, /* a power of two */
};

struct dg_regions {
    uint8_t *of_place;
    float slots[DG_REGIONS];                /* may be 0 */
    float handicap[DG_REGIONS];             /* the mean over the slots */
    float distance[DG_REGIONS][DG_REGIONS]; /* the mean between two different slots */
};

/* Returns 0 or -ENOMEM. */
int dg_regions_find(struct dg_regions *regions, struct dg_search *search, struct dg_arena *arena);

#endif
