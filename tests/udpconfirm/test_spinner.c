#include "base/clock.h"
#include "testing.h"
#include "udpconfirm/spinner.h"

/* Returns when the last of them ended. */
static uint64_t yield_for(struct dg_spinner *spinner, uint64_t now_ns, uint64_t each_ns, int times)
{
    for (; times > 0; times--, now_ns += each_ns)
        dg_spinner_yielded(spinner, now_ns, now_ns + each_ns);
    return now_ns;
}

static void alone_it_spins_briefly_and_then_sleeps(void **state)
{
    const struct dg_spinner spinner = {0};

    (void)state;
    assert_int_equal(dg_spinner_choose(&spinner, DG_SECOND + DG_US, DG_SECOND), DG_SPIN);
    assert_int_equal(dg_spinner_choose(&spinner, DG_SECOND + 50 * DG_US, DG_SECOND), DG_YIELD);
    assert_int_equal(dg_spinner_choose(&spinner, DG_SECOND + DG_MS, DG_SECOND), DG_SLEEP);
}

static void among_other_waiters_it_takes_turns_until_they_have_gone(void **state)
{
    struct dg_spinner spinner = {0};
    uint64_t now_ns = yield_for(&spinner, DG_SECOND, 40 * DG_US, 1);

    (void)state;
    now_ns = yield_for(&spinner, now_ns, 300, 2);
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_YIELD);
    now_ns = yield_for(&spinner, now_ns, 300, 20);
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_SPIN);
}

static void beside_a_thread_that_computes_it_sleeps_for_ever_longer(void **state)
{
    struct dg_spinner spinner = {0};
    uint64_t now_ns = yield_for(&spinner, DG_SECOND, 3 * DG_MS, 1);

    (void)state;
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_YIELD); /* one may be chance */
    now_ns = yield_for(&spinner, now_ns, 3 * DG_MS, 2);
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_SLEEP);
    now_ns += 50 * DG_MS;
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_YIELD);
    now_ns = yield_for(&spinner, now_ns, 3 * DG_MS, 4) + 50 * DG_MS;
    assert_int_equal(dg_spinner_choose(&spinner, now_ns, now_ns), DG_SLEEP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alone_it_spins_briefly_and_then_sleeps),
        cmocka_unit_test(among_other_waiters_it_takes_turns_until_they_have_gone),
        cmocka_unit_test(beside_a_thread_that_computes_it_sleeps_for_ever_longer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
