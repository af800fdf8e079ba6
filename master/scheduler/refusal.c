/* A gang whose sub-network has not been found. */
#include "scheduler/gang.h"

enum {
    REST = 20, /* times as long as the search took */
};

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
