#include "scheduler/gang.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VIEW_CONNECTION_LIMIT = 8192,
};

int dg_gang_tell(const struct dg_job *job, const struct dg_share *share, struct dg_message message)
{
    message.attempt = job->gang->attempt;
    return share->is_over ? 0 : dg_job_tell(job, share->slave, message);
}

void dg_gang_tell_all(const struct dg_job *job, struct dg_message message)
{
    for (unsigned i = 0; i < job->gang->share_count; i++)
        dg_gang_tell(job, &job->gang->shares[i], message);
}

void dg_gang_tell_client(struct dg_job *job, struct dg_message message)
{
    message.job = job->id;
    message.attempt = job->gang->attempt;
    job->scheduler->effects->to_client(job, &message);
}

static void forget_attempt(struct dg_job *job)
{
    struct dg_gang *gang = job->gang;

    for (unsigned i = 0; gang->ranks && i < job->spec->mpi.ranks; i++) {
        dg_arena_free(&gang->ranks[i].report);
        dg_arena_free(&gang->ranks[i].last_report);
    }
    for (unsigned i = 0; i < gang->share_count; i++) {
        if (!gang->shares[i].is_over)
            dg_job_hold(job, gang->shares[i].slave, -(int)gang->shares[i].ranks);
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

static void leave_queue(struct dg_job *job)
{
    struct dg_scheduler *scheduler = job->scheduler;

    scheduler->queued_gangs--;
    scheduler->has_news = true;
    if (scheduler->first_gang == job)
        scheduler->first_gang = NULL;
}

void dg_gang_free(struct dg_job *job)
{
    if (job->state == DG_JOB_QUEUED)
        leave_queue(job);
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

static enum dg_job_state final_state(const struct dg_job *job)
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
                                                     .failing = {.state = final_state(job),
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
    rank->state = final_state(job);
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
    leave_queue(job);
    dg_job_end(job, final_state(job));
}

void dg_gang_abandon(struct dg_job *job)
{
    dg_gang_tell_all(job, (struct dg_message){.type = DG_MSG_STOP, .stop = {.discard = true}});
    dg_job_cancel(job, "its client has gone");
}

/* Lists the ranks of one share or, given NULL, of all. */
static struct dg_rank_views list_ranks(const struct dg_job *job, const struct dg_share *share,
                                       struct dg_arena *arena)
{
    const unsigned count = share ? share->ranks : job->spec->mpi.ranks;
    struct dg_rank_views views = {dg_arena_array(arena, count, sizeof *views.items), 0};

    for (unsigned i = 0; views.items && views.count < count; i++) {
        const struct dg_rank *rank = &job->gang->ranks[i];

        if (!share || rank->share == share)
            views.items[views.count++] =
                (struct dg_rank_view){i, rank->share->slave->name, rank->state, rank->connections};
    }
    return views;
}

void dg_gang_tell_started(struct dg_job *job)
{
    struct dg_message message = {
        .type = DG_MSG_STARTED, .job = job->id, .attempt = job->gang->attempt};
    struct dg_arena arena = {0};

    /* Without an attempt, the client knows not to go by the offsets of output. */
    for (unsigned i = 0; i < job->gang->share_count; i++)
        if (job->gang->shares[i].slave->is_described &&
            job->gang->shares[i].slave->level < DG_LEVEL)
            message.attempt = 0;
    message.started.ranks = list_ranks(job, NULL, &arena);
    job->scheduler->effects->to_client(job, &message);
    dg_arena_free(&arena);
}

static int launch(const struct dg_job *job, const struct dg_share *share, const char *relay_pass)
{
    struct dg_message message = {.type = DG_MSG_LAUNCH};
    struct dg_launch *launch = &message.launch;
    struct dg_buffer checkpoints = {0};
    struct dg_buffer files = {0};
    struct dg_arena arena = {0};

    dg_spec_for_slave(job->spec, share->slave, &arena, &launch->spec);
    launch->relay_pass = job->gang->share_count > 1 ? relay_pass : NULL;
    launch->detached = !job->progress.attached;
    launch->ranks = list_ranks(job, share, &arena);
    for (size_t i = 0; i < launch->ranks.count; i++) {
        const struct dg_checkpoint *checkpoint = dg_shelf_find(job, launch->ranks.items[i].rank);
        const struct dg_files own =
            dg_files_of_rank(&job->spec->task_files, launch->ranks.items[i].rank);

        if (checkpoint)
            dg_buffer_append(&checkpoints, checkpoint, sizeof *checkpoint);
        if (own.count > 0)
            dg_buffer_append(&files, own.items, own.count * sizeof *own.items);
    }
    launch->checkpoints = (struct dg_checkpoints){(void *)checkpoints.data,
                                                  checkpoints.size / sizeof(struct dg_checkpoint)};
    launch->spec.task_files =
        (struct dg_files){(void *)files.data, files.size / sizeof(struct dg_file)};

    const int rc = arena.failed || checkpoints.failed || files.failed
                       ? -ENOMEM
                       : dg_gang_tell(job, share, message);
    dg_buffer_free(&checkpoints);
    dg_buffer_free(&files);
    dg_arena_free(&arena);
    return rc;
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
    leave_queue(job);
    job->state = DG_JOB_RUNNING;
    job->exit_status = 0;
    job->progress.stopping = job->progress.restarting = false;
    gang->attempt++;
    save_ranks(job, false);
    dg_job_changed(job);
    for (unsigned i = 0; i < gang->share_count; i++) {
        if (launch(job, &gang->shares[i], relay_pass) < 0) {
            dg_job_fail(job, 2, "with its ranks, it is over the limit of " DG_MESSAGE_LIMITS);
            return;
        }
    }
    dg_gang_tell_started(job);
}

struct dg_rank *dg_gang_spokesman(const struct dg_job *job, const struct dg_share *share)
{
    struct dg_rank *ranks = job->gang->ranks;
    struct dg_rank *chosen = NULL;

    for (struct dg_rank *rank = ranks + job->spec->mpi.ranks; rank-- > ranks;)
        if (rank->share == share &&
            (!chosen || chosen->state != DG_JOB_RUNNING || rank->state == DG_JOB_RUNNING))
            chosen = rank;
    return chosen;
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
        dg_job_end(job, final_state(job));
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

int dg_gang_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view)
{
    const struct dg_gang *gang = job->gang;
    const unsigned count = job->spec->mpi.ranks;
    unsigned counts[DG_JOB_CANCELLED + 1] = {0};

    for (unsigned i = 0; i < count; i++)
        counts[gang->ranks ? gang->ranks[i].state : job->state]++;
    view->attempt = gang->attempt;
    view->frozen = job->state == DG_JOB_RUNNING && gang->thawed_ns == DG_NEVER;
    view->tasks = (struct dg_task_counts){count,
                                          counts[DG_JOB_QUEUED],
                                          counts[DG_JOB_RUNNING],
                                          counts[DG_JOB_DONE],
                                          counts[DG_JOB_FAILED],
                                          counts[DG_JOB_CANCELLED]};
    if (!gang->ranks)
        return 0;
    view->ranks = list_ranks(job, NULL, arena);
    for (size_t i = 0; i < view->ranks.count; i++) {
        struct dg_connection_views *connections = &view->ranks.items[i].connections;

        connections->count = DG_MIN(connections->count, VIEW_CONNECTION_LIMIT / count);
    }
    return view->ranks.items ? 0 : -ENOMEM;
}
