/* Lanes, their credit, and when packets and ACKs leave. */
#include <errno.h>

#include "sim/seeds.h"
#include "sim/workloads.h"

#define ONE_WAY_NS (10 * DG_MS)

static const struct sim_network steady = {
    .wire = {.mbit = 100, .queue_ns = 20 * DG_MS, .delay_ns = ONE_WAY_NS}};

static int connect_pair(void **state)
{
    *state = sim_create_pair(&steady, 1);
    return 0;
}

static int free_pair(void **state)
{
    sim_free(*state);
    return 0;
}

#define pair_test(function) cmocka_unit_test_setup_teardown(function, connect_pair, free_pair)

static void a_lone_message_never_waits(void **state)
{
    struct sim *sim = *state;

    /* Whether or not the last ones have been confirmed. */
    for (uint64_t pause_ns = 50 * DG_US; pause_ns < DG_SECOND; pause_ns *= 2) {
        sim_send(sim->a, 0, 8);
        sim_run_for(sim, pause_ns);
    }
    assert_true(sim_is_settled(sim));
    assert_in_range(sim->b->inboxes[0].worst_latency_ns, ONE_WAY_NS, ONE_WAY_NS + 20 * DG_US);
}

static void acks_ride_on_replies_and_nothing_is_repeated_without_loss(void **state)
{
    struct sim *sim = *state;

    sim_ping_pong(sim, 8, 1000);
    assert_int_equal(sim_stats(sim->a).sent_packets, 1000);
    assert_int_equal(sim_stats(sim->b).sent_packets, 1000);
}

static void small_messages_in_a_burst_share_packets(void **state)
{
    struct sim *sim = *state;

    for (int i = 0; i < 1000; i++)
        sim_send(sim->a, 0, 8);
    sim_run_until_quiet(sim);
    assert_int_equal(sim->b->inboxes[0].messages, 1000);
    assert_in_range(sim_stats(sim->a).sent_packets, 9, 10); /* 10 bytes each, and an MTU probe */
}

static void a_lent_body_comes_back_after_one_round_trip(void **state)
{
    struct sim *sim = *state;

    assert_int_equal(sim_post(sim->a, (struct sim_message){.size = 500, .is_lent = true}), 0);
    sim_run_for(sim, 2 * ONE_WAY_NS);
    assert_int_equal(sim->a->lent, 1);
    sim_run_for(sim, 100 * DG_US);
    assert_int_equal(sim->a->lent, 0);
}

static void a_full_lane_does_not_delay_another(void **state)
{
    struct sim *sim = *state;

    sim_flood(sim->a);
    sim_run_for(sim, DG_SECOND);
    for (int i = 0; i < 100; i++) {
        sim_send(sim->a, 1, 100);
        sim_run_for(sim, 20 * DG_MS);
    }
    assert_true(dg_link_backlog(sim->a->link, 0) > 10 * DG_MIB);
    /* It meets the few milliseconds of queue that the flood keeps, and may wait for a cut. */
    assert_in_range(sim->b->inboxes[1].worst_latency_ns, ONE_WAY_NS, 2 * ONE_WAY_NS);
}

static void a_hole_in_one_lane_does_not_delay_another(void **state)
{
    struct sim *sim = *state;

    sim->forward.drop_next = 1;
    sim_send(sim->a, 0, 100);
    sim_run_for(sim, DG_MS);
    sim_send(sim->a, 1, 100);
    sim_run_for(sim, ONE_WAY_NS + DG_MS);
    assert_int_equal(sim->b->inboxes[0].messages, 0);
    assert_int_equal(sim->b->inboxes[1].messages, 1);
}

static void hold(struct sim_end *end, bool is_held)
{
    dg_link_hold(end->link, 0, is_held);
    sim_wake(end);
}

static void a_held_lane_stops_at_its_credit_and_resumes_although_that_is_lost(void **state)
{
    struct sim *sim = *state;

    sim_transfer_ms(sim, 1);
    hold(sim->b, true);
    sim_send(sim->a, 0, DG_MIB);
    sim_send(sim->a, 1, DG_MIB);
    sim_run_until_quiet(sim);
    assert_in_range(sim->b->inboxes[0].bytes, DG_FIRST_CREDIT - 20, DG_FIRST_CREDIT);
    assert_int_equal(sim->b->inboxes[1].messages, 1);

    sim->back.drop_next = 3;
    hold(sim->b, false);
    sim_run_for(sim, DG_SECOND);
    assert_true(sim_is_settled(sim));
}

static void a_hundred_senders_share_a_bounded_pool(void **state)
{
    enum {
        SENDERS = 100,
        SIZE = 400 * DG_KIB
    };
    const struct sim_network network = sim_network_of(1000, 10, 10, 0.01);
    struct dg_credit_pool pool = {.size = 4 * DG_MIB};
    struct sim *sim = sim_create(&network, 1);
    const uint64_t *bytes[SENDERS];

    (void)state;
    for (size_t i = 0; i < SENDERS; i++) {
        struct sim_end *sender = sim_connect(sim, NULL, &(struct dg_link_options){.pool = &pool});

        sim_send(sender, 0, SIZE);
        bytes[i] = &sender->peer->inboxes[0].bytes;
    }
    while (!sim_is_settled(sim)) {
        uint64_t undelivered = 0;

        sim_run_for(sim, DG_MS);
        for (size_t i = 0; i < SENDERS; i++)
            undelivered += SIZE + 4 - dg_link_unsent(sim->ends[2 * i]->link, 0) - *bytes[i];
        assert_true(pool.lent <= pool.size);
        assert_true(undelivered <= pool.lent + (size_t)SENDERS * DG_FIRST_CREDIT);
        assert_true(sim->now_ns < DG_SECOND); /* the wire needs 0.36 s */
    }
    assert_true(pool.lent > pool.size / 2);
    sim_free(sim);
    assert_int_equal(pool.lent, 0);
    assert_int_equal(pool.borrowers, 0);
}

static void a_loss_tolerant_lane_reports_its_gaps_and_resends_nothing(void **state)
{
    struct sim *sim = *state;
    const struct sim_inbox *inbox = &sim->b->inboxes[DG_FIRST_LOSSY_LANE];

    sim->forward.loss = 0.05;
    for (int i = 0; i < 1000; i++) {
        sim_send(sim->a, DG_FIRST_LOSSY_LANE, 2000);
        sim_run_for(sim, 2 * DG_MS);
    }
    sim->forward.loss = 0;
    sim_send(sim->a, DG_FIRST_LOSSY_LANE, 0);
    sim_run_until_quiet(sim);
    assert_int_equal(inbox->messages + inbox->gaps, 1001);
    assert_in_range(inbox->gaps, 70, 130); /* either of two fragments */
    assert_int_equal(sim_stats(sim->a).resent_packets + sim_stats(sim->a).repeated_packets, 0);
}

static void an_overloaded_loss_tolerant_lane_drops_the_oldest_and_fills_the_link(void **state)
{
    struct sim *sim = *state;
    const struct sim_inbox *inbox = &sim->b->inboxes[DG_FIRST_LOSSY_LANE];

    for (int i = 0; i < 3000; i++) { /* 30 MB/s */
        sim_send(sim->a, DG_FIRST_LOSSY_LANE, 30000);
        assert_true(dg_link_backlog(sim->a->link, DG_FIRST_LOSSY_LANE) <= 2 * DG_LOSSY_LIMIT);
        sim_run_for(sim, DG_MS);
    }
    assert_true((double)inbox->bytes > 0.9 * 3e6 * sim_ceiling(&sim->forward));
    sim_run_until_quiet(sim);
    assert_int_equal(inbox->messages + inbox->gaps, 3000);
}

static void an_ended_link_returns_what_was_lent(void **state)
{
    struct sim *sim = *state;

    sim_flood(sim->a);
    sim_run_for(sim, 100 * DG_MS);
    sim->a->program = NULL;
    dg_link_end(sim->a->link, -EHOSTUNREACH);
    assert_int_equal(sim_post(sim->a, (struct sim_message){.is_lent = true}), -EHOSTUNREACH);
    assert_true(sim->a->lent > 0); /* sim_free checks that each comes back with that code */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        pair_test(a_lone_message_never_waits),
        pair_test(acks_ride_on_replies_and_nothing_is_repeated_without_loss),
        pair_test(small_messages_in_a_burst_share_packets),
        pair_test(a_lent_body_comes_back_after_one_round_trip),
        pair_test(a_full_lane_does_not_delay_another),
        pair_test(a_hole_in_one_lane_does_not_delay_another),
        pair_test(a_held_lane_stops_at_its_credit_and_resumes_although_that_is_lost),
        cmocka_unit_test(a_hundred_senders_share_a_bounded_pool),
        pair_test(a_loss_tolerant_lane_reports_its_gaps_and_resends_nothing),
        pair_test(an_overloaded_loss_tolerant_lane_drops_the_oldest_and_fills_the_link),
        pair_test(an_ended_link_returns_what_was_lent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
