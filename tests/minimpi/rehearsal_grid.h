/* Made-up networks with ranks placed on them. */
#ifndef DESKGRID_TESTS_MINIMPI_REHEARSAL_GRID_H
#define DESKGRID_TESTS_MINIMPI_REHEARSAL_GRID_H

#include "minimpi/collectives/layout.h"

struct grid_plan {
    int sites, hosts_each, ranks_each;
    float near_rtt_us, far_rtt_us; /* within a site and between sites; 0 if unmeasured */
    bool is_dealt;                 /* ranks go round the hosts, rather than in blocks */
};

struct grid {
    int ranks;
    unsigned *host_of, *site_of; /* by rank */
    struct mm_network *network;
    struct mm_layout *layout;
};

struct grid grid_regular(struct grid_plan plan);

/* Uneven hosts, sites and regions, in any order, under a noisy table with gaps. */
struct grid grid_random(int ranks, uint64_t *seed);

/* Of `count` consecutive ranks; release it with free(). */
struct mm_layout *grid_layout(const struct grid *grid, int first, int count);

void grid_free(struct grid *grid);

#endif
