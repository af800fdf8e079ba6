#include "minimpi/comm.h"

#include <stdlib.h>

struct mm_group *mm_group_new(int capacity)
{
    struct mm_group *group = malloc(sizeof *group + capacity * sizeof *group->world_ranks);

    if (group)
        *group = (struct mm_group){.references = 1, .rank = MPI_UNDEFINED};
    return group;
}

void mm_group_add(struct mm_group *group, int world_rank, int own_world_rank)
{
    if (world_rank == own_world_rank)
        group->rank = group->size;
    group->world_ranks[group->size++] = world_rank;
}

struct mm_group *mm_group_hold(struct mm_group *group)
{
    group->references++;
    return group;
}

void mm_group_release(struct mm_group *group)
{
    if (group && --group->references == 0)
        free(group);
}

int *mm_group_invert(const struct mm_group *group, int world_size)
{
    int *ranks = malloc(world_size * sizeof *ranks);

    if (!ranks)
        return NULL;
    for (int world_rank = 0; world_rank < world_size; world_rank++)
        ranks[world_rank] = MPI_UNDEFINED;
    for (int rank = 0; rank < group->size; rank++)
        ranks[group->world_ranks[rank]] = rank;
    return ranks;
}

struct mm_comm *mm_comm_new(struct mm_group *group, uint64_t id, MPI_Errhandler errhandler)
{
    struct mm_comm *comm = malloc(sizeof *comm);

    if (comm)
        *comm = (struct mm_comm){
            .references = 1, .group = mm_group_hold(group), .id = id, .errhandler = errhandler};
    return comm;
}

void mm_comm_release(struct mm_comm *comm)
{
    if (--comm->references > 0)
        return;
    mm_group_release(comm->group);
    free(comm);
}
