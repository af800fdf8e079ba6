#include <signal.h>
#include <string.h>

#include "protocol/rank_link.h"
#include "scheduler/gang.h"

/* Ranks wait this long for each other, so a silence that ends sooner after a thaw began before it.
 */
#define THAWING_NS (65 * DG_SECOND)

/* MPI_Init waits for every rank, so one that has gone without it would hang the others. */
static void check_for_deserter(struct dg_job *job)
{
    struct dg_gang *gang = job->gang;

    if (!gang->deserter || gang->joined == 0)
        return;
    dg_gang_blame(job, gang->deserter, DG_BLAME_PROGRAM, 1,
                  "exited without calling MPI_Init, where other ranks wait for it");
    dg_gang_stop(job, false);
}

static void on_exited(struct dg_job *job, struct dg_rank *rank, const struct dg_exited *exited)
{
    struct dg_gang *gang = job->gang;
    const unsigned status = exited->signal ? DG_KILLED_BY_SIGNAL + exited->signal : exited->status;
    const bool is_clean = status == 0 && exited->stage != DG_STAGE_INITIALIZED;
    /* A program that has handled the user's signal can still fail for reasons of its own. */
    const bool has_obeyed =
        gang->user_signal != 0 && status == DG_KILLED_BY_SIGNAL + gang->user_signal;
    /* A batch system that takes its node back sends SIGTERM to the ranks and the slave alike. */
    const enum dg_blame blame =
        rank->share->slave->is_temporary && status == DG_KILLED_BY_SIGNAL + SIGTERM
            ? DG_BLAME_MACHINE
            : DG_BLAME_PROGRAM;

    if (rank->has_exited)
        return;
    rank->has_exited = true;
    rank->exit_status = status & 0xff;
    rank->share->exits++;
    job->progress.cancelled |= has_obeyed && job->exit_status == 0;
    if (rank->state == DG_JOB_RUNNING && is_clean)
        rank->state = DG_JOB_DONE;
    else if (rank->state == DG_JOB_RUNNING)
        rank->state = job->progress.stopping || has_obeyed ? DG_JOB_CANCELLED : DG_JOB_FAILED;

    if (exited->signal != 0)
        dg_gang_blame(job, rank, blame, status, "was killed by signal %u (%s)", exited->signal,
                      strsignal((int)exited->signal));
    else if (!is_clean)
        dg_gang_blame(job, rank, blame, status, "exited with status %u%s", status,
                      exited->stage == DG_STAGE_INITIALIZED ? " without calling MPI_Finalize" : "");
    else if (exited->stage == DG_STAGE_PLAIN && !gang->deserter)
        gang->deserter = rank;

    /* After MPI_Finalize nobody waits for this rank, and the others may be writing results. */
    if (!is_clean && (exited->signal != 0 || exited->stage != DG_STAGE_FINALIZED))
        dg_gang_stop(job, false);
    check_for_deserter(job);
}

void dg_gang_introduce(struct dg_job *job)
{
    struct dg_gang *gang = job->gang;

    if (gang->is_introduced || gang->joined < job->spec->mpi.ranks || job->scheduler->is_surveying)
        return;
    gang->is_introduced = true;
    job->scheduler->effects->describe_network(job, &gang->arena, &gang->network);
    dg_gang_tell_all(job, dg_gang_cards(job));
}

static void on_joined(struct dg_job *job, unsigned rank, const char *card)
{
    struct dg_gang *gang = job->gang;

    if (gang->cards[rank])
        return;
    gang->cards[rank] = strlen(card) < DG_CARD_SIZE ? dg_arena_text(&gang->arena, card) : NULL;
    if (!gang->cards[rank]) {
        dg_job_fail(job, 1, "the master cannot keep the card of rank %u", rank);
    } else {
        gang->joined++;
        dg_gang_introduce(job);
    }
    check_for_deserter(job);
}

static void on_silence(struct dg_job *job, struct dg_rank *rank, unsigned peer)
{
    const struct dg_gang *gang = job->gang;
    const uint64_t now_ns = job->scheduler->now_ns;

    if (peer >= job->spec->mpi.ranks ||
        (gang->thawed_ns != 0 && now_ns - DG_MIN(gang->thawed_ns, now_ns) < THAWING_NS))
        return;
    dg_gang_blame(job, rank, DG_BLAME_MACHINE, 1,
                  "cannot reach rank %u on slave %s: check the network and firewalls between them",
                  peer, gang->ranks[peer].share->slave->name);
    dg_gang_stop(job, false);
}

static void on_aborted(struct dg_job *job, struct dg_rank *rank, const struct dg_aborted *aborted)
{
    if (aborted->unloadable)
        dg_job_bar(job, rank->share->slave, aborted->cause, true);
    dg_gang_blame(job, rank, aborted->unloadable ? DG_BLAME_NOBODY : DG_BLAME_PROGRAM,
                  aborted->status, "%s", aborted->cause);
    dg_gang_stop(job, false);
}

/* A report may be as large as any message, so only a copy of its start is kept, in place of what
 * the arena held. Short of memory, that is empty. */
static void *keep_first(struct dg_arena *arena, const void *items, size_t *count, size_t limit,
                        size_t size)
{
    dg_arena_free(arena);

    void *copy = dg_arena_array(arena, DG_MIN(*count, limit), size);
    *count = copy ? DG_MIN(*count, limit) : 0;
    return *count > 0 ? memcpy(copy, items, *count * size) : NULL;
}

static void keep_flows(struct dg_rank *rank, struct dg_flows flows)
{
    flows.items = keep_first(&rank->flow_arena, flows.items, &flows.count, DG_RANK_FLOW_LIMIT,
                             sizeof *flows.items);
    rank->flows = flows;
}

static void on_connections(struct dg_rank *rank, const struct dg_connections *report)
{
    struct dg_connection_views views = report->connections;

    views.items = keep_first(&rank->connection_arena, views.items, &views.count,
                             DG_RANK_CONNECTION_LIMIT, sizeof *views.items);
    rank->connections = views;
    if (!rank->is_finalizing)
        keep_flows(rank, report->flows);
}

static void on_finalizing(struct dg_job *job, struct dg_rank *rank, struct dg_flows flows)
{
    if (rank->is_finalizing)
        return;
    rank->is_finalizing = true;
    keep_flows(rank, flows);
    if (++job->gang->finalizing == job->spec->mpi.ranks)
        dg_gang_tell_all(job, (struct dg_message){.type = DG_MSG_FINALIZED});
}

static void hear_rank(struct dg_job *job, struct dg_rank *rank, struct dg_message *message)
{
    struct dg_gang *gang = job->gang;
    const struct dg_effects *effects = job->scheduler->effects;

    switch (message->type) {
    case DG_MSG_JOINED:
        on_joined(job, message->rank, message->joined.card);
        break;
    case DG_MSG_FINALIZING:
        on_finalizing(job, rank, message->finalizing.flows);
        break;
    case DG_MSG_ABORTED:
        on_aborted(job, rank, &message->aborted);
        break;
    case DG_MSG_SILENCE:
        on_silence(job, rank, message->silence.peer);
        break;
    case DG_MSG_CONNECTIONS:
        on_connections(rank, &message->connections);
        break;
    case DG_MSG_EXITED:
        on_exited(job, rank, &message->exited);
        break;
    case DG_MSG_SKIPPED: /* the other ranks go on, and deliver theirs */
        effects->to_client(job, message);
        dg_gang_blame(job, rank, DG_BLAME_PROGRAM, 1,
                      "made an output that cannot be brought back%s%s",
                      job->progress.attached ? "" : ": ",
                      job->progress.attached ? "" : message->skipped.problem);
        break;
    case DG_MSG_INPUT_RECEIPT:
        gang->unconfirmed_input -= DG_MIN(message->receipt.bytes, gang->unconfirmed_input);
        effects->to_client(job, message);
        break;
    case DG_MSG_OUTPUT:
        effects->to_client(job, message);
        break;
    default:
        break;
    }
}

static void on_finished(struct dg_job *job, struct dg_share *share, struct dg_message *message)
{
    const char *problem = message->finished.problem;

    if (share->has_finished)
        return;
    share->has_finished = true;
    share->finished = message->finished;
    share->arena = dg_arena_take(&message->arena);
    if (!problem)
        return;
    dg_job_bar(job, share->slave, problem, false);
    dg_gang_blame(job, dg_gang_rank_to_name(job, share), DG_BLAME_MACHINE, 1, "failed: %s",
                  problem);
    dg_gang_stop(job, false);
}

void dg_gang_hear_slave(struct dg_job *job, const struct dg_pool_slave *slave,
                        struct dg_message *message)
{
    struct dg_gang *gang = job->gang;
    struct dg_share *share = dg_gang_share_of(job, slave);

    if (!share || message->attempt != gang->attempt)
        return;
    if (message->type == DG_MSG_FINISHED) {
        on_finished(job, share, message);
    } else if (message->type == DG_MSG_EVICTED) {
        dg_gang_blame(job, dg_gang_rank_to_name(job, share), DG_BLAME_NOBODY, 1,
                      "was evicted: the slave's owner has come back");
        dg_gang_stop(job, true);
    } else if (dg_gang_runs(job, slave, (struct dg_unit){message->rank, message->attempt})) {
        hear_rank(job, &gang->ranks[message->rank], message);
    }
    if (share->has_finished && share->exits >= DG_MIN(share->finished.exits, share->ranks))
        dg_gang_close_share(job, share);
}

static void on_signal(struct dg_job *job, const struct dg_message *message)
{
    const bool is_interrupt = message->signal.signal == DG_SIGNAL_INTERRUPT;

    if (job->gang->user_signal == 0)
        job->gang->user_signal = is_interrupt ? SIGINT : SIGTERM;
    dg_gang_tell_all(job, *message);
    /* A program may handle Ctrl-C and go on. */
    if (!is_interrupt || job->state == DG_JOB_QUEUED || job->progress.restarting)
        dg_job_cancel(job, is_interrupt ? "it was interrupted" : "its client was terminated");
}

static void on_input(struct dg_job *job, const struct dg_message *message)
{
    struct dg_gang *gang = job->gang;

    gang->unconfirmed_input += message->payload_size;
    /* The client's last block may reach beyond its window, and it may have to repeat it all. */
    if (gang->unconfirmed_input > 4 * (size_t)DG_INPUT_WINDOW)
        dg_job_fail(job, 1, "its client sent input without waiting for receipts");
    else
        dg_gang_tell(job, gang->ranks[0].share, *message);
}

void dg_gang_hear_client(struct dg_job *job, const struct dg_message *message)
{
    if (message->type == DG_MSG_SIGNAL)
        on_signal(job, message);
    else if (job->state != DG_JOB_RUNNING || message->rank >= job->spec->mpi.ranks ||
             (message->attempt != 0 && message->attempt != job->gang->attempt))
        return;
    else if (message->type == DG_MSG_INPUT)
        on_input(job, message);
    else if (message->type == DG_MSG_OUTPUT_RECEIPT)
        dg_gang_tell(job, job->gang->ranks[message->rank].share, *message);
}
