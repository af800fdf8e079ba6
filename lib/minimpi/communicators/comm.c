#include "minimpi/communicators/comm.h"

#include <stdlib.h>
#include <string.h>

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
    mm_count_up(&group->references);
    return group;
}

void mm_group_release(struct mm_group *group)
{
    if (group && mm_count_down(&group->references)) {
        free(group->layout);
        free(group);
    }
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

struct mm_group *mm_group_join(const struct mm_group *first, const struct mm_group *second,
                               int own_world_rank)
{
    struct mm_group *both = mm_group_new(first->size + second->size);

    for (int rank = 0; both && rank < first->size; rank++)
        mm_group_add(both, first->world_ranks[rank], own_world_rank);
    for (int rank = 0; both && rank < second->size; rank++)
        mm_group_add(both, second->world_ranks[rank], own_world_rank);
    return both;
}

int mm_group_compare(const struct mm_group *one, const struct mm_group *other, int world_size)
{
    if (one->size != other->size)
        return MPI_UNEQUAL;
    if (memcmp(one->world_ranks, other->world_ranks, one->size * sizeof(int)) == 0)
        return MPI_IDENT;

    int *ranks = mm_group_invert(other, world_size);
    int likeness = ranks ? MPI_SIMILAR : 0;
    for (int rank = 0; ranks && rank < one->size; rank++)
        if (ranks[one->world_ranks[rank]] == MPI_UNDEFINED)
            likeness = MPI_UNEQUAL;
    free(ranks);
    return likeness;
}

struct mm_topology *mm_topology_hold(struct mm_topology *topology)
{
    if (topology)
        mm_count_up(&topology->references);
    return topology;
}

void mm_topology_release(struct mm_topology *topology)
{
    if (topology && mm_count_down(&topology->references))
        free(topology);
}

struct mm_errhandler *mm_errhandler_hold(struct mm_errhandler *handler)
{
    if (handler->function)
        mm_count_up(&handler->references);
    return handler;
}

void mm_errhandler_release(struct mm_errhandler *handler)
{
    if (handler->function && mm_count_down(&handler->references)) {
        mm_handle_free(handler->handle);
        free(handler);
    }
}

struct mm_comm *mm_comm_new(struct mm_group *group, struct mm_group *peers, uint64_t id,
                            struct mm_errhandler *errhandler)
{
    struct mm_comm *comm = malloc(sizeof *comm);

    if (comm)
        *comm = (struct mm_comm){
            .references = 1,
            .group = mm_group_hold(group),
            .peers = mm_group_hold(peers),
            .id = id,
            .handle = MPI_COMM_NULL,
            .errhandler = mm_errhandler_hold(errhandler),
        };
    return comm;
}

void mm_comm_destroy(struct mm_comm *comm)
{
    mm_group_release(comm->group);
    mm_group_release(comm->peers);
    mm_topology_release(comm->topology);
    mm_errhandler_release(comm->errhandler);
    free(comm->name);
    free(comm);
}
