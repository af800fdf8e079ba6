#include "scheduler/gang.h"

#include <errno.h>
#include <stdlib.h>

static void forget_attempt(struct dg_job *job)
{
    struct dg_gang *gang = job->gang;

    for (unsigned i = 0; gang->ranks && i < job->spec->mpi.ranks; i++) {
        dg_arena_free(&gang->ranks[i].connection_arena);
        dg_arena_free(&gang->ranks[i].flow_arena);
    }
    for (unsigned i = 0; i < gang->share_count; i++) {
        if (!gang->shares[i].is_over)
            dg_job_hold(job, gang->shares[i].slave, -(int)gang->shares[i].ranks);
        gang->shares[i].slave->pins--;
        dg_arena_free(&gang->shares[i].arena);
    }
    dg_arena_free(&gang->arena);
    dg_map_free(&gang->sought);
    dg_list_remove(&gang->node);
    *gang =
        (struct dg_gang){.job = job, .attempt = gang->attempt, .user_signal = gang->user_signal};
    dg_list_init(&gang->node);
}

static int begin_attempt(struct dg_job *job)
{
    struct dg_gang *gang = job->gang;
    const unsigned count = job->spec->mpi.ranks;

    gang->ranks = dg_arena_array(&gang->arena, count, sizeof *gang->ranks);
    gang->shares = dg_arena_array(&gang->arena, count, sizeof *gang->shares);
    gang->cards = dg_arena_array(&gang->arena, count, sizeof *gang->cards);
    if (gang->arena.failed) {
        forget_attempt(job);
        return -ENOMEM;
    }
    dg_list_append(&job->scheduler->gangs, &gang->node);
    return 0;
}

static void seat_rank(struct dg_job *job, unsigned rank, struct dg_pool_slave *slave)
{
    struct dg_gang *gang = job->gang;
    struct dg_share *share = dg_gang_share_of(job, slave);

    if (!share) {
        share = &gang->shares[gang->share_count++];
        share->slave = slave;
        slave->pins++;
        gang->open_shares++;
    }
    share->ranks++;
    gang->ranks[rank] = (struct dg_rank){.share = share, .state = DG_JOB_RUNNING};
    dg_job_hold(job, slave, 1);
}

int dg_gang_open(struct dg_job *job, const struct dg_job_view *saved)
{
    struct dg_gang *gang = job->gang = calloc(1, sizeof *gang);

    if (!gang)
        return -ENOMEM;
    gang->job = job;
    gang->attempt = saved->attempt;
    dg_list_init(&gang->node);
    job->scheduler->queued_gangs += job->state == DG_JOB_QUEUED;
    if (job->state != DG_JOB_RUNNING)
        return 0;
    gang->thawed_ns = job->scheduler->now_ns; /* for all that is known */
    return begin_attempt(job);
}

int dg_gang_restore_rank(struct dg_job *job, const struct dg_task_record *record)
{
    struct dg_pool_slave *slave = dg_pool_get(&job->scheduler->pool, record->slave);

    if (slave && job->gang->ranks && record->view.task < job->spec->mpi.ranks)
        seat_rank(job, record->view.task, slave);
    return slave ? 0 : -ENOMEM;
}

void dg_gang_free(struct dg_job *job)
{
    if (job->state == DG_JOB_QUEUED)
        dg_gang_leave_queue(job);
    forget_attempt(job);
    free(job->gang);
}

struct dg_share *dg_gang_share_of(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    for (unsigned i = 0; i < job->gang->share_count; i++)
        if (job->gang->shares[i].slave == slave && !job->gang->shares[i].is_over)
            return &job->gang->shares[i];
    return NULL;
}

bool dg_gang_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit)
{
    const struct dg_gang *gang = job->gang;

    return job->state == DG_JOB_RUNNING && unit.attempt == gang->attempt &&
           unit.task < job->spec->mpi.ranks && gang->ranks[unit.task].share->slave == slave;
}

static void save_ranks(struct dg_job *job, bool is_requeued)
{
    struct dg_gang *gang = job->gang;

    for (unsigned i = 0; i < gang->share_count; i++)
        dg_files_sort_by_rank(&gang->shares[i].finished.outputs);
    for (unsigned i = 0; i < job->spec->mpi.ranks; i++) {
        const struct dg_rank *rank = &gang->ranks[i];
        const struct dg_finished *finished = &rank->share->finished;
        const struct dg_task_record record = {
            .view = {.task = i,
                     .state = is_requeued ? DG_JOB_QUEUED : rank->state,
                     .attempt = gang->attempt,
                     .exit_status = rank->exit_status,
                     .reason = rank->state == DG_JOB_FAILED ? job->reason : NULL,
                     .run_ms = finished->run_us / 1000,
                     .outputs = is_requeued ? (struct dg_files){0}
                                            : dg_files_of_rank(&finished->outputs, i)},
            .slave = rank->share->slave->id,
        };

        job->scheduler->effects->save_task(job, &record);
    }
}

/* While the job was being placed, a slave may have gone, or come back with fewer slots. */
static bool still_fits(const struct dg_job *job)
{
    for (unsigned i = 0; i < job->gang->share_count; i++) {
        const struct dg_pool_slave *slave = job->gang->shares[i].slave;

        if (!dg_job_may_use(job, slave) || slave->used.slots > slave->slots)
            return false;
    }
    return true;
}

void dg_gang_start(struct dg_job *job, struct dg_pool_slave *const *slave_of,
                   const char *relay_pass)
{
    struct dg_gang *gang = job->gang;

    if (begin_attempt(job) < 0) {
        dg_job_fail(job, 1, "the master is out of memory");
        return;
    }
    dg_map_free(&gang->sought);
    for (unsigned i = 0; i < job->spec->mpi.ranks; i++)
        seat_rank(job, i, slave_of[i]);
    if (!still_fits(job)) {
        forget_attempt(job);
        return;
    }
    dg_gang_leave_queue(job);
    job->state = DG_JOB_RUNNING;
    job->exit_status = 0;
    job->progress.stopping = job->progress.restarting = false;
    gang->attempt++;
    save_ranks(job, false);
    dg_job_changed(job);
    for (unsigned i = 0; i < gang->share_count; i++) {
        if (dg_gang_launch(job, &gang->shares[i], relay_pass) < 0) {
            dg_job_fail(job, 2, "with its ranks, it is over the limit of " DG_MESSAGE_LIMITS);
            return;
        }
    }
    dg_gang_tell_started(job);
}

static void end_attempt(struct dg_job *job)
{
    struct dg_scheduler *scheduler = job->scheduler;
    struct dg_gang *gang = job->gang;

    save_ranks(job, job->progress.restarting);
    dg_job_changed(job);
    for (unsigned i = 0; i < gang->share_count; i++) {
        const struct dg_share *share = &gang->shares[i];
        const unsigned slots = dg_spec_resources(job->spec, share->ranks).slots;

        job->cpu_us += share->finished.cpu_us;
        scheduler->effects->charge(job, share->slave,
                                   (struct dg_charge){share->ranks, share->finished.cpu_us,
                                                      share->finished.run_us * slots});
        dg_job_tell(job, share->slave,
                    (struct dg_message){.type = DG_MSG_RELEASE, .attempt = gang->attempt});
    }
    dg_shelf_drop_all(job, job->checkpoints.complete);
    dg_list_remove(&gang->node);
    scheduler->has_news = true;
    if (!job->progress.restarting) {
        dg_job_end(job, dg_gang_final_state(job));
        return;
    }
    dg_gang_tell_client(job, (struct dg_message){.type = DG_MSG_RESTARTING,
                                                 .restarting = {.exit_status = job->exit_status,
                                                                .reason = job->reason}});
    forget_attempt(job);
    job->state = DG_JOB_QUEUED;
    scheduler->queued_gangs++;
}

void dg_gang_close_share(struct dg_job *job, struct dg_share *share)
{
    struct dg_gang *gang = job->gang;

    for (unsigned i = 0; i < job->spec->mpi.ranks; i++) {
        struct dg_rank *rank = &gang->ranks[i];

        if (rank->share != share || rank->state != DG_JOB_RUNNING)
            continue;
        dg_gang_blame(job, rank, DG_BLAME_MACHINE, 1, "was stopped before it had started");
        dg_gang_stop(job, false);
        rank->state = DG_JOB_CANCELLED;
    }
    share->is_over = true;
    dg_job_hold(job, share->slave, -(int)share->ranks);
    if (--gang->open_shares == 0)
        end_attempt(job);
    else if (share->is_frozen)
        dg_gang_notice(job, share->slave);
}
