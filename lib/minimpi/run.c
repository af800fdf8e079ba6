#include "minimpi/run.h"

struct mm_errand {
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
    struct mm_run *run = DG_OWNER(transfer, struct mm_errand, transfer)->run;

    run->pending--;
    advance(run);
}

static void on_received(struct mm_transfer *transfer)
{
    check_size(DG_OWNER(transfer, struct mm_errand, transfer)->run, transfer->data.size,
               transfer->message_size);
    on_sent(transfer);
}

/* Labels name the source by its world rank, which holds even while a communicator is being made. */
static void start_transfer(struct mm_run *run, const struct mm_step *step, struct mm_errand *errand)
{
    struct mm_transfer *transfer = &errand->transfer;
    const int peer = run->world_ranks[step->peer];

    errand->run = run;
    run->pending++;
    if (step->action == MM_SEND) {
        transfer->data = step->from;
        transfer->label = (struct mm_label){run->context, run->engine->rank, run->tag};
        transfer->finished = on_sent;
        mm_send(run->engine, transfer, peer, MM_STANDARD);
    } else {
        transfer->data = step->to;
        transfer->label = (struct mm_label){run->context, peer, run->tag};
        transfer->finished = on_received;
        mm_receive(run->engine, transfer);
    }
}

/* Returns whether the next step may follow. */
static bool take_step(struct mm_run *run, size_t index)
{
    const struct mm_step *step = &run->schedule->steps[index];

    switch (step->action) {
    case MM_AWAIT:
        return mm_transfer_is_done(&run->errands[step->awaited].transfer);
    case MM_SEND:
    case MM_RECEIVE:
        start_transfer(run, step, &run->errands[index]);
        break;
    case MM_COPY:
    case MM_COMBINE:
        check_size(run, step->to.size, step->from.size);
        mm_schedule_compute(run->schedule, step);
        break;
    }
    return true;
}

static void advance(struct mm_run *run)
{
    /* A transfer may finish inside the step that starts it. */
    if (run->advancing)
        return;
    run->advancing = true;
    while (run->next_step < run->schedule->count && take_step(run, run->next_step))
        run->next_step++;
    run->advancing = false;
}

bool mm_run_start(struct mm_run *run)
{
    run->errands = mm_schedule_allocate(run->schedule, run->schedule->count, sizeof *run->errands);
    if (run->schedule->failed)
        return false;
    advance(run);
    return true;
}

bool mm_run_is_done(const struct mm_run *run)
{
    return run->next_step == run->schedule->count && run->pending == 0;
}
