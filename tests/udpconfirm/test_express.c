/* The engine's thread is stopped and its timer fired by hand, so no test depends on speed. */
#include "testing.h"
#include "udpconfirm/express.h"

enum {
    SEGMENT_SIZE = 1400,
    BATCH_SIZE = 44 * SEGMENT_SIZE,
    FAST_BATCHES = 600, /* in one period */
};

struct scene {
    struct dg_engine *engine;
    struct dg_socket *shared, *peer;
    struct dg_express express;
    struct dg_batch batch;
};

static int set_up(void **state)
{
    static uint8_t bytes[BATCH_SIZE];
    static struct scene scene;
    struct dg_address local;

    assert_int_equal(dg_address_parse(&local, "127.0.0.1:0", NULL), 0);
    assert_int_equal(dg_socket_open(&scene.shared, &local, NULL), 0);
    assert_int_equal(dg_socket_open(&scene.peer, &local, NULL), 0);
    assert_int_equal(dg_engine_create(&scene.engine, NULL), 0);
    dg_engine_stop(scene.engine);
    dg_express_init(&scene.express, scene.engine);
    scene.batch = (struct dg_batch){dg_socket_address(scene.peer), .data = bytes,
                                    .size = BATCH_SIZE, .segment_size = SEGMENT_SIZE};
    *state = &scene;
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;

    dg_engine_free(scene->engine);
    dg_express_free(&scene->express);
    dg_socket_close(scene->shared);
    dg_socket_close(scene->peer);
    return 0;
}

static void send_for_a_period(struct scene *scene, int batches)
{
    struct dg_alarm *timer = &scene->express.review_timer;

    for (int i = 0; i < batches; i++)
        assert_true(dg_express_send(&scene->express, &scene->batch, BATCH_SIZE));
    assert_int_not_equal(timer->due_ns, DG_NEVER);
    dg_engine_set_timer(scene->engine, timer, DG_NEVER);
    timer->fire(timer);
}

static void only_a_peer_with_a_clear_majority_wins(void **state)
{
    struct dg_express *express = &((struct scene *)*state)->express;
    const struct dg_path one = {.remote.port = 1}, other = {.remote.port = 2};

    for (int i = 0; i < 1000; i++) {
        dg_express_vote(express, i % 2 ? &one : &other);
        assert_false(dg_express_has_winner(express));
    }
    for (int i = 0; i < 1000; i++)
        dg_express_vote(express, i % 3 ? &one : &other);
    dg_express_vote(express, &one);
    assert_true(dg_express_has_winner(express));
    assert_true(dg_path_equal(&express->candidate, &one));
}

static void there_is_a_spool_only_while_bulk_is_fast(void **state)
{
    struct scene *scene = *state;
    struct dg_spool *trial = dg_spool_open();
    const bool system_has_spools = trial != NULL;

    dg_spool_close(trial);
    assert_false(dg_express_send(&scene->express, &scene->batch, BATCH_SIZE));
    dg_express_serve(&scene->express, scene->shared,
                     &(struct dg_path){.remote = scene->batch.remote});
    for (int period = 0; period < 3; period++) {
        send_for_a_period(scene, FAST_BATCHES / 2);
        assert_null(scene->express.spool);
    }
    send_for_a_period(scene, FAST_BATCHES);
    assert_int_equal(scene->express.spool != NULL, system_has_spools);
    send_for_a_period(scene, 1);
    assert_null(scene->express.spool);
    assert_int_equal(scene->express.review_timer.due_ns, DG_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_peer_with_a_clear_majority_wins, set_up, tear_down),
        cmocka_unit_test_setup_teardown(there_is_a_spool_only_while_bulk_is_fast, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
