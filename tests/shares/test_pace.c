#include "shares/pace.h"
#include "testing.h"

static struct dg_pace pace_of(uint64_t run_us)
{
    struct dg_pace pace = {0};

    dg_pace_note(&pace, run_us);
    return pace;
}

static void a_seat_is_dealt_more_as_tasks_get_shorter(void **state)
{
    const struct dg_pace unknown = {0};
    const struct dg_pace slow = pace_of(50000);
    const struct dg_pace quick = pace_of(985);
    const struct dg_pace empty = pace_of(0);

    (void)state;
    assert_int_equal(dg_pace_deal(&unknown, 0, 10000, 2), 1);
    assert_int_equal(dg_pace_deal(&slow, 0, 10000, 2), 1);
    assert_int_equal(dg_pace_deal(&slow, 1, 10000, 2), 0);
    assert_int_equal(dg_pace_deal(&quick, 2, 10000, 2), 10);
    assert_int_equal(dg_pace_deal(&empty, 0, 10000, 2), 512);
}

static void the_last_units_go_to_seats_that_have_none(void **state)
{
    const struct dg_pace empty = pace_of(0);

    (void)state;
    assert_int_equal(dg_pace_deal(&empty, 0, 8, 4), 2);
    assert_int_equal(dg_pace_deal(&empty, 1, 3, 4), 0);
    assert_int_equal(dg_pace_deal(&empty, 0, 3, 4), 1);
    assert_int_equal(dg_pace_deal(&empty, 0, 0, 4), 0);
}

static void results_leave_when_half_the_stock_is_used(void **state)
{
    (void)state;
    assert_true(dg_pace_is_running_dry(1, 1, 2));
    assert_true(dg_pace_is_running_dry(50, 52, 2));
    assert_false(dg_pace_is_running_dry(49, 53, 2));
    assert_false(dg_pace_is_running_dry(0, 0, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seat_is_dealt_more_as_tasks_get_shorter),
        cmocka_unit_test(the_last_units_go_to_seats_that_have_none),
        cmocka_unit_test(results_leave_when_half_the_stock_is_used),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
