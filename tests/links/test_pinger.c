#include "links/pinger.h"
#include "testing.h"

#define START_NS DG_SECOND
#define SKEW_US 7000000

/* The way to another end, whose clock is behind. */
struct way {
    uint64_t rtt_ns;
    struct dg_link_end end;
    unsigned unanswered_one_in;
    bool is_reordering; /* then the link loses nothing */
};

/* Returns how long the trial took. */
static uint64_t sound(struct dg_pinger *pinger, struct way way)
{
    static struct dg_ping pings[4096];
    size_t sent = 0;
    size_t heard = 0;
    uint64_t now_ns = START_NS;

    *pinger = (struct dg_pinger){.wanted = 600, .start_ns = now_ns};
    for (; !dg_pinger_is_over(pinger, now_ns); now_ns += DG_PINGER_TICK_NS) {
        for (; heard < sent && pings[heard].sent_ns + way.rtt_ns <= now_ns; heard++) {
            const struct dg_ping *ping = &pings[heard];
            const struct dg_pong pong = {ping->number, ping->sent_ns,
                                         (ping->sent_ns + way.rtt_ns / 2) / DG_US, way.end};

            if (way.unanswered_one_in && ping->number % way.unanswered_one_in == 1)
                way.end.lost_packets += !way.is_reordering;
            else
                dg_pinger_hear(pinger, &pong, (struct dg_link_end){way.end.route, 1500, 0}, now_ns,
                               now_ns / DG_US + SKEW_US);
        }
        while (dg_pinger_next(pinger, now_ns, &pings[sent]))
            assert_true(++sent < DG_LENGTH(pings));
    }
    return now_ns - START_NS;
}

static void a_long_round_trip_is_no_skew_and_no_loss(void **state)
{
    struct dg_pinger pinger;
    const uint64_t took_ns =
        sound(&pinger, (struct way){800 * DG_MS, .end = {DG_ROUTE_UDP, 1500, 9}});

    (void)state;
    assert_int_equal(pinger.ahead_us, SKEW_US);
    assert_int_equal(dg_pinger_result(&pinger).lost, 0);
    assert_in_range(dg_pinger_result(&pinger).packets, 1200, 1220);
    /* One round trip to meet, 750 ms of pings, and one for the last pong. */
    assert_in_range(took_ns, 2300 * DG_MS, 2400 * DG_MS);
}

static void a_ping_that_is_only_overtaken_is_not_lost(void **state)
{
    struct dg_pinger pinger;
    struct way way = {5 * DG_MS, {DG_ROUTE_UDP, 1500, 0}, .unanswered_one_in = 51};

    (void)state;
    sound(&pinger, way);
    assert_int_equal(dg_pinger_result(&pinger).lost, 12);
    way.is_reordering = true;
    sound(&pinger, way);
    assert_int_equal(dg_pinger_result(&pinger).lost, 0);
}

static void an_mtu_is_small_only_after_enough_tries(void **state)
{
    struct dg_pinger pinger;

    (void)state;
    sound(&pinger, (struct way){20 * DG_MS, .end = {DG_ROUTE_UDP, 1300, 0}});
    assert_int_equal(dg_pinger_result(&pinger).mtu, 1300);
    sound(&pinger, (struct way){DG_SECOND, .end = {DG_ROUTE_UDP, 1300, 0}});
    assert_int_equal(dg_pinger_result(&pinger).mtu, 0);
}

static void a_detour_or_a_silence_is_waited_out(void **state)
{
    struct dg_pinger pinger;

    (void)state;
    assert_in_range(sound(&pinger, (struct way){5 * DG_MS, .end = {.route = DG_ROUTE_RELAY}}),
                    1500 * DG_MS, 1600 * DG_MS);
    assert_int_equal(dg_pinger_result(&pinger).route, DG_ROUTE_RELAY);
    assert_false(dg_pinger_result(&pinger).unsettled);
    sound(&pinger, (struct way){2 * DG_SECOND, .end = {.route = DG_ROUTE_TCP}});
    assert_true(dg_pinger_result(&pinger).unsettled);
    assert_int_equal(sound(&pinger, (struct way){.rtt_ns = 60 * DG_SECOND}), 5 * DG_SECOND);
    assert_int_equal(dg_pinger_result(&pinger).route, DG_ROUTE_NONE);
    assert_in_range(pinger.nudges, 10, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_round_trip_is_no_skew_and_no_loss),
        cmocka_unit_test(a_ping_that_is_only_overtaken_is_not_lost),
        cmocka_unit_test(an_mtu_is_small_only_after_enough_tries),
        cmocka_unit_test(a_detour_or_a_silence_is_waited_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
