#include "base/macros.h"
#include "base/prng.h"
#include "testing.h"
#include "udpconfirm/alarms.h"

enum {
    TIMERS = 200,
};

static struct dg_alarm timers[TIMERS];
static uint64_t model[TIMERS], last_fired_ns;

static void fire(struct dg_alarm *timer)
{
    assert_true(model[timer - timers] != DG_NEVER);
    assert_true(model[timer - timers] >= last_fired_ns);
    last_fired_ns = model[timer - timers];
    model[timer - timers] = DG_NEVER;
}

static uint64_t earliest_in_model(void)
{
    uint64_t earliest_ns = DG_NEVER;

    for (size_t i = 0; i < TIMERS; i++)
        earliest_ns = DG_MIN(earliest_ns, model[i]);
    return earliest_ns;
}

static void timers_fire_once_and_in_order_however_they_are_moved(void **state)
{
    struct dg_alarms heap = {0};
    uint64_t random = 1;

    (void)state;
    for (size_t i = 0; i < TIMERS; i++) {
        dg_alarm_init(&timers[i], fire);
        model[i] = DG_NEVER;
    }
    for (uint64_t now_ns = 0; now_ns < 30000; now_ns++) {
        const size_t i = dg_prng_below(&random, TIMERS);

        model[i] = dg_prng_below(&random, 5) == 0 ? DG_NEVER : now_ns + dg_prng_below(&random, 500);
        dg_alarms_set(&heap, &timers[i], model[i]);
        if (now_ns % 7 == 0) {
            dg_alarms_fire(&heap, now_ns);
            assert_true(earliest_in_model() > now_ns);
        }
        assert_int_equal(dg_alarms_next_ns(&heap), earliest_in_model());
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_fire_once_and_in_order_however_they_are_moved),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
