#include <unistd.h>

#include "base/loop.h"
#include "testing.h"

struct actor {
    struct dg_loop *loop;
    struct dg_watch watch;
    struct dg_timer timer;
    struct actor *rival;
    int calls;
};

static void stop_loop(void *loop)
{
    dg_loop_stop(loop);
}

static void silence_both(void *context)
{
    struct actor *actor = context;

    actor->calls++;
    dg_watch_close(&actor->watch);
    dg_watch_close(&actor->rival->watch);
    dg_timer_start(actor->loop, &actor->timer, 0, stop_loop, actor->loop);
}

static void a_callback_may_remove_a_watch_that_is_ready_too(void **state)
{
    struct dg_loop loop;
    struct actor actors[2] = {{.loop = &loop, .rival = &actors[1]},
                              {.loop = &loop, .rival = actors}};

    (void)state;
    dg_loop_init(&loop);
    for (int i = 0; i < 2; i++) {
        int ends[2];

        assert_int_equal(pipe(ends), 0);
        close(ends[1]);
        dg_watch_start(&loop, &actors[i].watch, ends[0], silence_both, &actors[i]);
    }
    assert_int_equal(dg_loop_run(&loop), 0);
    assert_int_equal(actors[0].calls + actors[1].calls, 1);
    dg_loop_free(&loop);
}

static void timers_fire_in_order_of_time_and_can_be_moved(void **state)
{
    struct dg_timer late = {0};
    struct dg_timer soon = {0};
    struct dg_loop loop;

    (void)state;
    dg_loop_init(&loop);
    dg_timer_start(&loop, &late, 0, stop_loop, &loop);
    dg_timer_start(&loop, &late, 1000 * DG_SECOND, stop_loop, &loop);
    dg_timer_start(&loop, &soon, DG_MS, stop_loop, &loop);
    assert_int_equal(dg_loop_run(&loop), 0);
    assert_false(dg_timer_is_started(&soon));
    assert_true(dg_timer_is_started(&late));
    dg_loop_free(&loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_may_remove_a_watch_that_is_ready_too),
        cmocka_unit_test(timers_fire_in_order_of_time_and_can_be_moved),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
