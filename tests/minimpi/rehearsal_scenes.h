/* Each collective, planned for all ranks of a grid, rehearsed, and checked. */
#ifndef DESKGRID_TESTS_MINIMPI_REHEARSAL_SCENES_H
#define DESKGRID_TESTS_MINIMPI_REHEARSAL_SCENES_H

#include "rehearsal.h"
#include "rehearsal_grid.h"

enum {
    ELEMENT_SIZE = sizeof(long) + sizeof(int),
};

struct scene {
    const struct grid *grid;
    size_t count; /* of elements, in all or in a block */
    int root;
    bool in_place;
    bool is_exact; /* otherwise the result tells the order and the grouping */
    bool varies;   /* blocks have from 0 to `count` elements, and the root's many more */
    int split;     /* the size of the first of two groups, for the scenes between them */
    const unsigned *side_of;
};

typedef struct rehearsal_cost scene_player(const struct scene *scene);

scene_player play_barrier, play_broadcast, play_gather, play_scatter, play_allgather, play_alltoall,
    play_reduce, play_allreduce, play_reduce_scatter, play_scan, play_exscan;
scene_player play_inter_barrier, play_inter_allgather, play_inter_allreduce;

#endif
