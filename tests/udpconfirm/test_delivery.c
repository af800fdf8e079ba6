/* Whatever the network does, no message is lost, doubled, reordered or damaged. The simulator
 * checks each piece and each completion; these tests supply the trouble. */
#include "base/prng.h"
#include "sim/seeds.h"
#include "sim/sim.h"

static uint64_t below(struct sim *sim, uint64_t limit)
{
    return dg_prng_below(&sim->random, limit);
}

/* Below 2^bits, and as often small as large. */
static uint64_t any_scale(struct sim *sim, unsigned bits)
{
    return below(sim, UINT64_C(1) << below(sim, bits + 1));
}

static double sometimes_up_to(struct sim *sim, double limit)
{
    return below(sim, 2) ? limit * dg_prng_fraction(&sim->random) : 0;
}

static void pick_faults(struct sim *sim, struct sim_wire *wire)
{
    wire->delay_ns = any_scale(sim, 17) * DG_US;
    wire->jitter_ns = (uint64_t)sometimes_up_to(sim, 5e6);
    wire->mbit = below(sim, 2) ? (double)(1 + any_scale(sim, 10)) : 0;
    wire->queue_ns = (1 + any_scale(sim, 7)) * DG_MS;
    wire->loss = sometimes_up_to(sim, 0.5);
    wire->burst = sometimes_up_to(sim, 10);
    wire->duplication = sometimes_up_to(sim, 0.2);
    wire->corruption = sometimes_up_to(sim, 0.05);
    wire->reordering = sometimes_up_to(sim, 0.3);
    wire->reordering_ns = any_scale(sim, 16) * DG_US;
    wire->policer_mbit = below(sim, 8) ? 0 : (double)(5 + below(sim, 100));
    wire->mtu = below(sim, 4) ? 0 : DG_BASE_MTU + any_scale(sim, 13);
    wire->is_down = false;
}

static struct dg_link_path pick_path(struct sim *sim)
{
    return (struct dg_link_path){.largest_datagram = below(sim, 4) ? SIM_ETHERNET : SIM_JUMBO,
                                 .rtt_guess_ns = any_scale(sim, 18) * DG_US};
}

static void send_something(struct sim_end *end)
{
    struct sim *sim = end->sim;
    const struct sim_message message = {
        .lane = (unsigned)below(sim, below(sim, 2) ? 2 : DG_LANES),
        .head_size = below(sim, 2) ? below(sim, DG_HEAD_LIMIT + 1) : 0,
        .size = below(sim, 100) ? any_scale(sim, 15) : below(sim, (size_t)5 * DG_FIRST_CREDIT),
        .is_lent = below(sim, 2),
    };

    assert_int_equal(sim_post(end, message), 0);
}

static void do_something(struct sim *sim)
{
    struct sim_end *end = sim->ends[below(sim, 2)];
    const struct dg_link_path path = pick_path(sim);

    switch (below(sim, 24)) {
    case 0:
        pick_faults(sim, end->wire);
        break;
    case 1:
        end->wire->is_down = true;
        break;
    case 2:
        dg_link_set_path(end->link, &path);
        break;
    case 3:
        dg_link_hold(end->link, (unsigned)below(sim, 2), below(sim, 2));
        break;
    case 4:
        dg_link_ping(end->link);
        break;
    default:
        send_something(end);
    }
    sim_wake(end);
}

static void finish(struct sim *sim)
{
    for (size_t i = 0; i < sim->end_count; i++) {
        sim->ends[i]->wire->is_down = false;
        dg_link_hold(sim->ends[i]->link, 0, false);
        dg_link_hold(sim->ends[i]->link, 1, false);
        sim_wake(sim->ends[i]);
    }
    sim_run_until_quiet(sim);
    assert_true(sim_is_settled(sim));
    sim_free(sim);
}

static void run_random(uint64_t seed)
{
    struct sim *sim = sim_create(&(struct sim_network){0}, seed);
    const struct dg_link_path path = pick_path(sim);

    sim->host.wake_ns = any_scale(sim, 20);
    sim->host.buffer_packets = below(sim, 4) ? 0 : 8 + below(sim, 100);
    pick_faults(sim, &sim->forward);
    pick_faults(sim, &sim->back);
    sim_connect(sim, &path, NULL);
    for (uint64_t steps = 1 + below(sim, 60); steps > 0; steps--) {
        do_something(sim);
        if (below(sim, 2))
            sim_run_for(sim, any_scale(sim, 20) * DG_US);
    }
    finish(sim);
}

static void random_traffic_survives_random_faults(void **state)
{
    (void)state;
    sim_for_seeds(10000, run_random);
}

static void run_at_half_loss(uint64_t seed)
{
    const struct sim_network network = {.wire = {.delay_ns = 10 * DG_MS, .loss = 0.5}};
    struct sim *sim = sim_create_pair(&network, seed);

    sim_send(sim->a, 0, 300 * DG_KIB);
    sim_send(sim->b, 0, 300 * DG_KIB);
    /* About 550 packets each way. The smallest window sends four in a round trip, or a timeout. */
    sim_run_for(sim, 30 * DG_SECOND);
    assert_true(sim_is_settled(sim));
    finish(sim);
}

static void transfers_finish_with_half_of_all_packets_lost(void **state)
{
    (void)state;
    sim_for_seeds(100, run_at_half_loss);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(random_traffic_survives_random_faults),
        seeded_test(transfers_finish_with_half_of_all_packets_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
