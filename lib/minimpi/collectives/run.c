#include "minimpi/collectives/run.h"

#include "base/prng.h"
#include "minimpi/collectives/shape.h"

struct mm_run_transfer {
    struct mm_transfer transfer;
    struct mm_run *run;
};

static void advance(struct mm_run *run);

static void check_size(struct mm_run *run, uint64_t place_size, uint64_t data_size)
{
    if (data_size > place_size && !run->truncated) {
        run->truncated = true;
        run->place_size = place_size;
        run->data_size = data_size;
    }
}

static void on_sent(struct mm_transfer *transfer)
{
    struct mm_run *run = DG_OWNER(transfer, struct mm_run_transfer, transfer)->run;

    run->pending--;
    advance(run);
}

static void on_received(struct mm_transfer *transfer)
{
    check_size(DG_OWNER(transfer, struct mm_run_transfer, transfer)->run, transfer->data.size,
               transfer->message_size);
    on_sent(transfer);
}

/* The credit bounds the memory that copies take. */
static enum mm_mode mode_for(const struct mm_run *run, int peer, size_t size)
{
    return mm_is_worth_copying(run->schedule->layout, size) &&
                   mm_has_credit(run->engine, peer, size)
               ? MM_COPIED
               : MM_STANDARD;
}

static int world_rank_of(const struct mm_run *run, int peer)
{
    const int size = run->schedule->size;

    return peer < size ? run->world_ranks[peer] : run->remote_world_ranks[peer - size];
}

/* Who sends to whom in most collectives follows from this placement, and says nothing about a
 * better one. What counts is that the members are close, so a message is booked on any one of them;
 * and not at all if every rank is a member. */
static void count_traffic(const struct mm_run *run, const struct mm_step *step)
{
    const struct mm_schedule *schedule = run->schedule;
    const int members = schedule->size + schedule->remote_size;
    int peer = step->peer;

    if (!schedule->has_fixed_peers) {
        if (members == run->engine->size || members < 2)
            return;
        peer = (int)dg_prng_below(&run->engine->random, (uint64_t)members - 1);
        peer += peer >= schedule->rank;
    }
    mm_count_traffic(run->engine, world_rank_of(run, peer), step->from.size);
}

/* Labels name the source by its world rank, which holds even while a communicator is being made. */
static void start_transfer(struct mm_run *run, const struct mm_step *step)
{
    struct mm_run_transfer *own = &run->transfers[step->transfer];
    struct mm_transfer *transfer = &own->transfer;
    const int peer = world_rank_of(run, step->peer);

    own->run = run;
    run->pending++;
    if (step->action == MM_SEND) {
        transfer->data = step->from;
        transfer->label = (struct mm_label){run->context, run->engine->rank, run->tag};
        transfer->finished = on_sent;
        count_traffic(run, step);
        mm_send(run->engine, transfer, peer, mode_for(run, peer, step->from.size));
    } else {
        transfer->data = step->to;
        transfer->label = (struct mm_label){run->context, peer, run->tag};
        transfer->finished = on_received;
        mm_receive(run->engine, transfer);
    }
}

/* Returns whether the next step may follow. */
static bool take_step(struct mm_run *run, const struct mm_step *step)
{
    if (step->action == MM_AWAIT)
        return mm_transfer_is_done(&run->transfers[step->transfer].transfer);
    if (step->action == MM_SEND || step->action == MM_RECEIVE) {
        start_transfer(run, step);
    } else if (step->action == MM_COMBINE && !run->schedule->operation.kernel) {
        mm_engine_add_chore(run->engine, &run->chore);
        return false;
    } else {
        check_size(run, step->to.size, step->from.size);
        mm_schedule_compute(run->schedule, step);
    }
    return true;
}

static void advance(struct mm_run *run)
{
    const struct mm_schedule *schedule = run->schedule;

    /* A transfer may finish inside the step that starts it, or during a chore. */
    if (run->is_busy)
        return;
    run->is_busy = true;
    while (run->next_step < schedule->count && take_step(run, &schedule->steps[run->next_step]))
        run->next_step++;
    run->is_busy =
        run->next_step < schedule->count && schedule->steps[run->next_step].action == MM_COMBINE;
    if (run->finished && mm_run_is_done(run))
        run->finished(run);
}

static void do_chore(struct mm_chore *chore)
{
    struct mm_run *run = DG_OWNER(chore, struct mm_run, chore);
    const struct mm_step *step = &run->schedule->steps[run->next_step];

    mm_engine_unlock(run->engine);
    mm_schedule_compute(run->schedule, step);
    mm_engine_lock(run->engine);
    run->next_step++;
    run->is_busy = false;
    advance(run);
}

bool mm_run_prepare(struct mm_run *run)
{
    run->transfers =
        mm_schedule_allocate(run->schedule, run->schedule->transfers, sizeof *run->transfers);
    run->chore.run = do_chore;
    return !run->schedule->failed;
}

void mm_run_start(struct mm_run *run)
{
    run->next_step = run->pending = 0;
    run->truncated = run->is_busy = false;
    advance(run);
}

bool mm_run_is_done(const struct mm_run *run)
{
    return run->next_step == run->schedule->count && run->pending == 0;
}
