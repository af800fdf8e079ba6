/* All-to-all and neighbourhood exchanges. No block has to travel twice, so sending each directly
 * takes both the fewest rounds and the fewest bytes. Empty blocks are not sent, so a sparse
 * exchange opens only the connections that it needs. */
#include "minimpi/plan.h"
#include "minimpi/shape.h"

enum {
    /* Small blocks go between hosts in bundles, if a rank would otherwise send that many. */
    LEAST_BUNDLED_PEERS = 8,
};

static void exchange_directly(struct mm_schedule *schedule, const struct mm_span *inputs,
                              const struct mm_span *outputs)
{
    const int rank = schedule->rank, size = schedule->size;

    for (int step = 1; step < size; step++) {
        const int peer = (rank + step) % size;
        struct mm_span block = inputs[peer];

        if (block.size == 0)
            continue;
        if (inputs == outputs) {
            block = mm_schedule_bytes(schedule, block.size);
            mm_schedule_copy(schedule, inputs[peer], block);
        }
        mm_schedule_send(schedule, peer, block);
    }
    for (int peer = 0; peer < size; peer++)
        if (peer != rank && outputs[peer].size > 0)
            mm_schedule_receive(schedule, peer, outputs[peer]);
    mm_schedule_copy(schedule, inputs[rank], outputs[rank]);
}

/* On each host, one rank is the agent for another host. It collects a row of blocks from each of
 * its neighbours, sends them to that host's agent as one table, and deals out the columns of the
 * table that it gets. All ranks are known by their positions here. */
struct freight {
    struct mm_schedule *schedule;
    const struct mm_tier *hosts;
    int own, own_host;
    struct mm_range neighbours; /* with this rank */
    size_t block_size;
    struct mm_span sent, received; /* this rank's blocks */
};

static struct mm_range ranks_on(const struct freight *freight, int host)
{
    return mm_tier_members(freight->hosts, host);
}

static int agent_of(const struct freight *freight, int host, int for_host)
{
    const struct mm_range ranks = ranks_on(freight, host);

    return ranks.first + for_host % mm_range_size(ranks);
}

static struct mm_span blocks_in(const struct freight *freight, struct mm_span all, size_t first,
                                int count)
{
    return mm_span_cut(all, first * freight->block_size, count * freight->block_size);
}

static struct mm_span row_in(const struct freight *freight, struct mm_span all, int host)
{
    const struct mm_range ranks = ranks_on(freight, host);

    return blocks_in(freight, all, ranks.first, mm_range_size(ranks));
}

static int rank_at(const struct freight *freight, int position)
{
    return freight->schedule->layout->rank_at[position];
}

static struct mm_span new_table(const struct freight *freight, int host)
{
    return mm_schedule_bytes(freight->schedule, freight->block_size *
                                                    mm_range_size(freight->neighbours) *
                                                    mm_range_size(ranks_on(freight, host)));
}

static void ship_table(const struct freight *freight, int host)
{
    struct mm_schedule *schedule = freight->schedule;
    const int width = mm_range_size(ranks_on(freight, host));
    const struct mm_span table = new_table(freight, host);
    const size_t first_receive = schedule->transfers;

    for (int from = freight->neighbours.first; from < freight->neighbours.end; from++) {
        const struct mm_span row =
            blocks_in(freight, table, (size_t)(from - freight->neighbours.first) * width, width);

        if (from == freight->own)
            mm_schedule_copy(schedule, row_in(freight, freight->sent, host), row);
        else
            mm_schedule_receive(schedule, rank_at(freight, from), row);
    }
    mm_schedule_await_all(schedule, first_receive);
    mm_schedule_send(schedule, rank_at(freight, agent_of(freight, host, freight->own_host)), table);
}

static void deal_table(const struct freight *freight, int host)
{
    struct mm_schedule *schedule = freight->schedule;
    const int width = mm_range_size(freight->neighbours);
    const int height = mm_range_size(ranks_on(freight, host));
    const struct mm_span table = new_table(freight, host);
    size_t arrival = mm_schedule_receive(
        schedule, rank_at(freight, agent_of(freight, host, freight->own_host)), table);

    mm_schedule_await(schedule, &arrival);
    for (int x = 0; x < width; x++) {
        const int to = freight->neighbours.first + x;
        const struct mm_span column =
            to == freight->own ? row_in(freight, freight->received, host)
                               : mm_schedule_bytes(schedule, height * freight->block_size);

        for (int y = 0; y < height; y++)
            mm_schedule_copy(schedule, blocks_in(freight, table, (size_t)y * width + x, 1),
                             blocks_in(freight, column, y, 1));
        if (to != freight->own)
            mm_schedule_send(schedule, rank_at(freight, to), column);
    }
}

static void hand_in_row(const struct freight *freight, int host)
{
    mm_schedule_send(freight->schedule,
                     rank_at(freight, agent_of(freight, freight->own_host, host)),
                     row_in(freight, freight->sent, host));
}

static void expect_column(const struct freight *freight, int host)
{
    mm_schedule_receive(freight->schedule,
                        rank_at(freight, agent_of(freight, freight->own_host, host)),
                        row_in(freight, freight->received, host));
}

/* For each other host for which this rank is the agent, or for each for which it is not. */
static void each_host(const struct freight *freight, bool as_agent,
                      void (*plan)(const struct freight *freight, int host))
{
    for (int host = 0; host < freight->hosts->units; host++)
        if (host != freight->own_host &&
            (agent_of(freight, freight->own_host, host) == freight->own) == as_agent)
            plan(freight, host);
}

static void exchange_with_neighbours(const struct freight *freight)
{
    for (int peer = freight->neighbours.first; peer < freight->neighbours.end; peer++) {
        const struct mm_span out = blocks_in(freight, freight->sent, peer, 1);
        const struct mm_span in = blocks_in(freight, freight->received, peer, 1);

        if (peer == freight->own) {
            mm_schedule_copy(freight->schedule, out, in);
        } else {
            mm_schedule_send(freight->schedule, rank_at(freight, peer), out);
            mm_schedule_receive(freight->schedule, rank_at(freight, peer), in);
        }
    }
}

static void exchange_in_tables(struct mm_schedule *schedule, const struct mm_span *inputs,
                               const struct mm_span *outputs)
{
    const struct mm_layout *layout = schedule->layout;
    const size_t first_transfer = schedule->transfers;
    struct freight freight = {
        .schedule = schedule,
        .hosts = &layout->tiers[MM_HOST_TIER],
        .own = layout->position_of[schedule->rank],
        .block_size = outputs->size,
        .sent = mm_schedule_bytes(schedule, schedule->size * outputs->size),
        .received = mm_schedule_bytes(schedule, schedule->size * outputs->size),
    };

    freight.own_host = mm_tier_unit(freight.hosts, freight.own);
    freight.neighbours = ranks_on(&freight, freight.own_host);
    for (int rank = 0; rank < schedule->size; rank++)
        mm_schedule_copy(schedule, inputs[rank],
                         blocks_in(&freight, freight.sent, layout->position_of[rank], 1));
    exchange_with_neighbours(&freight);
    each_host(&freight, false, hand_in_row);
    each_host(&freight, true, ship_table);
    each_host(&freight, false, expect_column);
    each_host(&freight, true, deal_table);
    mm_schedule_await_all(schedule, first_transfer);
    for (int rank = 0; rank < schedule->size; rank++)
        mm_schedule_copy(schedule,
                         blocks_in(&freight, freight.received, layout->position_of[rank], 1),
                         outputs[rank]);
}

void mm_plan_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                      const struct mm_span *outputs, bool are_equal)
{
    const struct mm_tier *tiers = schedule->layout->tiers;

    schedule->has_fixed_peers = !are_equal;
    if (are_equal && outputs->size > 0 && outputs->size <= MM_SMALL_BLOCK_LIMIT &&
        schedule->size >= 2 * tiers[MM_HOST_TIER].units &&
        schedule->size - tiers[MM_RANK_TIER].widest >= LEAST_BUNDLED_PEERS)
        exchange_in_tables(schedule, inputs, outputs);
    else
        exchange_directly(schedule, inputs, outputs);
}

/* In a periodic dimension of one or two ranks, both neighbours are the same. What is sent upwards
 * arrives from below, so the sends of each pair change places. */
void mm_plan_neighbours(struct mm_schedule *schedule, const struct mm_neighbourhood *around,
                        const struct mm_span *inputs, const struct mm_span *outputs)
{
    schedule->has_fixed_peers = true;
    for (int i = 0; i < around->source_count; i++)
        if (around->sources[i] != MPI_PROC_NULL && outputs[i].size > 0)
            mm_schedule_receive(schedule, around->sources[i], outputs[i]);
    for (int turn = 0; turn < around->destination_count; turn++) {
        const int i = around->is_cartesian ? turn ^ 1 : turn;

        if (around->destinations[i] != MPI_PROC_NULL && inputs[i].size > 0)
            mm_schedule_send(schedule, around->destinations[i], inputs[i]);
    }
}
