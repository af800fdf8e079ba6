#include "base/prng.h"
#include "scheduler/why.h"
#include "world.h"

#define ARRAY(text) .array = {.tasks = (text)}

static void assert_all_free(void)
{
    for (size_t i = 0; i < world.scheduler.pool.count; i++) {
        const struct dg_pool_slave *slave = world.scheduler.pool.slaves[i];

        assert_int_equal(slave->used.slots + slave->used.memory + slave->units, 0);
    }
}

/* One step, in which the master may die before its commit or after it, and slaves come and go. */
static void step_in_turmoil(uint64_t *seed, bool are_slaves_lost)
{
    const uint64_t event = dg_prng_below(seed, 40);
    const unsigned id = 1 + (unsigned)dg_prng_below(seed, 3);

    world.task_steps = 1 + (unsigned)dg_prng_below(seed, 6);
    let_slaves_work();
    if (event != 0)
        commit();
    if (event <= 1)
        restart_master();
    else
        deliver();
    if (are_slaves_lost && (event == 2 || event == 3))
        lose_slave(id, event == 3);
    else if (event > 20 && !world.slaves[id].is_connected)
        connect_slave(id);
}

static void play_turmoil(uint64_t seed, bool are_slaves_lost)
{
    begin_world(3, 2);
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-149")});
    submit(2, "bob", (struct dg_job_spec){ARRAY("0-98:2%3"), .needs = {.memory = 3}});
    while (state_of(1) != DG_JOB_DONE || state_of(2) != DG_JOB_DONE) {
        assert_true(world.steps < 20000);
        step_in_turmoil(&seed, are_slaves_lost);
    }
    assert_int_equal(counts(1).done + counts(2).done, 200);
    for (unsigned task = 0; task < 150; task++) {
        const struct dg_task_view *row = &world.committed.jobs[1].tasks[task].view;

        assert_int_equal(row->state, DG_JOB_DONE);
        assert_in_range(world.starts[1][task], 1, are_slaves_lost ? row->attempt : 1);
        assert_true(are_slaves_lost || row->attempt == 1);
    }
    assert_all_free();
    stop_scheduler();
}

static void however_the_master_is_killed_nothing_runs_twice(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 25; seed++) {
        play_turmoil(seed, false);
        assert_in_range(world.most_running, 1, 6);
    }
}

static void however_slaves_are_lost_too_each_task_has_one_result(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 25; seed++)
        play_turmoil(seed, true);
}

static void a_slave_that_was_given_up_keeps_what_nobody_else_has_got(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.task_steps = 20;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19")});
    step(5);
    lose_slave(1, false);
    step(50);
    connect_slave(1);
    run_to_end(1);
    for (unsigned task = 0; task < 20; task++)
        assert_int_equal(world.starts[1][task], 1);
}

static void an_array_keeps_to_its_limit_and_to_the_slaves_memory(void **state)
{
    (void)state;
    begin_world(2, 4);
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-99%3")});
    run_to_end(1);
    assert_int_equal(world.most_running, 3);
    submit(2, "ann", (struct dg_job_spec){ARRAY("0-99"), .needs = {.memory = 3}});
    run_to_end(2);
    assert_int_equal(world.most_running, 4);
}

static void batches_grow_for_short_tasks_only(void **state)
{
    (void)state;
    begin_world(1, 1);
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-399")});
    step(50);
    assert_in_range(world.slaves[1].counts[1], 10, 30);
    dg_job_cancel(&world.jobs[1], "enough");
    run_to_end(1);
    assert_int_equal(counts(1).cancelled + counts(1).done, 400);

    world.task_steps = 50;
    submit(2, "ann", (struct dg_job_spec){ARRAY("0-399")});
    step(520);
    assert_int_equal(world.slaves[1].counts[2], 2);
}

static void users_share_evenly_whatever_their_tasks_and_whoever_came_first(void **state)
{
    unsigned held[JOBS] = {0};

    (void)state;
    begin_world(2, 2);
    world.task_steps = 30;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-399"), .priority = 100});
    step(500);
    submit(2, "bob", (struct dg_job_spec){ARRAY("0-399"), .needs = {.cores = 2}});
    for (int i = 0; i < 3000; i++) {
        step(1);
        for (unsigned job = 1; job <= 2; job++)
            held[job] += job * (running_on(1, job) + running_on(2, job));
    }
    assert_in_range(100 * held[1] / (held[1] + held[2]), 42, 58);
    assert_true(held[1] + held[2] > 4 * 3000 * 8 / 10);
}

static void a_higher_priority_goes_before_units_that_wait_on_the_slave(void **state)
{
    (void)state;
    begin_world(1, 1);
    world.task_steps = 50;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19")});
    step(10);
    submit(2, "ann", (struct dg_job_spec){0});
    submit(3, "ann", (struct dg_job_spec){.priority = 1});
    run_to_end(3);
    assert_int_equal(counts(1).done, 1);
    run_to_end(1);
    assert_int_equal(counts(2).done, 0);
    assert_int_equal(world.committed.jobs[1].tasks[1].view.attempt, 1);
}

static void a_gang_does_not_starve_behind_small_tasks(void **state)
{
    (void)state;
    begin_world(2, 2);
    world.task_steps = 20;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-399")});
    submit(2, "bob", (struct dg_job_spec){ARRAY("0-399")});
    submit(4, "bob", (struct dg_job_spec){.mpi = {5}}); /* too large, so it holds up nobody */
    step(37);
    submit(3, "ann", (struct dg_job_spec){.mpi = {4}});
    step(45);
    assert_int_equal(state_of(3), DG_JOB_RUNNING);
    assert_int_equal(counts(1).running + counts(2).running, 0);
}

static unsigned task_zero_drags_on(unsigned slave, struct dg_result *result)
{
    (void)slave;
    return result->task == 0 && result->attempt == 1 ? 3000 : 5;
}

static void what_waits_behind_a_long_task_goes_to_an_idle_slave(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = task_zero_drags_on;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19")});
    step(150);
    assert_int_equal(counts(1).done, 19);
    assert_in_range(run_to_end(1), 2500, 3000);
}

static void a_straggler_is_run_twice_only_on_request(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = task_zero_drags_on;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19"), .speculate = true});
    assert_in_range(run_to_end(1), 100, 350);
    assert_int_equal(world.starts[1][0], 2);
    assert_all_free();
}

static unsigned task_zero_fails_late(unsigned slave, struct dg_result *result)
{
    (void)slave;
    result->status = result->task == 0;
    return result->task == 0 ? 800 : 5;
}

static void a_straggler_that_always_fails_has_one_twin_for_each_try(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = task_zero_fails_late;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19"), .speculate = true, .retries = 1});
    run_to_end(1);
    assert_int_equal(counts(1).failed, 1);
    assert_int_equal(world.starts[1][0], 4);
}

static void a_job_does_not_wait_for_a_twin_whose_slave_is_silent(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = task_zero_drags_on;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19"), .speculate = true});
    while (world.starts[1][0] < 2)
        step(1);
    world.slaves[3 - world.committed.jobs[1].tasks[0].slave].is_connected = false;
    assert_in_range(run_to_end(1), 1, 3 * STEPS_PER_SECOND);
    assert_all_free();
}

static void a_cancelled_job_that_waited_only_for_a_twin_ends_after_a_restart(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = task_zero_drags_on;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19"), .speculate = true});
    while (world.starts[1][0] < 2)
        step(1);
    dg_job_cancel(&world.jobs[1], "enough");
    commit();
    world.committed.jobs[1].tasks[0].view.state = DG_JOB_QUEUED; /* a twin has no record */
    restart_master();
    assert_in_range(run_to_end(1), 1, STEPS_PER_SECOND);
    assert_int_equal(state_of(1), DG_JOB_CANCELLED);
}

static void a_gang_waits_for_its_users_bag_of_higher_priority(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.task_steps = 20;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-39"), .priority = 1});
    step(5);
    submit(2, "ann", (struct dg_job_spec){.mpi = {2}});
    run_to_end(1);
    step(5);
    assert_int_equal(state_of(2), DG_JOB_RUNNING);
}

static void an_adaptive_limit_follows_the_longest_success(void **state)
{
    (void)state;
    begin_world(1, 1);
    world.task_steps = 200;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-9"), .adaptive_limit = true});
    step(500);
    assert_int_equal(world.last[DG_MSG_GRANT].grant.limit_ms, 0);
    step(200);
    assert_int_equal(world.last[DG_MSG_GRANT].grant.limit_ms, 20000);
}

static unsigned slave_one_fails_all(unsigned slave, struct dg_result *result)
{
    result->status = slave == 1;
    return slave == 1 ? 1 : 10;
}

static void a_slave_is_benched_when_its_failures_succeed_elsewhere(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = slave_one_fails_all;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-199"), .retries = 1});
    run_to_end(1);
    assert_int_equal(counts(1).done, 200);
    assert_false(dg_slave_takes_work(world.slaves[1].known, world.scheduler.now_ns));
    assert_true(
        dg_slave_takes_work(world.slaves[1].known, world.scheduler.now_ns + 60 * DG_SECOND));
}

static unsigned first_attempts_fail(unsigned slave, struct dg_result *result)
{
    result->status = result->attempt == 1;
    return slave;
}

static void tasks_that_fail_at_first_on_any_slave_bench_nobody(void **state)
{
    (void)state;
    begin_world(2, 4);
    world.play = first_attempts_fail;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-99"), .retries = 1});
    assert_in_range(run_to_end(1), 1, STEPS_PER_SECOND);
    assert_int_equal(world.slaves[1].known->benchings + world.slaves[2].known->benchings, 0);
}

static void a_retry_stops_waiting_for_another_slave_when_that_is_gone(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = first_attempts_fail;
    submit(1, "ann", (struct dg_job_spec){.retries = 1});
    step(3);
    lose_slave(2, true);
    assert_in_range(run_to_end(1), 1, 5);
}

static unsigned slave_one_has_a_full_disk(unsigned slave, struct dg_result *result)
{
    result->outcome = slave == 1 ? DG_OUTCOME_FAULT : DG_OUTCOME_EXITED;
    return slave == 1 ? 1 : 200 * STEPS_PER_SECOND;
}

static void a_broken_slave_fails_no_task_while_the_others_are_busy(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = slave_one_has_a_full_disk;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-1")});
    run_to_end(1);
    assert_int_equal(state_of(1), DG_JOB_DONE);

    lose_slave(2, true);
    submit(2, "ann", (struct dg_job_spec){0});
    run_to_end(2);
    assert_int_equal(world.starts[2][0], DG_FAULT_LIMIT + 1);
}

static unsigned odd_tasks_fail(unsigned slave, struct dg_result *result)
{
    (void)slave;
    result->status = result->attempt <= 3 ? result->task % 2 * 7 : 0;
    return 1;
}

static void tasks_that_fail_everywhere_bench_nobody_and_can_be_retried(void **state)
{
    (void)state;
    begin_world(2, 1);
    world.play = odd_tasks_fail;

    struct dg_job *job = submit(1, "ann", (struct dg_job_spec){ARRAY("0-39"), .retries = 2});
    run_to_end(1);
    assert_int_equal(job->exit_status, 7);
    assert_int_equal(job->bag->causes[0].count, 20);
    assert_int_equal(world.starts[1][39], 3);
    assert_int_equal(world.slaves[1].known->benchings + world.slaves[2].known->benchings, 0);

    assert_int_equal(dg_job_retry(job), 20);
    for (unsigned task = 1; task < 40; task += 2)
        world.written.jobs[1].tasks[task].view.state = DG_JOB_QUEUED;
    step(1);
    run_to_end(1);
    assert_int_equal(state_of(1), DG_JOB_DONE);
    assert_int_equal(world.starts[1][0], 1);
}

static unsigned only_slave_two_loads_it(unsigned slave, struct dg_result *result)
{
    result->outcome = slave == 2 ? DG_OUTCOME_EXITED : DG_OUTCOME_UNLOADABLE;
    result->problem = slave == 2 ? NULL : "lacks libfoo";
    return 1;
}

static void a_program_that_cannot_load_costs_no_retry_until_no_slave_is_left(void **state)
{
    (void)state;
    begin_world(2, 2);
    world.play = only_slave_two_loads_it;
    submit(1, "ann", (struct dg_job_spec){ARRAY("0-19")});
    step(5);
    lose_slave(2, false);
    step(2 * STEPS_PER_SECOND);
    connect_slave(2);
    run_to_end(1);
    assert_int_equal(state_of(1), DG_JOB_DONE);

    lose_slave(2, true);
    submit(2, "ann", (struct dg_job_spec){ARRAY("0-19")});
    run_to_end(2);
    assert_int_equal(counts(2).failed, 20);
    assert_non_null(strstr(world.jobs[2].reason, "on slave a it lacks libfoo"));
}

static void needs_are_matched_and_a_misfit_is_explained(void **state)
{
    const char *software[] = {"blender"};
    struct dg_arena arena = {0};

    (void)state;
    begin_world(2, 1);

    struct dg_job *job =
        submit(1, "ann", (struct dg_job_spec){.needs = {.software = {software, 1}}});
    step(5);
    assert_non_null(
        strstr(dg_job_warning(job, &arena), "2 slaves have no software called blender"));
    dg_slave_set_condition(world.slaves[2].known, &(struct dg_condition){.software = "sh/blender"});
    assert_null(dg_job_warning(job, &arena));
    run_to_end(1);
    assert_int_equal(world.committed.jobs[1].tasks[0].slave, 2);
    dg_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(however_the_master_is_killed_nothing_runs_twice),
        cmocka_unit_test(however_slaves_are_lost_too_each_task_has_one_result),
        world_test(a_slave_that_was_given_up_keeps_what_nobody_else_has_got),
        world_test(an_array_keeps_to_its_limit_and_to_the_slaves_memory),
        world_test(batches_grow_for_short_tasks_only),
        world_test(users_share_evenly_whatever_their_tasks_and_whoever_came_first),
        world_test(a_higher_priority_goes_before_units_that_wait_on_the_slave),
        world_test(a_gang_does_not_starve_behind_small_tasks),
        world_test(what_waits_behind_a_long_task_goes_to_an_idle_slave),
        world_test(a_straggler_is_run_twice_only_on_request),
        world_test(a_straggler_that_always_fails_has_one_twin_for_each_try),
        world_test(a_job_does_not_wait_for_a_twin_whose_slave_is_silent),
        world_test(a_cancelled_job_that_waited_only_for_a_twin_ends_after_a_restart),
        world_test(a_gang_waits_for_its_users_bag_of_higher_priority),
        world_test(an_adaptive_limit_follows_the_longest_success),
        world_test(a_slave_is_benched_when_its_failures_succeed_elsewhere),
        world_test(tasks_that_fail_at_first_on_any_slave_bench_nobody),
        world_test(a_retry_stops_waiting_for_another_slave_when_that_is_gone),
        world_test(a_broken_slave_fails_no_task_while_the_others_are_busy),
        world_test(tasks_that_fail_everywhere_bench_nobody_and_can_be_retried),
        world_test(a_program_that_cannot_load_costs_no_retry_until_no_slave_is_left),
        world_test(needs_are_matched_and_a_misfit_is_explained),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
