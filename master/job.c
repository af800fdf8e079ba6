#include "master/job.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/rank_link.h"

enum {
    KILLED_BY_SIGNAL = 128, /* plus its number, as a shell has it */
    VIEW_CONNECTION_LIMIT = 8192,
};

static int tell_share(const struct dg_job *job, const struct dg_job_share *share,
                      struct dg_message message)
{
    message.job = job->id;
    message.attempt = job->attempt;
    return share->is_over ? 0 : job->sink.to_slave(job->sink.context, share->slave, &message);
}

static void tell_all(const struct dg_job *job, struct dg_message message)
{
    for (unsigned i = 0; i < job->share_count; i++)
        tell_share(job, &job->shares[i], message);
}

static void end(struct dg_job *job)
{
    if (job->exit_status == 0)
        job->state = DG_JOB_DONE;
    else
        job->state = job->is_cancelled ? DG_JOB_CANCELLED : DG_JOB_FAILED;
}

bool dg_job_has_ended(const struct dg_job *job)
{
    return job->state > DG_JOB_RUNNING;
}

static void note_failure(struct dg_job *job, unsigned exit_status, const char *reason)
{
    if (job->exit_status != 0 || dg_job_has_ended(job))
        return;
    job->exit_status = exit_status & 0xff ? exit_status & 0xff : 1;
    snprintf(job->reason, sizeof job->reason, "%s", reason);

    const struct dg_message news = {
        .type = DG_MSG_FAILING,
        .job = job->id,
        .failing = {.state = job->is_cancelled ? DG_JOB_CANCELLED : DG_JOB_FAILED,
                    .exit_status = job->exit_status,
                    .reason = job->reason},
    };
    job->sink.to_client(job->sink.context, &news);
}

static void stop(struct dg_job *job)
{
    if (job->state == DG_JOB_QUEUED)
        end(job);
    else if (!job->is_stopping)
        tell_all(job, (struct dg_message){.type = DG_MSG_STOP});
    job->is_stopping = true;
}

void dg_job_fail(struct dg_job *job, unsigned exit_status, const char *format, ...)
{
    char reason[sizeof job->reason];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    note_failure(job, exit_status, reason);
    stop(job);
}

void dg_job_cancel(struct dg_job *job, const char *reason)
{
    job->is_cancelled |= job->exit_status == 0;
    dg_job_fail(job, job->user_signal ? KILLED_BY_SIGNAL + job->user_signal : 1, "%s", reason);
}

void dg_job_abandon(struct dg_job *job)
{
    tell_all(job, (struct dg_message){.type = DG_MSG_STOP, .stop = {.discard = true}});
    dg_job_cancel(job, "its client has gone");
}

/* Notes the failure, but leaves it to the caller to stop the job. */
DG_PRINTF(4, 5)
static void blame(struct dg_job *job, const struct dg_job_rank *rank, unsigned exit_status,
                  const char *format, ...)
{
    char reason[sizeof job->reason];
    va_list arguments;
    const int used = snprintf(reason, sizeof reason, "rank %td on slave %s ", rank - job->ranks,
                              rank->share->slave->name);

    va_start(arguments, format);
    vsnprintf(reason + used, sizeof reason - (size_t)used, format, arguments);
    va_end(arguments);
    note_failure(job, exit_status, reason);
}

struct dg_job_share *dg_job_share_of(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    for (unsigned i = 0; i < job->share_count; i++)
        if (job->shares[i].slave == slave && !job->shares[i].is_over)
            return &job->shares[i];
    return NULL;
}

static struct dg_rank_view view_rank(const struct dg_job *job, unsigned number)
{
    const struct dg_job_rank *rank = &job->ranks[number];

    return (struct dg_rank_view){number, rank->share->slave->name, rank->state, rank->connections};
}

/* Lists the ranks of one share or, given NULL, of all. */
static struct dg_rank_views list_ranks(const struct dg_job *job, const struct dg_job_share *share,
                                       struct dg_rank_view *room)
{
    struct dg_rank_views views = {room, 0};

    for (unsigned i = 0; i < job->spec->mpi.ranks; i++)
        if (!share || job->ranks[i].share == share)
            room[views.count++] = view_rank(job, i);
    return views;
}

static void launch(struct dg_job *job, const char *relay_pass, struct dg_rank_view *room)
{
    struct dg_message message = {
        .type = DG_MSG_LAUNCH,
        .launch = {.relay_pass = job->share_count > 1 ? relay_pass : NULL, .spec = *job->spec},
    };

    message.launch.spec.plan = NULL;
    for (unsigned i = 0; i < job->share_count; i++) {
        message.launch.ranks = list_ranks(job, &job->shares[i], room);
        if (tell_share(job, &job->shares[i], message) < 0) {
            dg_job_fail(job, 2, "with its ranks, it is over the limit of " DG_MESSAGE_LIMITS);
            return;
        }
    }
    job->sink.to_client(job->sink.context, &(struct dg_message){
                                               .type = DG_MSG_STARTED,
                                               .job = job->id,
                                               .started = {list_ranks(job, NULL, room)},
                                           });
}

void dg_job_start(struct dg_job *job, struct dg_pool_slave *const *slave_of, const char *relay_pass)
{
    const unsigned count = job->spec->mpi.ranks;
    struct dg_job_rank *ranks = dg_arena_array(&job->arena, count, sizeof *ranks);
    struct dg_rank_view *room = dg_arena_array(&job->arena, count, sizeof *room);

    job->shares = dg_arena_array(&job->arena, count, sizeof *job->shares);
    job->cards = dg_arena_array(&job->arena, count, sizeof *job->cards);
    if (!ranks || !room || !job->shares || !job->cards) {
        dg_job_fail(job, 1, "the master is out of memory");
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        struct dg_job_share *share = dg_job_share_of(job, slave_of[i]);

        if (!share)
            share = &job->shares[job->share_count++];
        share->slave = slave_of[i];
        share->slave->used++;
        share->ranks++;
        ranks[i] = (struct dg_job_rank){.share = share, .state = DG_JOB_RUNNING};
    }
    job->ranks = ranks;
    job->open_shares = job->share_count;
    job->state = DG_JOB_RUNNING;
    job->attempt++;
    launch(job, relay_pass, room);
}

/* A rank to name when a whole share is in trouble: one that still runs, if there is one. */
static struct dg_job_rank *spokesman(const struct dg_job *job, const struct dg_job_share *share)
{
    struct dg_job_rank *chosen = NULL;

    for (struct dg_job_rank *rank = job->ranks + job->spec->mpi.ranks; rank-- > job->ranks;)
        if (rank->share == share &&
            (!chosen || chosen->state != DG_JOB_RUNNING || rank->state == DG_JOB_RUNNING))
            chosen = rank;
    return chosen;
}

static void fail_share(struct dg_job *job, const struct dg_job_share *share, const char *what,
                       const char *why)
{
    struct dg_job_rank *rank = spokesman(job, share);

    if (!rank)
        return;
    if (job->exit_status == 0)
        rank->state = DG_JOB_FAILED;
    blame(job, rank, 1, "%s %s", what, why);
    stop(job);
}

static void close_share(struct dg_job *job, struct dg_job_share *share)
{
    for (unsigned i = 0; i < job->spec->mpi.ranks; i++) {
        if (job->ranks[i].share == share && job->ranks[i].state == DG_JOB_RUNNING) {
            job->ranks[i].state = DG_JOB_CANCELLED;
            dg_job_cancel(job, "it was stopped before all its ranks had started");
        }
    }
    share->is_over = true;
    share->slave->used -= share->ranks;
    if (--job->open_shares == 0)
        end(job);
}

static void close_share_if_done(struct dg_job *job, struct dg_job_share *share)
{
    if (share->has_finished && share->is_collected && share->exits >= share->exits_due) {
        tell_share(job, share, (struct dg_message){.type = DG_MSG_RELEASE});
        close_share(job, share);
    }
}

void dg_job_collected(struct dg_job *job, struct dg_job_share *share, const char *problem)
{
    if (problem)
        fail_share(job, share, "lost its outputs:", problem);
    share->is_collected = true;
    close_share_if_done(job, share);
}

void dg_job_lose_share(struct dg_job *job, struct dg_job_share *share, const char *cause)
{
    fail_share(job, share, "was lost: the slave", cause);
    close_share(job, share);
}

/* MPI_Init waits for every rank, so one that has gone without it would hang the others. */
static void check_for_deserter(struct dg_job *job)
{
    if (!job->deserter || job->joined == 0)
        return;
    if (job->exit_status == 0)
        job->ranks[job->deserter - job->ranks].state = DG_JOB_FAILED;
    blame(job, job->deserter, 1, "exited without calling MPI_Init, where other ranks wait for it");
    stop(job);
}

static void on_exited(struct dg_job *job, struct dg_job_rank *rank, const struct dg_exited *exited)
{
    const bool is_clean =
        exited->status == 0 && exited->signal == 0 && exited->stage != DG_STAGE_INITIALIZED;
    /* A program that has handled the user's signal can still fail for reasons of its own. */
    const bool has_obeyed =
        job->user_signal != 0 && (exited->signal == job->user_signal ||
                                  exited->status == KILLED_BY_SIGNAL + job->user_signal);

    rank->share->exits++;
    job->is_cancelled |= has_obeyed && job->exit_status == 0;
    if (rank->state == DG_JOB_RUNNING && is_clean)
        rank->state = DG_JOB_DONE;
    else if (rank->state == DG_JOB_RUNNING)
        rank->state = job->is_stopping || has_obeyed ? DG_JOB_CANCELLED : DG_JOB_FAILED;

    if (exited->signal != 0)
        blame(job, rank, KILLED_BY_SIGNAL + exited->signal, "was killed by signal %u (%s)",
              exited->signal, strsignal((int)exited->signal));
    else if (!is_clean)
        blame(job, rank, exited->status, "exited with status %u%s", exited->status,
              exited->stage == DG_STAGE_INITIALIZED ? " without calling MPI_Finalize" : "");
    else if (exited->stage == DG_STAGE_PLAIN && !job->deserter)
        job->deserter = rank;

    /* After MPI_Finalize nobody waits for this rank, and the others may be writing results. */
    if (!is_clean && (exited->signal != 0 || exited->stage != DG_STAGE_FINALIZED))
        stop(job);
    check_for_deserter(job);
}

static void on_joined(struct dg_job *job, unsigned rank, const char *card)
{
    const unsigned count = job->spec->mpi.ranks;

    if (job->cards[rank])
        return;
    job->cards[rank] = strlen(card) < DG_CARD_SIZE ? dg_arena_text(&job->arena, card) : NULL;
    if (!job->cards[rank])
        dg_job_fail(job, 1, "the master cannot keep the card of rank %u", rank);
    else if (++job->joined == count)
        tell_all(job, (struct dg_message){.type = DG_MSG_CARDS, .cards = {{job->cards, count}}});
    check_for_deserter(job);
}

static void on_silence(struct dg_job *job, const struct dg_job_rank *rank, unsigned peer)
{
    if (peer >= job->spec->mpi.ranks)
        return;
    blame(job, rank, 1,
          "cannot reach rank %u on slave %s: check the network and firewalls between them", peer,
          job->ranks[peer].share->slave->name);
    stop(job);
}

static void hear_rank(struct dg_job *job, struct dg_job_rank *rank, struct dg_message *message)
{
    switch (message->type) {
    case DG_MSG_JOINED:
        on_joined(job, message->rank, message->joined.card);
        break;
    case DG_MSG_FINALIZING:
        if (!rank->is_finalizing && ++job->finalizing == job->spec->mpi.ranks)
            tell_all(job, (struct dg_message){.type = DG_MSG_FINALIZED});
        rank->is_finalizing = true;
        break;
    case DG_MSG_ABORTED:
        if (!job->is_stopping)
            rank->state = DG_JOB_FAILED;
        blame(job, rank, message->aborted.status, "%s", message->aborted.cause);
        stop(job);
        break;
    case DG_MSG_SILENCE:
        on_silence(job, rank, message->silence.peer);
        break;
    case DG_MSG_CONNECTIONS:
        dg_arena_free(&rank->report);
        rank->report = dg_arena_take(&message->arena);
        rank->connections = message->connections.connections;
        rank->connections.count = DG_MIN(rank->connections.count, DG_RANK_CONNECTION_LIMIT);
        break;
    case DG_MSG_EXITED:
        on_exited(job, rank, &message->exited);
        break;
    case DG_MSG_SKIPPED: /* the other ranks go on, and deliver theirs */
        job->sink.to_client(job->sink.context, message);
        blame(job, rank, 1, "made an output that cannot be brought back");
        break;
    case DG_MSG_INPUT_RECEIPT:
        job->unconfirmed_input -= DG_MIN(message->receipt.bytes, job->unconfirmed_input);
        job->sink.to_client(job->sink.context, message);
        break;
    case DG_MSG_OUTPUT:
        job->sink.to_client(job->sink.context, message);
        break;
    default:
        break;
    }
}

void dg_job_hear_slave(struct dg_job *job, struct dg_job_share *share, struct dg_message *message)
{
    if (message->attempt != job->attempt)
        return;
    if (message->type == DG_MSG_FINISHED && !share->has_finished) {
        share->has_finished = true;
        share->exits_due = DG_MIN(message->finished.exits, share->ranks);
        share->is_collected = message->finished.outputs.count == 0;
        if (message->finished.problem)
            fail_share(job, share, "failed:", message->finished.problem);
    } else if (message->rank < job->spec->mpi.ranks && job->ranks[message->rank].share == share) {
        hear_rank(job, &job->ranks[message->rank], message);
    }
    close_share_if_done(job, share);
}

static void on_signal(struct dg_job *job, const struct dg_message *message)
{
    const bool is_interrupt = message->signal.signal == DG_SIGNAL_INTERRUPT;

    if (job->user_signal == 0)
        job->user_signal = is_interrupt ? SIGINT : SIGTERM;
    tell_all(job, *message);
    /* A program may handle Ctrl-C and go on. */
    if (!is_interrupt || job->state == DG_JOB_QUEUED)
        dg_job_cancel(job, is_interrupt ? "it was interrupted" : "its client was terminated");
}

static void on_input(struct dg_job *job, const struct dg_message *message)
{
    job->unconfirmed_input += message->payload_size;
    /* The client's last block may reach beyond its window. */
    if (job->unconfirmed_input > 2 * (size_t)DG_INPUT_WINDOW)
        dg_job_fail(job, 1, "its client sent input without waiting for receipts");
    else
        tell_share(job, job->ranks[0].share, *message);
}

void dg_job_hear_client(struct dg_job *job, const struct dg_message *message)
{
    if (message->type == DG_MSG_SIGNAL)
        on_signal(job, message);
    else if (job->state != DG_JOB_RUNNING || message->rank >= job->spec->mpi.ranks)
        return;
    else if (message->type == DG_MSG_INPUT)
        on_input(job, message);
    else if (message->type == DG_MSG_OUTPUT_RECEIPT)
        tell_share(job, job->ranks[message->rank].share, *message);
}

static struct dg_task_counts count_tasks(const struct dg_job *job)
{
    unsigned counts[DG_JOB_CANCELLED + 1] = {0};

    for (unsigned i = 0; i < job->spec->mpi.ranks; i++)
        counts[job->ranks ? job->ranks[i].state : job->state]++;
    return (struct dg_task_counts){job->spec->mpi.ranks,   counts[DG_JOB_QUEUED],
                                   counts[DG_JOB_RUNNING], counts[DG_JOB_DONE],
                                   counts[DG_JOB_FAILED],  counts[DG_JOB_CANCELLED]};
}

int dg_job_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view)
{
    const unsigned count = job->spec->mpi.ranks;

    *view = (struct dg_job_view){
        .id = job->id,
        .state = job->state,
        .name = job->spec->name ? job->spec->name : "",
        .user = job->user,
        .exit_status = job->exit_status,
        .reason = job->exit_status != 0 ? job->reason : NULL,
        .tasks = count_tasks(job),
    };
    if (!job->ranks)
        return 0;

    struct dg_rank_view *room = dg_arena_array(arena, count, sizeof *room);
    if (!room)
        return -ENOMEM;
    view->ranks = list_ranks(job, NULL, room);
    for (unsigned i = 0; i < count; i++)
        room[i].connections.count =
            DG_MIN(room[i].connections.count, VIEW_CONNECTION_LIMIT / count);
    return 0;
}

void dg_job_free(struct dg_job *job)
{
    for (unsigned i = 0; job->ranks && i < job->spec->mpi.ranks; i++)
        dg_arena_free(&job->ranks[i].report);
    dg_arena_free(&job->arena);
}
