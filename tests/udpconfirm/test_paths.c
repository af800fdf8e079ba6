/* Paths that are narrow, that change, that fall silent, or that lose the last packet. */
#include "sim/seeds.h"
#include "sim/workloads.h"

static struct sim *flood_with_mtu(size_t interface_mtu, size_t path_mtu, uint64_t seed)
{
    struct sim_network network = sim_network_of(100, 10, 20, 0.01);

    network.wire.mtu = path_mtu;

    struct sim *sim = sim_create(&network, seed);
    sim_flood(sim_connect(sim, &(struct dg_link_path){.largest_datagram = interface_mtu}, NULL));
    sim_run_for(sim, DG_SECOND);
    return sim;
}

/* Of the ceiling, over the next while. */
static double use_of_link(struct sim *sim, uint64_t duration_ns)
{
    sim->b->inboxes[0].bytes = 0;
    sim_run_for(sim, duration_ns);
    return (double)sim->b->inboxes[0].bytes * 1e3 / (double)duration_ns /
           sim_ceiling(&sim->forward);
}

static void run_discovery(uint64_t seed)
{
    static const size_t cases[][2] = {{SIM_JUMBO, SIM_JUMBO},
                                      {SIM_JUMBO, SIM_ETHERNET},
                                      {SIM_JUMBO, 4000},
                                      {SIM_ETHERNET, 1392},
                                      {SIM_ETHERNET, DG_BASE_MTU}};
    const size_t *mtus = cases[seed % DG_LENGTH(cases)];
    struct sim *sim = flood_with_mtu(mtus[0], mtus[1], seed);

    assert_in_range(sim_stats(sim->a).mtu, mtus[1] - 8, mtus[1]);
    assert_true(use_of_link(sim, DG_SECOND) > 0.9);
    sim_free(sim);
}

static void the_mtu_is_found_within_a_second(void **state)
{
    (void)state;
    sim_for_seeds(20, run_discovery);
}

static void run_shrinking(uint64_t seed)
{
    struct sim *sim = flood_with_mtu(seed % 2 ? SIM_JUMBO : SIM_ETHERNET, 0, seed);

    sim->forward.mtu = 1300;
    sim_run_for(sim, 3 * DG_SECOND / 2);
    assert_in_range(sim_stats(sim->a).mtu, 1292, 1300);
    assert_true(use_of_link(sim, DG_SECOND) > 0.9);
    sim_free(sim);
}

static void a_transfer_survives_an_mtu_that_shrinks(void **state)
{
    (void)state;
    sim_for_seeds(10, run_shrinking);
}

static void an_mtu_that_grows_again_is_found_after_a_minute(void **state)
{
    struct sim *sim = flood_with_mtu(SIM_ETHERNET, 1300, 1);

    (void)state;
    sim->forward.mtu = 0;
    sim->a->program = NULL;
    sim_run_for(sim, 60 * DG_SECOND);
    sim_transfer_ms(sim, DG_MIB);
    assert_int_equal(sim_stats(sim->a).mtu, SIM_ETHERNET);
    sim_free(sim);
}

static void a_new_path_takes_over_what_the_old_one_swallowed(void **state)
{
    struct sim *sim = flood_with_mtu(SIM_JUMBO, 0, 1);
    struct sim_network other = sim_network_of(20, 40, 40, 0);
    const struct dg_link_path path = {.largest_datagram = SIM_ETHERNET};

    (void)state;
    sim->forward.is_down = true;
    sim_run_for(sim, 100 * DG_MS);
    other.wire.mtu = SIM_ETHERNET;
    sim->forward = sim->back = other.wire;
    dg_link_set_path(sim->a->link, &path);
    sim_wake(sim->a);
    sim_run_for(sim, DG_SECOND / 2);
    assert_in_range(sim_stats(sim->a).min_rtt_ns, 40 * DG_MS, 42 * DG_MS);
    assert_true(use_of_link(sim, DG_SECOND) > 0.9);
    sim_free(sim);
}

static void run_outage(uint64_t seed)
{
    const struct sim_network *networks[] = {&sim_wifi, &sim_wan, &sim_bad};
    struct sim *sim = sim_create_pair(networks[seed % DG_LENGTH(networks)], seed);

    sim_flood(sim->a);
    sim_run_for(sim, DG_SECOND);
    sim->forward.is_down = sim->back.is_down = true;
    sim_run_for(sim, DG_SECOND / 2);

    const uint64_t sent = sim_stats(sim->a).sent_packets;
    sim_run_for(sim, 9 * DG_SECOND / 2 + seed * 37 % 300 * DG_MS);
    assert_in_range(sim_stats(sim->a).sent_packets - sent, 1, 100);
    assert_in_range(dg_link_silence_ns(sim->a->link), 4 * DG_SECOND, 6 * DG_SECOND);
    sim->forward.is_down = sim->back.is_down = false;
    assert_true(use_of_link(sim, DG_SECOND / 2) > 0.05);
    assert_true(use_of_link(sim, DG_SECOND) > 0.8);
    assert_int_equal(dg_link_silence_ns(sim->a->link), 0);
    sim_free(sim);
}

static void a_transfer_resumes_within_half_a_second_of_an_outage(void **state)
{
    (void)state;
    sim_for_seeds(24, run_outage);
}

static void a_quiet_link_asks_whether_its_peer_is_there(void **state)
{
    struct sim *sim = sim_create(&sim_lan, 1);

    (void)state;
    sim_connect(sim, NULL, &(struct dg_link_options){.keepalive_ns = DG_SECOND});
    sim_run_for(sim, 10 * DG_SECOND + 500 * DG_MS);
    assert_in_range(sim_stats(sim->b).sent_packets, 9, 12);
    sim->forward.is_down = true;
    sim_run_for(sim, 10 * DG_SECOND);
    assert_in_range(dg_link_silence_ns(sim->b->link), 9 * DG_SECOND, 10 * DG_SECOND);
    sim_free(sim);
}

static void a_lost_last_packet_costs_a_timeout_and_then_only_a_repeat(void **state)
{
    const struct sim_network network = {.wire = {.delay_ns = 20 * DG_MS}};
    struct sim *sim = sim_create_pair(&network, 1);

    (void)state;
    sim_ping_pong(sim, 8, 20);
    sim->forward.drop_next = 1;
    assert_in_range(sim_transfer_ms(sim, 8), 60, 65); /* a round trip, and then the way there */
    sim_run_until_quiet(sim);
    sim->forward.drop_next = 1;
    assert_in_range(sim_transfer_ms(sim, 8), 20, 22);

    /* Repeats stop once the path has stopped losing packets. */
    sim_ping_pong(sim, 8, 3000);

    const uint64_t repeats = sim_stats(sim->a).repeated_packets;
    sim_ping_pong(sim, 8, 100);
    assert_int_equal(sim_stats(sim->a).repeated_packets, repeats);
    sim_free(sim);
}

static void a_burst_that_is_short_beside_the_round_trip_is_repeated_whole(void **state)
{
    struct sim *sim = sim_create_pair(&sim_wan, 1);

    (void)state;
    /* It takes 23 ms on the wire. Two in three steps meet a loss, whose repair would add 40 ms. */
    sim_exchange(sim, 1, 64 * DG_KIB, 10);
    assert_in_range(sim_exchange(sim, 1, 64 * DG_KIB, 40).mean_ms, 23, 32);
    sim_free(sim);
}

static void pauses_in_a_stream_cause_few_repeats(void **state)
{
    struct sim *sim = sim_create_pair(&sim_wifi, 1);

    (void)state;
    for (int i = 0; i < 300; i++) {
        sim_send(sim->a, 0, 8 * DG_KIB);
        sim_run_for(sim, DG_MS);
    }
    assert_true(sim_stats(sim->a).lost_packets > 0);
    assert_in_range(sim_stats(sim->a).repeated_packets, 0, sim_stats(sim->a).sent_packets / 50);
    sim_free(sim);
}

static void run_tails(uint64_t seed)
{
    static const struct {
        const struct sim_network *network;
        double p99_ms, step_ms;
    } targets[] = {{&sim_wifi, 5, 2.6}, {&sim_wan, 28, 25}, {&sim_bad, 50, 25}};

    for (size_t i = 0; i < DG_LENGTH(targets); i++) {
        struct sim *sim = sim_create_pair(targets[i].network, seed);

        assert_true(sim_ping_pong(sim, 8, 2000).p99_ms < targets[i].p99_ms);
        sim_free(sim);
        sim = sim_create_pair(targets[i].network, seed);
        assert_true(sim_exchange(sim, 2, 2 * DG_KIB, 500).mean_ms < targets[i].step_ms);
        sim_free(sim);
    }
}

static void random_loss_barely_shows_in_ping_pong_and_jacobi(void **state)
{
    (void)state;
    sim_for_seeds(10, run_tails);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_that_is_short_beside_the_round_trip_is_repeated_whole),
        cmocka_unit_test(pauses_in_a_stream_cause_few_repeats),
        seeded_test(the_mtu_is_found_within_a_second),
        seeded_test(a_transfer_survives_an_mtu_that_shrinks),
        cmocka_unit_test(an_mtu_that_grows_again_is_found_after_a_minute),
        cmocka_unit_test(a_new_path_takes_over_what_the_old_one_swallowed),
        seeded_test(a_transfer_resumes_within_half_a_second_of_an_outage),
        cmocka_unit_test(a_quiet_link_asks_whether_its_peer_is_there),
        cmocka_unit_test(a_lost_last_packet_costs_a_timeout_and_then_only_a_repeat),
        seeded_test(random_loss_barely_shows_in_ping_pong_and_jacobi),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
