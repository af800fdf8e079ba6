/* What a gang's slaves, its client and the listings are told of it. */
#include <errno.h>

#include "scheduler/gang.h"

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

int dg_gang_launch(const struct dg_job *job, const struct dg_share *share, const char *relay_pass)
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

struct dg_message dg_gang_cards(const struct dg_job *job)
{
    struct dg_message message = {.type = DG_MSG_CARDS, .cards = job->gang->network};

    message.cards.cards = (struct dg_texts){job->gang->cards, job->spec->mpi.ranks};
    return message;
}
