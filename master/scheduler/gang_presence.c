/* What it means for a gang that its slaves, their owners and its client come and go. */
#include "scheduler/gang.h"

void dg_gang_lose(struct dg_job *job, const struct dg_pool_slave *slave, const char *cause)
{
    struct dg_share *share = dg_gang_share_of(job, slave);

    if (!share)
        return;
    dg_gang_blame(job, dg_gang_rank_to_name(job, share), DG_BLAME_NOBODY, 1,
                  "was lost: the slave %s", cause);
    dg_gang_stop(job, false);
    dg_gang_close_share(job, share);
}

void dg_gang_notice(struct dg_job *job, const struct dg_pool_slave *slave)
{
    struct dg_gang *gang = job->gang;
    unsigned frozen = 0;
    bool has_changed = false;

    for (struct dg_share *share = gang->shares; share < gang->shares + gang->share_count; share++) {
        const bool was_frozen = share->is_frozen;

        if (share->slave == slave)
            share->is_frozen = *slave->owner_sign && !share->is_over;
        has_changed |= share->is_frozen != was_frozen;
        frozen += share->is_frozen;
    }
    if (!has_changed)
        return;
    gang->thawed_ns = frozen > 0 ? DG_NEVER : job->scheduler->now_ns;
    for (struct dg_share *share = gang->shares; share < gang->shares + gang->share_count; share++) {
        const bool is_held = frozen > share->is_frozen;

        if (is_held != share->is_held)
            dg_gang_tell(job, share, (struct dg_message){.type = DG_MSG_HOLD, .hold = {is_held}});
        share->is_held = is_held;
    }
}

bool dg_gang_resume(struct dg_job *job, const struct dg_pool_slave *slave, unsigned attempt)
{
    const struct dg_gang *gang = job->gang;
    const struct dg_share *share = dg_gang_share_of(job, slave);

    if (attempt != gang->attempt || job->state != DG_JOB_RUNNING)
        return false;
    if (!share) /* one that has finished is released with the others; one that was lost, now */
        return !job->progress.stopping;
    dg_gang_tell(job, share, (struct dg_message){.type = DG_MSG_HOLD, .hold = {share->is_held}});
    if (job->progress.stopping)
        dg_gang_tell(job, share,
                     (struct dg_message){.type = DG_MSG_STOP,
                                         .stop = {.discard = job->progress.restarting}});
    else if (gang->finalizing == job->spec->mpi.ranks)
        dg_gang_tell(job, share, (struct dg_message){.type = DG_MSG_FINALIZED});
    else if (gang->is_introduced)
        dg_gang_tell(job, share, dg_gang_cards(job));
    if (job->progress.attached && share == gang->ranks[0].share) {
        job->gang->unconfirmed_input = 0;
        /* So that the client repeats the input that the slave has missed. */
        dg_gang_tell_started(job);
    }
    return true;
}

void dg_gang_attach(struct dg_job *job)
{
    job->gang->knows_it_waits = false;
    job->gang->unconfirmed_input = 0;
    job->scheduler->has_news = true;
    if (job->state != DG_JOB_RUNNING)
        return;
    dg_gang_tell_started(job);
    dg_gang_tell_all(job, (struct dg_message){.type = DG_MSG_REPLAY});
}
