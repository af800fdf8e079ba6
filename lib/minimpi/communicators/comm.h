/* Groups and communicators. Both are counted, and live until their last user lets go. Any
 * thread may hold and release them. */
#ifndef DESKGRID_MINIMPI_COMMUNICATORS_COMM_H
#define DESKGRID_MINIMPI_COMMUNICATORS_COMM_H

#include <limits.h>
#include <mpi.h>
#include <stdint.h>

#include "minimpi/handles/handle.h"

struct mm_group {
    mm_references references;
    int size;
    int rank;                         /* of this process, or MPI_UNDEFINED */
    struct mm_layout *_Atomic layout; /* made by the first collective */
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

/* The members of one and then of the other; NULL if out of memory. */
struct mm_group *mm_group_join(const struct mm_group *first, const struct mm_group *second,
                               int own_world_rank);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL; 0 if out of memory. */
int mm_group_compare(const struct mm_group *one, const struct mm_group *other, int world_size);

/* A communicator has a context for each kind of traffic, so that no wildcard catches another's. */
enum mm_channel {
    MM_MESSAGE_CHANNEL,
    MM_COLLECTIVE_CHANNEL,
    MM_CREATION_CHANNEL, /* on a performance agent's own communicator, for its signals */
    MM_CHANNELS,
};

/* One allocation, which never changes. */
struct mm_topology {
    mm_references references;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    /* This rank's neighbours, in the order of the neighbourhood collectives; a rank may come
     * twice. In a grid both lists are the same: for each dimension the rank before and the rank
     * after, or MPI_PROC_NULL. */
    int indegree, outdegree;
    int *sources, *destinations;
    union {
        struct {
            int ndims;
            int *dims, *periods;
        } cart;
        struct {
            int nnodes;
            int *index, *edges;
        } graph;
        struct {
            bool is_weighted;
            int *source_weights, *destination_weights;
        } distributed;
    };
    int numbers[];
};

/* Both accept NULL. */
struct mm_topology *mm_topology_hold(struct mm_topology *topology);
void mm_topology_release(struct mm_topology *topology);

struct mm_errhandler {
    mm_references references;
    MPI_Errhandler handle;                  /* valid for as long as it lives */
    MPI_Comm_errhandler_function *function; /* NULL if it is predefined, and so not counted */
    mm_references handles_out;
};

struct mm_errhandler *mm_errhandler_hold(struct mm_errhandler *handler);
void mm_errhandler_release(struct mm_errhandler *handler);

enum {
    MM_WORLD_ID,
    MM_SELF_ID,
    MM_FIRST_NEW_ID,
};

struct mm_comm {
    mm_references references;
    struct mm_group *group;
    /* Whom its messages address: `group` again, or an intercommunicator's remote group. */
    struct mm_group *peers;
    uint64_t id;                  /* the same on all members of both groups, and never used again */
    unsigned collectives;         /* started so far; their tags keep them apart */
    struct mm_topology *topology; /* NULL if it has none */

    /* What the program sees. */
    MPI_Comm handle;
    struct mm_errhandler *errhandler;
    char *name;
    struct mm_attribute *attributes;
    struct mm_send_buffer *send_buffer;
};

/* It holds the groups and the handler. NULL if out of memory. */
struct mm_comm *mm_comm_new(struct mm_group *group, struct mm_group *peers, uint64_t id,
                            struct mm_errhandler *errhandler);
void mm_comm_destroy(struct mm_comm *comm);

static inline bool mm_comm_is_inter(const struct mm_comm *comm)
{
    return comm->peers != comm->group;
}

/* The predefined two are not counted, which spares most requests two atomic operations. */
static inline struct mm_comm *mm_comm_hold(struct mm_comm *comm)
{
    if (comm->id >= MM_FIRST_NEW_ID)
        mm_count_up(&comm->references);
    return comm;
}

static inline void mm_comm_release(struct mm_comm *comm)
{
    if (comm->id >= MM_FIRST_NEW_ID && mm_count_down(&comm->references))
        mm_comm_destroy(comm);
}

/* The tag of the communicator's next collective. */
static inline int mm_comm_next_tag(struct mm_comm *comm)
{
    return (int)(comm->collectives++ & INT_MAX);
}

static inline uint64_t mm_comm_context(const struct mm_comm *comm, enum mm_channel channel)
{
    return comm->id * MM_CHANNELS + channel;
}

#endif
