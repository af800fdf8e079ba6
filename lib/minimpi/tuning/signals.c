#include "minimpi/tuning/signals.h"

#include "minimpi/api/request.h"

struct signal {
    struct mm_transfer transfer;
    uint64_t iteration;
};

/* Under the engine's lock. It outlives its agent until the last MM_LEFT has come, since a message
 * that is never received would keep its memory and its credit. */
struct mm_signals {
    struct mm_group *group; /* held */
    uint64_t context;
    struct signal incoming;
    int senders; /* that have not left */
    bool is_closed;

    struct mm_heard heard;
    int first_to_leave;
    uint64_t left_after; /* that rank's last iteration, or UINT64_MAX */
};

static void note(struct mm_signals *signals, int source, enum mm_signal kind, uint64_t iteration)
{
    struct mm_heard *heard = &signals->heard;

    if (kind == MM_CUT_ACCEPTED && iteration >= heard->latest[kind])
        heard->acceptances = iteration == heard->latest[kind] ? heard->acceptances + 1 : 1;
    heard->latest[kind] = DG_MAX(heard->latest[kind], iteration);
    if (kind != MM_LEFT)
        return;
    signals->senders--;
    if (iteration < signals->left_after) {
        signals->left_after = iteration;
        signals->first_to_leave = source;
    }
}

static void free_if_unused(struct mm_signals *signals)
{
    if (signals->is_closed && signals->senders == 0) {
        mm_group_release(signals->group);
        free(signals);
    }
}

static void receive_next(struct mm_signals *signals)
{
    struct mm_transfer *transfer = &signals->incoming.transfer;

    transfer->label = (struct mm_label){signals->context, MPI_ANY_SOURCE, MPI_ANY_TAG};
    if (signals->senders > 0)
        mm_receive(mm_engine(), transfer);
    else
        free_if_unused(signals);
}

static void on_received(struct mm_transfer *transfer)
{
    struct mm_signals *signals = DG_OWNER(transfer, struct mm_signals, incoming.transfer);

    if (transfer->label.tag < MM_SIGNAL_KINDS)
        note(signals, transfer->label.source, transfer->label.tag, signals->incoming.iteration);
    receive_next(signals);
}

struct mm_signals *mm_signals_open(const struct mm_comm *comm)
{
    struct mm_signals *signals = calloc(1, sizeof *signals);

    if (!signals)
        return NULL;
    signals->group = mm_group_hold(comm->group);
    /* The agent makes no communicators of its own, so this channel is free. */
    signals->context = mm_comm_context(comm, MM_CREATION_CHANNEL);
    signals->senders = comm->group->rank == 0 ? comm->group->size - 1 : 1;
    signals->left_after = UINT64_MAX;
    signals->incoming.transfer.data =
        mm_span_of_bytes(&signals->incoming.iteration, sizeof(uint64_t));
    signals->incoming.transfer.finished = on_received;
    mm_engine_lock(mm_engine());
    receive_next(signals);
    mm_engine_unlock(mm_engine());
    return signals;
}

void mm_signals_close(struct mm_signals *signals)
{
    mm_engine_lock(mm_engine());
    signals->is_closed = true;
    free_if_unused(signals);
    mm_engine_unlock(mm_engine());
}

static void on_sent(struct mm_transfer *transfer)
{
    free(DG_OWNER(transfer, struct signal, transfer));
}

static void send_to(const struct mm_signals *signals, int rank, enum mm_signal kind,
                    uint64_t iteration)
{
    struct signal *signal = calloc(1, sizeof *signal);

    if (!signal)
        mm_fail_job("the performance agent is out of memory");
    signal->iteration = iteration;
    signal->transfer.data = mm_span_of_bytes(&signal->iteration, sizeof iteration);
    signal->transfer.label = (struct mm_label){signals->context, signals->group->rank, kind};
    signal->transfer.finished = on_sent;
    mm_send(mm_engine(), &signal->transfer, signals->group->world_ranks[rank], MM_STANDARD);
}

void mm_signals_send(const struct mm_signals *signals, enum mm_signal kind, uint64_t iteration)
{
    const struct mm_group *group = signals->group;

    mm_engine_lock(mm_engine());
    if (group->rank != 0)
        send_to(signals, 0, kind, iteration);
    for (int rank = 1; group->rank == 0 && rank < group->size; rank++)
        send_to(signals, rank, kind, iteration);
    mm_engine_unlock(mm_engine());
}

struct mm_heard mm_signals_poll(const struct mm_signals *signals)
{
    mm_engine_lock(mm_engine());
    mm_engine_poll(mm_engine());
    const struct mm_heard heard = signals->heard;
    mm_engine_unlock(mm_engine());
    return heard;
}

struct wait {
    const struct mm_signals *signals;
    uint64_t iteration;
    MPI_Request request; /* or NULL, for the outcome of a cut */
};

static bool is_over(void *context)
{
    const struct wait *wait = context;
    const uint64_t *latest = wait->signals->heard.latest;

    if (wait->signals->left_after < wait->iteration)
        return true;
    return wait->request
               ? mm_request_is_done(wait->request)
               : DG_MAX(latest[MM_CUT_CONFIRMED], latest[MM_CUT_DROPPED]) >= wait->iteration;
}

static struct mm_heard await(struct wait wait)
{
    const struct mm_signals *signals = wait.signals;

    mm_engine_lock(mm_engine());
    mm_engine_wait(mm_engine(), is_over, &wait);
    if (signals->left_after == 0)
        mm_fail_job("dg_agent_iterate: rank %d has a tunable of DG_MA, but rank %d has none or "
                    "made no iteration: declare the same on every rank",
                    signals->group->rank, signals->first_to_leave);
    if (signals->left_after < wait.iteration)
        mm_fail_job("dg_agent_iterate: rank %d closed its agent after %" PRIu64 " iterations, but "
                    "rank %d went on: with a tunable of DG_MA, call it equally often on every rank",
                    signals->first_to_leave, signals->left_after, signals->group->rank);
    const struct mm_heard heard = signals->heard;
    mm_engine_unlock(mm_engine());
    return heard;
}

void mm_signals_await_request(const struct mm_signals *signals, uint64_t iteration,
                              MPI_Request *request)
{
    await((struct wait){signals, iteration, *request});
    PMPI_Wait(request, MPI_STATUS_IGNORE);
}

bool mm_signals_await_cut(const struct mm_signals *signals, uint64_t iteration)
{
    return await((struct wait){signals, iteration, NULL}).latest[MM_CUT_CONFIRMED] == iteration;
}
