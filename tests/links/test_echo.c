#include "base/clock.h"
#include "links/echo.h"
#include "testing.h"

/* The follower's clock is an hour ahead, each end dawdles, and the way back is the slower. */
static void play_round(struct dg_echo *leader, struct dg_echo *follower, uint64_t rtt_ns,
                       bool warm_up)
{
    const uint64_t ahead_ns = 3600 * DG_SECOND;
    const uint64_t held_ns = 7 * DG_MS;
    const uint64_t there_ns = rtt_ns / 4;
    uint64_t now_ns = DG_SECOND;
    const struct dg_probe first = dg_echo_lead(leader, warm_up, now_ns);
    struct dg_probe second;
    struct dg_probe third;

    now_ns += there_ns;
    assert_true(
        dg_echo_hear(follower, &first, ahead_ns + now_ns, ahead_ns + now_ns + held_ns, &second));
    now_ns += held_ns + rtt_ns - there_ns;
    assert_true(dg_echo_hear(leader, &second, now_ns, now_ns + 2 * held_ns, &third));
    now_ns += 2 * held_ns + there_ns;
    assert_false(dg_echo_hear(follower, &third, ahead_ns + now_ns, ahead_ns + now_ns, &second));
}

static void both_ends_learn_the_mean_of_the_last_five(void **state)
{
    struct dg_echo ends[2] = {0};

    (void)state;
    play_round(&ends[0], &ends[1], DG_SECOND, true);
    assert_int_equal(dg_echo_count(&ends[0]) + dg_echo_count(&ends[1]), 0);
    for (uint64_t rtt_ms = 1; rtt_ms <= 7; rtt_ms++)
        play_round(&ends[0], &ends[1], rtt_ms * DG_MS, false);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(dg_echo_count(&ends[i]), 5);
        assert_int_equal(dg_echo_mean_ns(&ends[i]), 5 * DG_MS);
    }
}

static void a_late_or_doubled_answer_gives_no_sample(void **state)
{
    struct dg_echo leader = {0};
    struct dg_probe answer;

    (void)state;
    dg_echo_lead(&leader, false, 10);
    dg_echo_lead(&leader, false, 20);
    assert_false(dg_echo_hear(&leader, &(struct dg_probe){.step = 2, .round = 1}, 21, 21, &answer));
    assert_true(dg_echo_hear(&leader, &(struct dg_probe){.step = 2, .round = 2}, 30, 30, &answer));
    assert_false(dg_echo_hear(&leader, &(struct dg_probe){.step = 2, .round = 2}, 40, 40, &answer));
    assert_int_equal(dg_echo_mean_ns(&leader), 10);
}

static void a_stall_gives_no_sample_but_a_slow_link_does(void **state)
{
    static const uint64_t rtts_ms[] = {9000, 2, 2, 700, 2};
    struct dg_echo ends[2] = {0};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(rtts_ms); i++)
        play_round(&ends[0], &ends[1], rtts_ms[i] * DG_MS, false);
    assert_int_equal(dg_echo_mean_ns(&ends[0]), 2 * DG_MS);
    assert_int_equal(dg_echo_mean_ns(&ends[1]), 2 * DG_MS);
    for (int i = 0; i < 8; i++)
        play_round(&ends[0], &ends[1], 900 * DG_MS, false);
    assert_int_equal(dg_echo_mean_ns(&ends[0]), 900 * DG_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_learn_the_mean_of_the_last_five),
        cmocka_unit_test(a_late_or_doubled_answer_gives_no_sample),
        cmocka_unit_test(a_stall_gives_no_sample_but_a_slow_link_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
