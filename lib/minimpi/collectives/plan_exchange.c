/* All-to-all and neighbourhood exchanges. No block has to travel twice, so sending each directly
 * takes both the fewest rounds and the fewest bytes. Empty blocks are not sent, so a sparse
 * exchange opens only the connections that it needs. */
#include "minimpi/collectives/plan.h"
#include "minimpi/collectives/shape.h"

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

/* On each host, one rank is the carrier for another host. It collects a row of blocks from each of
 * its neighbours, sends them to that host's carrier as one table, and deals out the columns of the
 * table that it gets. All ranks are known by their positions here. */
struct exchange {
    struct mm_schedule *schedule;
    const struct mm_tier *hosts;
    int own, own_host;
    struct mm_range neighbours; /* with this rank */
    size_t block_size;
    struct mm_span sent, received; /* this rank's blocks */
};

static struct mm_range ranks_on(const struct exchange *exchange, int host)
{
    return mm_tier_members(exchange->hosts, host);
}

static int carrier_of(const struct exchange *exchange, int host, int for_host)
{
    const struct mm_range ranks = ranks_on(exchange, host);

    return ranks.first + for_host % mm_range_size(ranks);
}

static struct mm_span blocks_in(const struct exchange *exchange, struct mm_span all, size_t first,
                                int count)
{
    return mm_span_cut(all, first * exchange->block_size, count * exchange->block_size);
}

static struct mm_span row_in(const struct exchange *exchange, struct mm_span all, int host)
{
    const struct mm_range ranks = ranks_on(exchange, host);

    return blocks_in(exchange, all, ranks.first, mm_range_size(ranks));
}

static int rank_at(const struct exchange *exchange, int position)
{
    return exchange->schedule->layout->rank_at[position];
}

static struct mm_span new_table(const struct exchange *exchange, int host)
{
    return mm_schedule_bytes(exchange->schedule, exchange->block_size *
                                                     mm_range_size(exchange->neighbours) *
                                                     mm_range_size(ranks_on(exchange, host)));
}

static void ship_table(const struct exchange *exchange, int host)
{
    struct mm_schedule *schedule = exchange->schedule;
    const int width = mm_range_size(ranks_on(exchange, host));
    const struct mm_span table = new_table(exchange, host);
    const size_t first_receive = schedule->transfers;

    for (int from = exchange->neighbours.first; from < exchange->neighbours.end; from++) {
        const struct mm_span row =
            blocks_in(exchange, table, (size_t)(from - exchange->neighbours.first) * width, width);

        if (from == exchange->own)
            mm_schedule_copy(schedule, row_in(exchange, exchange->sent, host), row);
        else
            mm_schedule_receive(schedule, rank_at(exchange, from), row);
    }
    mm_schedule_await_all(schedule, first_receive);
    mm_schedule_send(schedule, rank_at(exchange, carrier_of(exchange, host, exchange->own_host)),
                     table);
}

static void deal_table(const struct exchange *exchange, int host)
{
    struct mm_schedule *schedule = exchange->schedule;
    const int width = mm_range_size(exchange->neighbours);
    const int height = mm_range_size(ranks_on(exchange, host));
    const struct mm_span table = new_table(exchange, host);
    size_t arrival = mm_schedule_receive(
        schedule, rank_at(exchange, carrier_of(exchange, host, exchange->own_host)), table);

    mm_schedule_await(schedule, &arrival);
    for (int x = 0; x < width; x++) {
        const int to = exchange->neighbours.first + x;
        const struct mm_span column =
            to == exchange->own ? row_in(exchange, exchange->received, host)
                                : mm_schedule_bytes(schedule, height * exchange->block_size);

        for (int y = 0; y < height; y++)
            mm_schedule_copy(schedule, blocks_in(exchange, table, (size_t)y * width + x, 1),
                             blocks_in(exchange, column, y, 1));
        if (to != exchange->own)
            mm_schedule_send(schedule, rank_at(exchange, to), column);
    }
}

static void hand_in_row(const struct exchange *exchange, int host)
{
    mm_schedule_send(exchange->schedule,
                     rank_at(exchange, carrier_of(exchange, exchange->own_host, host)),
                     row_in(exchange, exchange->sent, host));
}

static void expect_column(const struct exchange *exchange, int host)
{
    mm_schedule_receive(exchange->schedule,
                        rank_at(exchange, carrier_of(exchange, exchange->own_host, host)),
                        row_in(exchange, exchange->received, host));
}

/* For each other host for which this rank is the carrier, or for each for which it is not. */
static void each_host(const struct exchange *exchange, bool as_carrier,
                      void (*plan)(const struct exchange *exchange, int host))
{
    for (int host = 0; host < exchange->hosts->units; host++)
        if (host != exchange->own_host &&
            (carrier_of(exchange, exchange->own_host, host) == exchange->own) == as_carrier)
            plan(exchange, host);
}

static void exchange_with_neighbours(const struct exchange *exchange)
{
    for (int peer = exchange->neighbours.first; peer < exchange->neighbours.end; peer++) {
        const struct mm_span out = blocks_in(exchange, exchange->sent, peer, 1);
        const struct mm_span in = blocks_in(exchange, exchange->received, peer, 1);

        if (peer == exchange->own) {
            mm_schedule_copy(exchange->schedule, out, in);
        } else {
            mm_schedule_send(exchange->schedule, rank_at(exchange, peer), out);
            mm_schedule_receive(exchange->schedule, rank_at(exchange, peer), in);
        }
    }
}

static void exchange_in_tables(struct mm_schedule *schedule, const struct mm_span *inputs,
                               const struct mm_span *outputs)
{
    const struct mm_layout *layout = schedule->layout;
    const size_t first_transfer = schedule->transfers;
    struct exchange exchange = {
        .schedule = schedule,
        .hosts = &layout->tiers[MM_HOST_TIER],
        .own = layout->position_of[schedule->rank],
        .block_size = outputs->size,
        .sent = mm_schedule_bytes(schedule, schedule->size * outputs->size),
        .received = mm_schedule_bytes(schedule, schedule->size * outputs->size),
    };

    exchange.own_host = mm_tier_unit(exchange.hosts, exchange.own);
    exchange.neighbours = ranks_on(&exchange, exchange.own_host);
    for (int rank = 0; rank < schedule->size; rank++)
        mm_schedule_copy(schedule, inputs[rank],
                         blocks_in(&exchange, exchange.sent, layout->position_of[rank], 1));
    exchange_with_neighbours(&exchange);
    each_host(&exchange, false, hand_in_row);
    each_host(&exchange, true, ship_table);
    each_host(&exchange, false, expect_column);
    each_host(&exchange, true, deal_table);
    mm_schedule_await_all(schedule, first_transfer);
    for (int rank = 0; rank < schedule->size; rank++)
        mm_schedule_copy(schedule,
                         blocks_in(&exchange, exchange.received, layout->position_of[rank], 1),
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
