/* Collectives between two groups. Data that is the same for all crosses once, between the groups'
 * ranks 0, and each group spreads or collects it in its usual way. */
#include "minimpi/collectives/plan.h"

static int remote(const struct mm_schedule *schedule, int rank)
{
    return schedule->size + rank;
}

/* Once rank 0 has `own`, it trades that for the other group's. */
static void trade(struct mm_schedule *schedule, struct mm_span own, struct mm_span other)
{
    if (schedule->rank != 0)
        return;
    mm_schedule_await_all(schedule, 0);
    mm_schedule_send(schedule, remote(schedule, 0), own);

    size_t arrival = mm_schedule_receive(schedule, remote(schedule, 0), other);
    mm_schedule_await(schedule, &arrival);
}

/* The result is only on rank 0. */
static struct mm_span reduce_locally(struct mm_schedule *schedule, struct mm_span input)
{
    const struct mm_span total = schedule->rank == 0 ? mm_schedule_scratch(schedule, input) : input;

    mm_plan_reduce(schedule, input, total, 0);
    return total;
}

void mm_plan_inter_barrier(struct mm_schedule *schedule)
{
    const struct mm_span signal = mm_schedule_bytes(schedule, 1),
                         nothing = mm_span_cut(signal, 0, 0);

    if (schedule->failed)
        return;
    *signal.base = 0;
    mm_plan_barrier(schedule);
    trade(schedule, nothing, nothing);
    mm_plan_broadcast(schedule, signal, 0);
}

void mm_plan_inter_broadcast(struct mm_schedule *schedule, struct mm_span data, int root)
{
    if (root == MPI_ROOT) {
        mm_schedule_send(schedule, remote(schedule, 0), data);
        return;
    }
    if (schedule->rank == 0) {
        size_t arrival = mm_schedule_receive(schedule, remote(schedule, root), data);

        mm_schedule_await(schedule, &arrival);
    }
    mm_plan_broadcast(schedule, data, 0);
}

void mm_plan_inter_gather(struct mm_schedule *schedule, struct mm_span input,
                          const struct mm_span *blocks, int root)
{
    if (root == MPI_ROOT)
        mm_plan_inter_alltoall(schedule, NULL, blocks);
    else if (input.size > 0)
        mm_schedule_send(schedule, remote(schedule, root), input);
}

void mm_plan_inter_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                           struct mm_span output, int root)
{
    if (root == MPI_ROOT)
        mm_plan_inter_alltoall(schedule, blocks, NULL);
    else if (output.size > 0)
        mm_schedule_receive(schedule, remote(schedule, root), output);
}

/* The ranks do not know the sizes in their own group, so the blocks cross first. Remote rank i
 * sends to rank i modulo the size, and the group then shares what it got. */
void mm_plan_inter_allgather(struct mm_schedule *schedule, struct mm_span input,
                             const struct mm_span *blocks)
{
    struct mm_span *row = mm_schedule_allocate(schedule, schedule->size, sizeof *row);

    if (input.size > 0)
        mm_schedule_send(schedule, remote(schedule, schedule->rank % schedule->remote_size), input);

    const size_t first_receive = schedule->transfers;
    for (int peer = schedule->rank; peer < schedule->remote_size; peer += schedule->size)
        if (blocks[peer].size > 0)
            mm_schedule_receive(schedule, remote(schedule, peer), blocks[peer]);
    mm_schedule_await_all(schedule, first_receive);

    for (int first = 0; row && first < schedule->remote_size; first += schedule->size) {
        for (int rank = 0; rank < schedule->size; rank++)
            row[rank] = first + rank < schedule->remote_size ? blocks[first + rank]
                                                             : mm_span_of_bytes(NULL, 0);
        mm_plan_allgather(schedule, row[schedule->rank], row);
    }
}

void mm_plan_inter_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                            const struct mm_span *outputs)
{
    for (int step = 0; step < schedule->remote_size; step++) {
        const int peer = (schedule->rank + step) % schedule->remote_size;

        if (outputs && outputs[peer].size > 0)
            mm_schedule_receive(schedule, remote(schedule, peer), outputs[peer]);
        if (inputs && inputs[peer].size > 0)
            mm_schedule_send(schedule, remote(schedule, peer), inputs[peer]);
    }
}

void mm_plan_inter_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                          int root)
{
    if (root == MPI_ROOT) {
        mm_schedule_receive(schedule, remote(schedule, 0), output);
        return;
    }

    const struct mm_span total = reduce_locally(schedule, input);
    if (schedule->rank == 0) {
        mm_schedule_await_all(schedule, 0);
        mm_schedule_send(schedule, remote(schedule, root), total);
    }
}

void mm_plan_inter_allreduce(struct mm_schedule *schedule, struct mm_span input,
                             struct mm_span output)
{
    trade(schedule, reduce_locally(schedule, input), output);
    mm_plan_broadcast(schedule, output, 0);
}

void mm_plan_inter_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                                  struct mm_span output)
{
    const struct mm_span *last = &blocks[schedule->size - 1];
    const struct mm_span input = mm_span_cut(*blocks, 0, last->offset + last->size);
    const struct mm_span other = mm_schedule_bytes(schedule, schedule->rank == 0 ? input.size : 0);
    struct mm_span *shares = mm_schedule_allocate(schedule, schedule->size, sizeof *shares);

    if (!shares)
        return;
    for (int rank = 0; rank < schedule->size; rank++)
        shares[rank] = mm_span_cut(other, blocks[rank].offset, blocks[rank].size);
    trade(schedule, reduce_locally(schedule, input), other);
    mm_plan_scatter(schedule, shares, output, 0, false);
}
