#include "minimpi/api/collective.h"

#include <inttypes.h>
#include <limits.h>

#include "minimpi/run.h"

bool mm_collective_begin(struct mm_collective *collective, MPI_Comm comm)
{
    if (!mm_check_comm(&collective->call, comm))
        return false;
    collective->schedule.rank = collective->call.comm->group->rank;
    collective->schedule.size = collective->call.comm->group->size;
    return true;
}

bool mm_collective_begin_rooted(struct mm_collective *collective, MPI_Comm comm, int root)
{
    return mm_collective_begin(collective, comm) &&
           mm_check_rank(&collective->call, root, "root", MPI_ERR_ROOT);
}

static bool is_done(void *run)
{
    return mm_run_is_done(run);
}

static void run_to_end(struct mm_call *call, struct mm_run *run)
{
    mm_engine_lock(run->engine);

    const bool started = mm_run_start(run);
    if (started)
        mm_call_wait(call, is_done, run);
    mm_engine_unlock(run->engine);

    if (!started)
        mm_raise(call, MPI_ERR_NO_MEM, "out of memory");
    else if (run->truncated)
        mm_raise(call, MPI_ERR_TRUNCATE,
                 "%" PRIu64 " bytes came where the count allows only %" PRIu64
                 "; counts and datatypes must agree between sender and receiver",
                 run->data_size, run->place_size);
}

int mm_collective_finish_in(struct mm_collective *collective, const struct mm_group *group,
                            enum mm_channel channel, int tag)
{
    struct mm_run run = {
        .engine = mm_engine(),
        .schedule = &collective->schedule,
        .world_ranks = group->world_ranks,
        .context = mm_comm_context(collective->call.comm, channel),
        .tag = tag,
    };

    run_to_end(&collective->call, &run);
    mm_schedule_free(&collective->schedule);
    return collective->call.error;
}

int mm_collective_tag(struct mm_comm *comm)
{
    return (int)(comm->collectives++ & INT_MAX);
}

int mm_collective_finish(struct mm_collective *collective)
{
    struct mm_comm *comm = collective->call.comm;

    /* A refused call takes no tag, so that this rank stays in step with those that never made it.
     */
    if (collective->call.error == MPI_SUCCESS)
        return mm_collective_finish_in(collective, comm->group, MM_COLLECTIVE_CHANNEL,
                                       mm_collective_tag(comm));
    mm_schedule_free(&collective->schedule);
    return collective->call.error;
}
