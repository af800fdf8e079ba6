/* Job 1 has ranks 0 and 1 on slave a, and rank 2 on slave b. */
#include "base/prng.h"
#include "world.h"

#define JOB (&world.jobs[1])

static void begin(bool is_attached, unsigned retries)
{
    begin_world(3, 2);
    submit(1, "ann", (struct dg_job_spec){.mpi = {3}, .retries = retries})->progress.attached =
        is_attached;
    step(1);
}

static void hear(unsigned slave, struct dg_message message)
{
    message.attempt += JOB->gang->attempt;
    dg_gang_hear_slave(JOB, world.slaves[slave].known, &message);
}

static void hear_rank(unsigned rank, struct dg_message message)
{
    message.rank = rank;
    hear(1 + rank / 2, message);
}

static void exit_rank(unsigned rank, struct dg_exited exited)
{
    hear_rank(rank, (struct dg_message){.type = DG_MSG_EXITED, .exited = exited});
}

static void join(unsigned rank)
{
    hear_rank(rank, (struct dg_message){.type = DG_MSG_JOINED, .joined = {"card"}});
}

static void finish(unsigned slave, unsigned exits)
{
    hear(slave, (struct dg_message){.type = DG_MSG_FINISHED, .finished = {.exits = exits}});
}

static void cards_go_out_when_every_rank_has_joined(void **state)
{
    (void)state;
    begin(true, 0);
    assert_int_equal(world.told[DG_MSG_LAUNCH], 2);
    join(0);
    join(0);
    join(2);
    assert_int_equal(world.told[DG_MSG_CARDS], 0);
    join(1);
    assert_int_equal(world.told[DG_MSG_CARDS], 2);
}

static void a_slave_speaks_only_for_its_own_ranks_and_this_attempt(void **state)
{
    (void)state;
    begin(true, 0);
    hear(2, (struct dg_message){.type = DG_MSG_EXITED, .rank = 0, .exited = {.status = 1}});
    hear(2, (struct dg_message){.type = DG_MSG_OUTPUT, .rank = 3});
    hear(1, (struct dg_message){.type = DG_MSG_EXITED, .attempt = 1, .exited = {.status = 1}});
    assert_int_equal(JOB->exit_status + world.told[DG_MSG_OUTPUT], 0);
}

static void the_first_failure_decides(void **state)
{
    (void)state;
    begin(true, 0);
    hear_rank(2, (struct dg_message){.type = DG_MSG_ABORTED, .aborted = {.cause = "gave up"}});
    exit_rank(0, (struct dg_exited){.signal = 15});
    dg_job_cancel(JOB, "too late");
    assert_int_equal(JOB->exit_status, 1); /* never 0 */
    assert_string_equal(JOB->reason, "rank 2 on slave b gave up");
    assert_false(JOB->progress.cancelled);
    assert_int_equal(world.told[DG_MSG_STOP], 2);
}

static void a_rank_without_mpi_fails_the_job_only_once_another_waits_for_it(void **state)
{
    (void)state;
    begin(true, 0);
    exit_rank(2, (struct dg_exited){0});
    finish(2, 1);
    assert_int_equal(JOB->exit_status, 0);
    join(0);
    assert_non_null(strstr(JOB->reason, "rank 2 on slave b exited without calling MPI_Init"));
}

static void a_bad_status_after_finalize_lets_the_others_finish(void **state)
{
    (void)state;
    begin(true, 0);
    exit_rank(1, (struct dg_exited){.status = 5, .stage = DG_STAGE_FINALIZED});
    assert_int_equal(JOB->exit_status, 5);
    assert_int_equal(world.told[DG_MSG_STOP], 0);
}

static void input_beyond_the_window_fails_the_job_and_the_client_hears_at_once(void **state)
{
    static const char block[DG_INPUT_WINDOW];
    const struct dg_message input = {
        .type = DG_MSG_INPUT, .payload = block, .payload_size = sizeof block};

    (void)state;
    begin(true, 0);
    for (int i = 0; i < 6; i++)
        dg_gang_hear_client(JOB, &input);
    assert_int_equal(world.told[DG_MSG_INPUT], 4);
    assert_int_equal(world.told[DG_MSG_FAILING], 1);
}

static void set_owner(unsigned slave, const char *sign)
{
    dg_slave_set_condition(world.slaves[slave].known, &(struct dg_condition){.owner_sign = sign});
    dg_scheduler_notice(&world.scheduler, world.slaves[slave].known);
}

static void ranks_wait_for_a_frozen_one_and_its_silence_is_forgiven(void **state)
{
    const struct dg_message silence = {.type = DG_MSG_SILENCE, .silence = {2}};

    (void)state;
    begin(true, 0);
    set_owner(2, "typing");
    assert_int_equal(world.told[DG_MSG_HOLD], 1);
    assert_true(world.last[DG_MSG_HOLD].hold.held);
    world.scheduler.now_ns += 100 * DG_SECOND;
    set_owner(2, NULL);
    assert_false(world.last[DG_MSG_HOLD].hold.held);
    hear_rank(1, silence);
    assert_int_equal(JOB->exit_status, 0);
    world.scheduler.now_ns += 100 * DG_SECOND;
    hear_rank(1, silence);
    assert_non_null(strstr(JOB->reason, "rank 1 on slave a cannot reach rank 2 on slave b"));
}

static void commit_checkpoint(unsigned rank, unsigned number)
{
    const struct dg_checkpoint checkpoint = {.task = rank, .number = number};

    assert_true(dg_shelf_wants(JOB, &checkpoint));
    assert_int_equal(dg_shelf_add(JOB, &checkpoint, &(struct dg_arena){0}), 0);
    assert_false(dg_shelf_wants(JOB, &checkpoint));
}

static void a_submitted_gang_starts_again_from_the_checkpoint_that_all_have(void **state)
{
    (void)state;
    begin(false, 0);
    for (unsigned number = 1; number <= 3; number++)
        for (unsigned rank = 0; rank < (number < 3 ? 3 : 2); rank++)
            commit_checkpoint(rank, number);
    lose_slave(2, true);
    finish(1, 0);
    assert_int_equal(world.dropped_checkpoints, 5);
    step(1);
    assert_int_equal(JOB->gang->attempt, 2);
    assert_int_equal(JOB->exit_status + JOB->progress.failures, 0);
    assert_int_equal(world.last[DG_MSG_LAUNCH].launch.checkpoints.count, 1);
    assert_int_equal(dg_shelf_find(JOB, 0)->number, 2);
}

static void its_own_failures_use_up_its_retries(void **state)
{
    (void)state;
    begin(false, 1);
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_int_equal(state_of(1), DG_JOB_RUNNING);
        exit_rank(2, (struct dg_exited){.status = 3});
        finish(1, 0);
        finish(2, 1);
        step(1);
    }
    assert_int_equal(state_of(1), DG_JOB_FAILED);
    assert_int_equal(JOB->exit_status, 3);
}

static void no_gang_overtakes_one_that_waits_but_bags_fill_the_gap(void **state)
{
    (void)state;
    begin(false, 0);
    submit(2, "ann", (struct dg_job_spec){.mpi = {4}});
    submit(3, "ann", (struct dg_job_spec){.mpi = {1}});
    submit(4, "bob", (struct dg_job_spec){.array = {.tasks = "0-9"}});
    run_to_end(4);
    assert_int_equal(state_of(3), DG_JOB_QUEUED);
}

/* <finished> travels on another lane than <exited>, slaves are independent, and they repeat
 * themselves. */
static void in_any_order_of_events_it_ends_once_and_frees_its_slots(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        bool has_failed = false;

        begin(true, 0);
        while (!dg_job_has_ended(JOB)) {
            const unsigned event = (unsigned)dg_prng_below(&seed, 5);
            const bool is_bad = dg_prng_below(&seed, 16) == 0;

            if (event < 3)
                exit_rank(event, (struct dg_exited){.status = is_bad});
            else if (is_bad)
                dg_gang_lose(JOB, world.slaves[event - 2].known, "has gone");
            else
                finish(event - 2, 5 - event);
            has_failed |= is_bad;
        }
        assert_true(JOB->state == DG_JOB_DONE || has_failed);
        assert_int_equal(world.told[DG_MSG_RELEASE], 2);
        assert_int_equal(world.slaves[1].known->used.slots | world.slaves[2].known->used.slots, 0);
        stop_scheduler();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        world_test(cards_go_out_when_every_rank_has_joined),
        world_test(a_slave_speaks_only_for_its_own_ranks_and_this_attempt),
        world_test(the_first_failure_decides),
        world_test(a_rank_without_mpi_fails_the_job_only_once_another_waits_for_it),
        world_test(a_bad_status_after_finalize_lets_the_others_finish),
        world_test(input_beyond_the_window_fails_the_job_and_the_client_hears_at_once),
        world_test(ranks_wait_for_a_frozen_one_and_its_silence_is_forgiven),
        world_test(a_submitted_gang_starts_again_from_the_checkpoint_that_all_have),
        world_test(its_own_failures_use_up_its_retries),
        world_test(no_gang_overtakes_one_that_waits_but_bags_fill_the_gap),
        cmocka_unit_test(in_any_order_of_events_it_ends_once_and_frees_its_slots),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
