/* Who is to blame for an attempt that goes wrong, and whether another follows. */
#include <stdarg.h>
#include <stdio.h>

#include "scheduler/gang.h"

enum dg_job_state dg_gang_final_state(const struct dg_job *job)
{
    if (job->exit_status == 0)
        return DG_JOB_DONE;
    return job->progress.cancelled ? DG_JOB_CANCELLED : DG_JOB_FAILED;
}

static bool earns_restart(struct dg_job *job, enum dg_blame blame)
{
    struct dg_progress *progress = &job->progress;
    const bool is_patient = !progress->attached || job->spec->restart;

    if (blame == DG_BLAME_FINAL || progress->cancelled || job->gang->user_signal != 0)
        return false;
    if (is_patient && (blame == DG_BLAME_NOBODY ||
                       (blame == DG_BLAME_MACHINE && ++progress->faults <= DG_FAULT_LIMIT)))
        return true;
    return progress->failures++ < job->spec->retries;
}

static void note_failure(struct dg_job *job, enum dg_blame blame, unsigned exit_status,
                         const char *reason)
{
    job->exit_status = exit_status & 0xff ? exit_status & 0xff : 1;
    job->progress.restarting = earns_restart(job, blame);
    snprintf(job->reason, sizeof job->reason, "%s", reason);
    dg_job_changed(job);
    if (!job->progress.restarting)
        dg_gang_tell_client(job, (struct dg_message){.type = DG_MSG_FAILING,
                                                     .failing = {.state = dg_gang_final_state(job),
                                                                 .exit_status = job->exit_status,
                                                                 .reason = job->reason}});
}

void dg_gang_blame(struct dg_job *job, struct dg_rank *rank, enum dg_blame blame,
                   unsigned exit_status, const char *format, ...)
{
    char reason[DG_REASON_SIZE];
    va_list arguments;

    if (job->exit_status != 0)
        return;

    const int used = snprintf(reason, sizeof reason, "rank %td on slave %s ",
                              rank - job->gang->ranks, rank->share->slave->name);
    va_start(arguments, format);
    vsnprintf(reason + used, sizeof reason - (size_t)used, format, arguments);
    va_end(arguments);
    note_failure(job, blame, exit_status, reason);
    rank->state = dg_gang_final_state(job);
}

struct dg_rank *dg_gang_rank_to_name(const struct dg_job *job, const struct dg_share *share)
{
    struct dg_rank *ranks = job->gang->ranks;
    struct dg_rank *chosen = NULL;

    for (struct dg_rank *rank = ranks + job->spec->mpi.ranks; rank-- > ranks;)
        if (rank->share == share &&
            (!chosen || chosen->state != DG_JOB_RUNNING || rank->state == DG_JOB_RUNNING))
            chosen = rank;
    return chosen;
}

void dg_gang_stop(struct dg_job *job, bool is_eviction)
{
    if (job->progress.stopping)
        return;
    job->progress.stopping = true;
    dg_job_changed(job);
    dg_gang_tell_all(job, (struct dg_message){.type = DG_MSG_STOP,
                                              .stop = {job->progress.restarting, is_eviction}});
}

void dg_gang_give_up(struct dg_job *job, unsigned exit_status, const char *reason, bool is_cancel)
{
    const unsigned signal = job->gang->user_signal;

    if (job->exit_status == 0 || job->progress.restarting) {
        job->progress.cancelled = is_cancel;
        note_failure(job, DG_BLAME_FINAL,
                     is_cancel && signal ? DG_KILLED_BY_SIGNAL + signal : exit_status, reason);
    }
    if (job->state == DG_JOB_RUNNING) {
        dg_gang_stop(job, false);
        return;
    }
    dg_gang_leave_queue(job);
    dg_job_end(job, dg_gang_final_state(job));
}

void dg_gang_abandon(struct dg_job *job)
{
    dg_gang_tell_all(job, (struct dg_message){.type = DG_MSG_STOP, .stop = {.discard = true}});
    dg_job_cancel(job, "its client has gone");
}
