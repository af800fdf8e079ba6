/* A collective call: begin it, check its arguments, plan its schedule, and then run that or make a
 * request of it. Arguments that the standard calls insignificant on a rank are not looked at there.
 */
#ifndef DESKGRID_MINIMPI_API_COLLECTIVE_H
#define DESKGRID_MINIMPI_API_COLLECTIVE_H

#include "minimpi/api/call.h"
#include "minimpi/collectives/plan.h"

struct mm_collective {
    struct mm_call call;
    struct mm_schedule schedule;
    struct mm_memo_key key;  /* set if the schedule is worth remembering */
    struct mm_run *recalled; /* instead of the schedule */
};

/* Checks the communicator. */
bool mm_collective_begin(struct mm_collective *collective, MPI_Comm comm);

static inline bool mm_collective_is_inter(const struct mm_collective *collective)
{
    return collective->schedule.remote_size > 0;
}

/* What a rank does in a collective with a root. Within one group, the root does both. */
struct mm_duties {
    bool as_root, as_member;
};

/* Both are false after an error. */
struct mm_duties mm_check_root(struct mm_collective *collective, int root);

/* Refuses data that is sent from the very place where other data is received. */
bool mm_check_apart(struct mm_collective *collective, const struct mm_span *one,
                    const struct mm_span *other);

/* For a collective whose schedule follows from these arguments and its operation. Returns whether
 * an earlier call has left that schedule, so that there is nothing to plan. */
bool mm_collective_recall(struct mm_collective *collective, const struct mm_span *input,
                          const void *output, int root);

/* Unless an error was raised, these run the schedule, start it, or keep it for MPI_Start. They take
 * it over in any case, and return the call's error. */
int mm_collective_run(struct mm_collective *collective);
int mm_collective_start(struct mm_collective *collective, MPI_Request *request);
int mm_collective_keep(struct mm_collective *collective, MPI_Info info, MPI_Request *request);

/* For making communicators: an allgather of `size` bytes from each member of any group, in a
 * context of call->comm. */
bool mm_share(struct mm_call *call, struct mm_group *group, enum mm_channel channel, int tag,
              const void *own, void *all, size_t size);

#define MM_ENTRY(name, parameters, planning, ending)         \
    int PMPI_##name parameters                               \
    {                                                        \
        struct mm_collective collective = {.call = MM_CALL}; \
                                                             \
        if (mm_collective_begin(&collective, comm))          \
            (planning);                                      \
        return ending;                                       \
    }                                                        \
    MM_ALIAS(name)

/* Defines the blocking, non-blocking and persistent forms. `planning` is an expression of the
 * parameters and of `collective`. */
#define MM_THREE_FORMS(blocking, immediate, persistent, planning, ...)                  \
    MM_ENTRY(blocking, (__VA_ARGS__), planning, mm_collective_run(&collective));        \
    MM_ENTRY(immediate, (__VA_ARGS__, MPI_Request * request), planning,                 \
             mm_collective_start(&collective, request));                                \
    MM_ENTRY(persistent, (__VA_ARGS__, MPI_Info info, MPI_Request * request), planning, \
             mm_collective_keep(&collective, info, request))

/* The same, each with its large-count twin. `parameters` is a macro of the types of counts and of
 * displacements, and leaves out the communicator. */
#define MM_SIX_FORMS(Name, Iname, parameters, planning)                                           \
    MM_THREE_FORMS(Name, Iname, Name##_init, planning, parameters(int, int), MPI_Comm comm);      \
    MM_THREE_FORMS(Name##_c, Iname##_c, Name##_init_c, planning, parameters(MPI_Count, MPI_Aint), \
                   MPI_Comm comm)

#endif
