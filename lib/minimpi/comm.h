/* Groups and communicators. Both are counted, and live until their last user lets go. */
#ifndef DESKGRID_MINIMPI_COMM_H
#define DESKGRID_MINIMPI_COMM_H

#include <mpi.h>
#include <stdint.h>

struct mm_group {
    unsigned references;
    int size;
    int rank; /* of this process, or MPI_UNDEFINED */
    int world_ranks[];
};

/* An empty group with room for that many members; NULL if out of memory. */
struct mm_group *mm_group_new(int capacity);
void mm_group_add(struct mm_group *group, int world_rank, int own_world_rank);
struct mm_group *mm_group_hold(struct mm_group *group);
/* Accepts NULL. */
void mm_group_release(struct mm_group *group);

/* Makes a table from world ranks to the group's ranks or MPI_UNDEFINED; NULL if out of memory. */
int *mm_group_invert(const struct mm_group *group, int world_size);

/* A communicator has a context for each kind of traffic, so that no wildcard catches another's. */
enum mm_channel {
    MM_MESSAGE_CHANNEL,
    MM_COLLECTIVE_CHANNEL,
    MM_CREATION_CHANNEL,
    MM_CHANNELS,
};

struct mm_comm {
    unsigned references;
    struct mm_group *group;
    uint64_t id;          /* the same on all members, and never used again in the job */
    unsigned collectives; /* started so far; their tags keep them apart */
    MPI_Errhandler errhandler;
};

/* It holds the group. NULL if out of memory. */
struct mm_comm *mm_comm_new(struct mm_group *group, uint64_t id, MPI_Errhandler errhandler);

static inline struct mm_comm *mm_comm_hold(struct mm_comm *comm)
{
    comm->references++;
    return comm;
}

void mm_comm_release(struct mm_comm *comm);

static inline uint64_t mm_comm_context(const struct mm_comm *comm, enum mm_channel channel)
{
    return comm->id * MM_CHANNELS + channel;
}

#endif
