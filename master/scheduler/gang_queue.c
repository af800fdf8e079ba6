/* A gang that is queued: whether it has anything to wait for, and what a search for its
 * sub-network has shown. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "scheduler/gang.h"
#include "scheduler/why.h"

enum {
    REST = 20, /* a gang that is put off waits this many times as long as its search took */
};

static uint64_t capacity(const struct dg_job *job)
{
    const struct dg_pool *pool = &job->scheduler->pool;
    uint64_t ranks = 0;

    for (size_t i = 0; i < pool->count; i++)
        if (pool->slaves[i]->presence != DG_LOST && dg_job_fits(job, pool->slaves[i]))
            ranks += dg_slave_room(pool->slaves[i], job->spec, (struct dg_portion){0});
    return ranks;
}

static void fail_as_too_large(struct dg_job *job, uint64_t room)
{
    const unsigned ranks = job->spec->mpi.ranks;
    char lacks[DG_REASON_SIZE / 2];
    const bool has_misfits = dg_job_count_misfits(job, lacks, sizeof lacks) > 0;

    if (!has_misfits && dg_spec_reserves(job->spec))
        snprintf(lacks, sizeof lacks, "each rank that reserves takes a slave of its own");
    if (*lacks || dg_spec_cores(job->spec) > 1)
        dg_job_fail(job, 1,
                    "it has %u rank%s, but the whole pool has room for %" PRIu64
                    "%s%s: ask for less, or add slaves (see 'deskgrid slaves')",
                    ranks, dg_plural(ranks), room, *lacks ? ", since " : "", lacks);
    else
        dg_job_fail(job, 1,
                    "it needs %u slot%s, but the whole pool has %" PRIu64 ": %sadd slaves (see "
                    "'deskgrid slaves')",
                    ranks, dg_plural(ranks), room, room > 0 ? "ask for fewer ranks, or " : "");
}

void dg_gang_review_queued(struct dg_job *job)
{
    const struct dg_scheduler *scheduler = job->scheduler;
    const struct dg_bar *bar = dg_job_loads_nowhere(job);
    const bool must_fit =
        job->progress.attached && job->gang->attempt == 0 && !scheduler->is_growing;
    const uint64_t room = must_fit ? capacity(job) : UINT64_MAX;

    if (bar) {
        dg_job_fail(job, DG_CANNOT_RUN, "too few slaves can run it: on slave %s it %s", bar->slave,
                    bar->problem);
    } else if (room < job->spec->mpi.ranks) {
        fail_as_too_large(job, room);
    } else if (job->is_ready && !job->gang->knows_it_waits && !scheduler->is_placing &&
               !scheduler->is_growing) {
        job->gang->knows_it_waits = true;
        dg_gang_tell_client(job, (struct dg_message){.type = DG_MSG_WAITING});
    }
}

void dg_gang_leave_queue(struct dg_job *job)
{
    struct dg_scheduler *scheduler = job->scheduler;

    scheduler->queued_gangs--;
    scheduler->has_news = true;
    if (scheduler->first_gang == job)
        scheduler->first_gang = NULL;
}

void dg_gang_put_off(struct dg_job *job, enum dg_subnet_refusal refusal, uint64_t search_ns)
{
    struct dg_scheduler *scheduler = job->scheduler;

    job->gang->refusal = refusal;
    job->gang->time_outs += refusal == DG_SEARCH_TIMED_OUT;
    job->gang->put_off_until_ns = scheduler->now_ns + DG_MAX(DG_TICK_NS / 2, REST * search_ns);
    job->gang->is_gathering = false;
    job->gang->looks_ahead = refusal == DG_NO_SUBNET;
    dg_map_free(&job->gang->sought);
    scheduler->has_news = true;
    if (scheduler->first_gang == job)
        scheduler->first_gang = NULL;
}

/* Short of memory it seeks too few, and then soon none. */
void dg_gang_seek(struct dg_job *job, struct dg_pool_slave *const *slave_of)
{
    job->gang->looks_ahead = false;
    job->gang->refusal = DG_NOT_REFUSED;
    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++)
        dg_map_put(&job->gang->sought, slave_of[rank]->id, slave_of[rank]);
}

const char *dg_refusal_text(enum dg_subnet_refusal refusal)
{
    if (refusal == DG_NO_SUBNET)
        return "none of the slaves' sub-networks has the speeds and the unreserved bandwidths "
               "that it needs (see 'deskgrid latency --bandwidth')";
    return refusal == DG_SEARCH_TIMED_OUT
               ? "the search for its sub-network timed out, though there may be one"
               : NULL;
}
