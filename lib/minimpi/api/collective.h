/* A collective call: begin it, check its arguments, plan its schedule, and finish it. */
#ifndef DESKGRID_MINIMPI_API_COLLECTIVE_H
#define DESKGRID_MINIMPI_API_COLLECTIVE_H

#include "minimpi/api/call.h"
#include "minimpi/plan.h"

struct mm_collective {
    struct mm_call call;
    struct mm_schedule schedule;
};

#define MM_COLLECTIVE ((struct mm_collective){.call = MM_CALL})

/* Checks the communicator, and the root if there is one. */
bool mm_collective_begin(struct mm_collective *collective, MPI_Comm comm);
bool mm_collective_begin_rooted(struct mm_collective *collective, MPI_Comm comm, int root);

/* Unless an error was raised, runs the schedule on the communicator. Frees it in any case, and
 * returns the call's error. */
int mm_collective_finish(struct mm_collective *collective);

/* The same for a call without error, among other ranks or on another channel. */
int mm_collective_finish_in(struct mm_collective *collective, const struct mm_group *group,
                            enum mm_channel channel, int tag);

/* The tag of the communicator's next collective. */
int mm_collective_tag(struct mm_comm *comm);

#endif
