/* The congestion controller: alone, beside others, and under traffic that comes in bursts. */
#include "sim/rival.h"
#include "sim/seeds.h"
#include "sim/workloads.h"

#define assert_between(value, low, high) check_between(#value, value, low, high)

static void check_between(const char *what, double value, double low, double high)
{
    if (!(value >= low && value <= high))
        fail_msg("%s is %g, and not from %g to %g", what, value, low, high);
}

/* Some measurements would take most of the time that the sanitized suite has. */
static void skip_if_sanitized(void)
{
    if (SIM_THINNING > 1)
        skip();
}

static double stream(struct sim_network network, double seconds, uint64_t seed)
{
    struct sim *sim = sim_create_pair(&network, seed);
    const double rate = sim_stream(sim, seconds);

    sim_free(sim);
    return rate;
}

/* At 5 % loss, one seed in six is below the target by chance, so that is for their mean. */
static struct {
    double sum, count;
} bad_rates;

static void run_profile(uint64_t seed)
{
    static const struct {
        const struct sim_network *network;
        double seconds, least;
    } targets[] = {{&sim_bad, 8, 4.8}, {&sim_wan, 8, 21}, {&sim_wifi, 8, 22.3}, {&sim_lan, 1, 114}};
    const size_t i = (seed - 1) % DG_LENGTH(targets);
    struct sim_network network = *targets[i].network;

    network.host.buffer_packets = (seed - 1) / DG_LENGTH(targets) % 2 ? SIM_STOCK_BUFFER : 0;

    const double rate = stream(network, targets[i].seconds, seed);
    assert_between(rate, targets[i].least, sim_ceiling(&network.wire) * 1.01);
    if (targets[i].network == &sim_bad) {
        bad_rates.sum += rate;
        bad_rates.count++;
    }
}

static void a_stream_fills_each_profile_with_any_socket_buffer(void **state)
{
    (void)state;
    sim_for_seeds(16, run_profile);
    if (bad_rates.count >= 4)
        assert_between(bad_rates.sum / bad_rates.count, 5.1, sim_ceiling(&sim_bad.wire));
}

static void run_unknown_network(uint64_t seed)
{
    static const double mbits[] = {10, 30, 80}, rtts_ms[] = {2, 10, 25, 50};
    static const double losses[] = {0, 0.001, 0.01, 0.04, 0.1};
    struct sim_network network = sim_network_of(mbits[seed % 3], rtts_ms[seed % 4],
                                                (double)(20 + seed * 31 % 80), losses[seed % 5]);

    network.wire.jitter_ns = seed % 7 < 3 ? seed % 7 * 2 * DG_MS : 0;
    network.wire.reordering = seed % 7 == 3 ? 0.05 : 0;
    network.wire.reordering_ns = 2 * DG_MS;
    assert_between(stream(network, 8, seed) / sim_ceiling(&network.wire), 0.8, 1.02);
}

static void a_stream_fills_other_networks_too(void **state)
{
    (void)state;
    sim_for_seeds(60, run_unknown_network);
}

static double queue_ms_of(uint64_t seed)
{
    static const double queues_ms[] = {40, 1, 2, 5, 160};

    return queues_ms[(seed - 1) % DG_LENGTH(queues_ms)];
}

static struct sim_shares compete(uint64_t seed, double loss, struct sim_contest contest)
{
    const double queue_ms = queue_ms_of(seed);
    const struct sim_network network = sim_network_of(100, queue_ms < 5 ? 10 : 20, queue_ms, loss);

    contest.settle_s = 10;
    contest.measure_s = 20;
    return sim_compete(&network, contest, seed);
}

static void run_beside_cubic(uint64_t seed)
{
    const struct sim_contest together = {.second = &sim_cubic};
    const struct sim_contest late = {.second = &sim_paced_cubic, .late_s = 3};
    const struct sim_contest early = {.first = &sim_cubic, .late_s = 3};

    assert_between(compete(seed, 0, together).second, 0.35, 0.95);
    assert_between(compete(seed, 0, late).second, 0.35, 0.95);
    assert_between(compete(seed, 0, early).first, 0.35, 0.95);
}

static void cubic_keeps_its_share(void **state)
{
    (void)state;
    skip_if_sanitized();
    sim_for_seeds(5, run_beside_cubic);
}

static void run_two_of_ours(uint64_t seed)
{
    /* Overflow and random loss look alike in a very short queue: see docs/congestion.md. */
    const double most = queue_ms_of(seed) <= 2 ? 0.7 : 0.6;

    assert_between(compete(seed, 0, (struct sim_contest){0}).first, 0.4, 0.6);
    assert_between(compete(seed, 0, (struct sim_contest){.late_s = 3}).first, 0.4, 0.6);
    assert_between(compete(seed, 0.02, (struct sim_contest){.late_s = 3}).first, 1 - most, most);
}

static void two_of_ours_share_evenly(void **state)
{
    (void)state;
    skip_if_sanitized();
    sim_for_seeds(5, run_two_of_ours);
}

static void a_message_now_and_then_keeps_the_window(void **state)
{
    struct sim *sim = sim_create_pair(&sim_wan, 1);

    (void)state;
    sim_transfer_ms(sim, 4 * DG_MIB);
    for (int i = 0; i < 10; i++) {
        sim_ping_pong(sim, 8, 200);
        sim_run_for(sim, 30 * DG_SECOND);
        /* The wire needs 65 ms. A late loss adds a round trip, and slow start would add four. */
        assert_between(sim_transfer_ms(sim, DG_MIB), 65, 125);
    }
    sim_free(sim);
}

static void bursts_to_several_peers_are_not_held_back(void **state)
{
    (void)state;
    for (int percent = 0; percent <= 1; percent++) {
        const struct sim_network network = sim_network_of(200, 40, 40, percent / 100.0);
        struct sim *sim = sim_create_pair(&network, 1);

        sim_connect(sim, NULL, NULL);
        sim_connect(sim, NULL, NULL);
        /* The wire needs 28.5 ms. With loss, most steps wait a round trip for a repair. */
        assert_between(sim_exchange(sim, 1, 64 * DG_KIB, 100).mean_ms, 28, percent ? 68.5 : 31);
        sim_free(sim);
    }
}

static void a_false_loss_is_undone(void **state)
{
    const struct sim_network network = sim_network_of(100, 20, 40, 0);
    uint64_t bytes[2];

    (void)state;
    for (int reorders = 0; reorders < 2; reorders++) {
        struct sim *sim = sim_create_pair(&network, 1);

        sim_flood(sim->a);
        sim_run_for(sim, DG_SECOND);
        sim->forward.reordering = reorders ? 0.02 : 0;
        sim->forward.reordering_ns = 5 * DG_MS;
        sim_run_for(sim, 2 * DG_SECOND);
        bytes[reorders] = sim->b->inboxes[0].bytes;
        assert_in_range(sim_stats(sim->a).resent_packets, reorders, 10); /* of 300 late ones */
        assert_int_equal(sim_stats(sim->a).lost_packets, 0);
        sim_free(sim);
    }
    assert_between((double)bytes[1] / (double)bytes[0], 0.98, 1.01);
}

static void run_clean(uint64_t seed)
{
    const struct dg_link_path unlimited = {SIM_ETHERNET, .congestion = &dg_no_congestion};
    struct sim *sim = sim_create(&sim_clean, seed);

    sim_connect(sim, &unlimited, NULL);
    assert_between(stream(sim_clean, 0.2, seed) / sim_stream(sim, 0.2), 0.93, 1.1);
    sim_free(sim);
}

static void between_fast_noisy_hosts_it_is_not_the_limit(void **state)
{
    (void)state;
    skip_if_sanitized();
    sim_for_seeds(1, run_clean);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(a_stream_fills_each_profile_with_any_socket_buffer),
        seeded_test(a_stream_fills_other_networks_too),
        seeded_test(cubic_keeps_its_share),
        seeded_test(two_of_ours_share_evenly),
        cmocka_unit_test(a_message_now_and_then_keeps_the_window),
        cmocka_unit_test(bursts_to_several_peers_are_not_held_back),
        cmocka_unit_test(a_false_loss_is_undone),
        seeded_test(between_fast_noisy_hosts_it_is_not_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
