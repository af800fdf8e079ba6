/* What the calls that make communicators share. A new one takes an id that one of its members
 * proposes. No other rank ever proposes the same, so ids need no negotiation and never run out. */
#ifndef DESKGRID_MINIMPI_API_CREATION_H
#define DESKGRID_MINIMPI_API_CREATION_H

#include "minimpi/api/collective.h"
#include "minimpi/api/objects.h"

uint64_t mm_propose_id(void);

/* Checks the two arguments, and sets *newcomm to MPI_COMM_NULL. */
bool mm_begin_creation(struct mm_call *call, MPI_Comm comm, MPI_Comm *newcomm);

/* The members of both groups, in an order that does not depend on which is given first. The same
 * group twice counts once. NULL after an error. */
struct mm_group *mm_join_groups(struct mm_call *call, struct mm_group *one, struct mm_group *other);

/* Makes a communicator with the error handler of call->comm, and its handle. NULL after an error.
 */
struct mm_comm *mm_publish_comm(struct mm_call *call, struct mm_group *group,
                                struct mm_group *peers, uint64_t id, MPI_Comm *newcomm);

/* The same, once the members of both groups have agreed on an id; only they take part. NULL also
 * if this rank is no member. */
struct mm_comm *mm_create_comm(struct mm_call *call, struct mm_group *group, struct mm_group *peers,
                               enum mm_channel channel, int tag, MPI_Comm *newcomm);

/* As MPI_Comm_split of call->comm. NULL after an error, or if this rank gets no communicator. */
struct mm_comm *mm_split_comm(struct mm_call *call, int64_t color, int key, MPI_Comm *newcomm);

#endif
