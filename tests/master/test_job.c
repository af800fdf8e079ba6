#include <string.h>

#include "base/prng.h"
#include "master/job.h"
#include "testing.h"

enum {
    RANKS = 3,
};

/* A job with ranks 0 and 1 on slave a, and rank 2 on slave b. */
struct scene {
    struct dg_job job;
    struct dg_job_spec spec;
    struct dg_pool_slave slaves[2];
    unsigned told[DG_MESSAGE_TYPES];
};

static void to_client(void *context, const struct dg_message *message)
{
    struct scene *scene = context;

    scene->told[message->type]++;
}

static int to_slave(void *context, const struct dg_pool_slave *slave,
                    const struct dg_message *message)
{
    (void)slave;
    to_client(context, message);
    return 0;
}

static void begin(struct scene *scene)
{
    struct dg_pool_slave *slave_of[RANKS] = {scene->slaves, scene->slaves, scene->slaves + 1};

    *scene = (struct scene){
        .job = {.id = 7, .spec = &scene->spec, .sink = {to_slave, to_client, scene}},
        .spec = {.mpi = {RANKS}},
        .slaves = {{.name = "a"}, {.name = "b"}},
    };
    dg_job_start(&scene->job, slave_of, "pass");
}

static void hear(struct scene *scene, unsigned slave, struct dg_message message)
{
    struct dg_job_share *share = dg_job_share_of(&scene->job, &scene->slaves[slave]);

    message.attempt += 1;
    if (share)
        dg_job_hear_slave(&scene->job, share, &message);
}

static void exit_rank(struct scene *scene, unsigned rank, struct dg_exited exited)
{
    hear(scene, rank / 2,
         (struct dg_message){.type = DG_MSG_EXITED, .rank = rank, .exited = exited});
}

static void finish(struct scene *scene, unsigned slave)
{
    hear(scene, slave,
         (struct dg_message){.type = DG_MSG_FINISHED, .finished = {.exits = 2 - slave}});
}

static void join(struct scene *scene, unsigned rank)
{
    hear(scene, rank / 2,
         (struct dg_message){.type = DG_MSG_JOINED, .rank = rank, .joined = {"card"}});
}

static void cards_go_out_when_every_rank_has_joined(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    assert_int_equal(scene.told[DG_MSG_LAUNCH], 2);
    join(&scene, 0);
    join(&scene, 0);
    join(&scene, 2);
    assert_int_equal(scene.told[DG_MSG_CARDS], 0);
    join(&scene, 1);
    assert_int_equal(scene.told[DG_MSG_CARDS], 2);
    dg_job_free(&scene.job);
}

static void a_slave_speaks_only_for_its_own_ranks_and_this_attempt(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    hear(&scene, 1, (struct dg_message){.type = DG_MSG_EXITED, .rank = 0, .exited = {.status = 1}});
    hear(&scene, 1, (struct dg_message){.type = DG_MSG_OUTPUT, .rank = RANKS});
    hear(&scene, 0,
         (struct dg_message){.type = DG_MSG_EXITED, .attempt = 1, .exited = {.status = 1}});
    assert_int_equal(scene.job.exit_status + scene.told[DG_MSG_OUTPUT], 0);
    dg_job_free(&scene.job);
}

static void the_first_failure_decides(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    hear(&scene, 1,
         (struct dg_message){.type = DG_MSG_ABORTED, .rank = 2, .aborted = {0, "gave up"}});
    exit_rank(&scene, 0, (struct dg_exited){.signal = 15});
    dg_job_cancel(&scene.job, "too late");
    assert_int_equal(scene.job.exit_status, 1); /* never 0 */
    assert_string_equal(scene.job.reason, "rank 2 on slave b gave up");
    assert_false(scene.job.is_cancelled);
    assert_int_equal(scene.told[DG_MSG_STOP], 2);
    dg_job_free(&scene.job);
}

static void silence_names_both_ranks_and_their_slaves(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    hear(&scene, 0, (struct dg_message){.type = DG_MSG_SILENCE, .rank = 1, .silence = {2}});
    assert_non_null(strstr(scene.job.reason, "rank 1 on slave a cannot reach rank 2 on slave b"));
    assert_int_equal(scene.told[DG_MSG_STOP], 2);
    dg_job_free(&scene.job);
}

static void a_rank_without_mpi_fails_the_job_only_once_another_waits_for_it(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    exit_rank(&scene, 2, (struct dg_exited){0});
    finish(&scene, 1);
    assert_int_equal(scene.job.exit_status, 0);
    join(&scene, 0);
    assert_non_null(strstr(scene.job.reason, "rank 2 on slave b exited without calling MPI_Init"));
    dg_job_free(&scene.job);
}

static void a_bad_status_after_finalize_lets_the_others_finish(void **state)
{
    struct scene scene;

    (void)state;
    begin(&scene);
    exit_rank(&scene, 1, (struct dg_exited){.status = 5, .stage = DG_STAGE_FINALIZED});
    assert_int_equal(scene.job.exit_status, 5);
    assert_int_equal(scene.told[DG_MSG_STOP], 0);
    dg_job_free(&scene.job);
}

static void input_beyond_the_window_fails_the_job_and_the_client_hears_at_once(void **state)
{
    const struct dg_message input = {.type = DG_MSG_INPUT, .payload_size = DG_INPUT_WINDOW};
    struct scene scene;

    (void)state;
    begin(&scene);
    for (int i = 0; i < 4; i++)
        dg_job_hear_client(&scene.job, &input);
    assert_int_equal(scene.told[DG_MSG_INPUT], 2);
    assert_int_equal(scene.told[DG_MSG_FAILING], 1);
    dg_job_free(&scene.job);
}

/* Returns whether the event is a reason for the job to fail. */
static bool play(struct scene *scene, unsigned event, uint64_t *seed)
{
    const bool is_bad = dg_prng_below(seed, 8) == 0;

    if (event < RANKS) {
        exit_rank(scene, event, (struct dg_exited){.status = is_bad});
    } else if (is_bad) {
        dg_job_lose_share(&scene->job, &scene->job.shares[event - RANKS], "has gone");
    } else {
        finish(scene, event - RANKS);
    }
    return is_bad;
}

/* <finished> travels on another lane than <exited>, and slaves are independent. */
static void in_any_order_of_events_it_ends_once_and_frees_its_slots(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 5000; round++) {
        unsigned events[] = {0, 1, 2, 3, 4};
        bool has_failed = false;
        struct scene scene;

        begin(&scene);
        for (size_t left = DG_LENGTH(events); left > 0; left--) {
            unsigned *event = &events[dg_prng_below(&seed, left)];

            assert_true(has_failed || !dg_job_has_ended(&scene.job));
            has_failed |= play(&scene, *event, &seed);
            *event = events[left - 1];
        }
        assert_int_equal(scene.job.state, has_failed ? DG_JOB_FAILED : DG_JOB_DONE);
        assert_int_equal(scene.slaves[0].used | scene.slaves[1].used, 0);
        dg_job_free(&scene.job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_go_out_when_every_rank_has_joined),
        cmocka_unit_test(a_slave_speaks_only_for_its_own_ranks_and_this_attempt),
        cmocka_unit_test(the_first_failure_decides),
        cmocka_unit_test(silence_names_both_ranks_and_their_slaves),
        cmocka_unit_test(a_rank_without_mpi_fails_the_job_only_once_another_waits_for_it),
        cmocka_unit_test(a_bad_status_after_finalize_lets_the_others_finish),
        cmocka_unit_test(input_beyond_the_window_fails_the_job_and_the_client_hears_at_once),
        cmocka_unit_test(in_any_order_of_events_it_ends_once_and_frees_its_slots),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
