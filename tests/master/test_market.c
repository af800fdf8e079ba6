#include "scheduler/why.h"
#include "world.h"

static void begin_market(enum dg_policy policy, const struct dg_portion *offers, unsigned count)
{
    begin_world(0, 0);
    world.scheduler.policy = policy;
    world.task_steps = 10000;
    for (unsigned id = 1; id <= count; id++) {
        world.slaves[id].slots = offers[id - 1].slots;
        connect_slave(id);
        world.slaves[id].known->machine.memory = offers[id - 1].memory;
        world.slaves[id].known->disk = offers[id - 1].disk;
        world.slaves[id].known->kb_per_s = offers[id - 1].kb_per_s;
    }
}

/* 0 while the job has no seat. */
static unsigned slave_of(unsigned job)
{
    for (unsigned id = 1; id < SLAVES; id++)
        if (running_on(id, job) > 0)
            return id;
    return 0;
}

static void submit_four(enum dg_policy policy)
{
    static const struct dg_portion offers[] = {
        {200, 40, 50, 400}, {10, 40, 50, 40}, {200, 40, 50, 400}, {400, 40, 50, 400}};

    begin_market(policy, offers, 4);
    submit(1, "ann", (struct dg_job_spec){.needs = {10, 40, .disk = 50}});
    submit(2, "ann", (struct dg_job_spec){.needs = {100, 20, 30, .kb_per_s = 400}});
    submit(3, "ann", (struct dg_job_spec){.needs = {200, 40, 50, .kb_per_s = 400}});
    submit(4, "ann", (struct dg_job_spec){.needs = {200, 40, 50, .kb_per_s = 400}});
    step(3);
}

static void the_first_match_wastes_a_large_slave(void **state)
{
    (void)state;
    submit_four(DG_POLICY_FIRST);
    assert_int_equal(1000 * slave_of(1) + 100 * slave_of(2) + 10 * slave_of(3) + slave_of(4), 1340);
}

static void the_least_difference_and_a_batch_serve_all(void **state)
{
    (void)state;
    submit_four(DG_POLICY_LEAST_DIFFERENCE);
    assert_true(slave_of(1) == 2 && slave_of(2) && slave_of(3) && slave_of(4));
    stop_scheduler();
    submit_four(DG_POLICY_BATCH);
    assert_true(slave_of(1) == 2 && slave_of(2) && slave_of(3) && slave_of(4));
}

static void a_batch_leaves_a_slave_for_the_job_that_has_no_other(void **state)
{
    static const struct dg_portion offers[] = {{1, 8, 0, 0}, {1, 4, 100, 100}};

    (void)state;
    begin_market(DG_POLICY_BATCH, offers, 2);
    submit(1, "ann", (struct dg_job_spec){.needs = {.memory = 4}});
    submit(2, "bob", (struct dg_job_spec){.needs = {.memory = 8}});
    step(3);
    assert_true(slave_of(1) == 2 && slave_of(2) == 1);
}

static void third_is_nearest(const struct dg_job *job, const struct dg_opening *openings,
                             size_t count, uint64_t *distances_ns)
{
    (void)job;
    for (size_t i = 0; i < count; i++)
        distances_ns[i] = openings[i].slave->id == 3 ? DG_US : DG_MS;
}

static void the_least_distance_takes_the_nearest_slave(void **state)
{
    static const struct dg_portion offers[] = {{.slots = 4}, {.slots = 2}, {.slots = 1}};
    static struct dg_effects effects;

    (void)state;
    begin_market(DG_POLICY_LEAST_DISTANCE, offers, 3);
    effects = *world.scheduler.effects;
    effects.describe_distances = third_is_nearest;
    world.scheduler.effects = &effects;
    submit(1, "ann", (struct dg_job_spec){0});
    step(3);
    assert_int_equal(slave_of(1), 3);
}

static void users_share_the_slots_under_every_policy(void **state)
{
    static const struct dg_portion offers[] = {{.slots = 4}, {.slots = 2}, {.slots = 2}};
    static const enum dg_policy policies[] = {DG_POLICY_FIRST, DG_POLICY_LEAST_DIFFERENCE,
                                              DG_POLICY_BATCH};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(policies); i++) {
        if (i > 0)
            stop_scheduler();
        begin_market(policies[i], offers, 3);
        submit(1, "ann", (struct dg_job_spec){.array = {.tasks = "1-50"}});
        submit(2, "bob", (struct dg_job_spec){.array = {.tasks = "1-50"}});
        step(3);
        assert_int_equal(world.jobs[1].bag->seats, 4);
        assert_int_equal(world.jobs[2].bag->seats, 4);
    }
}

static void tasks_share_a_bandwidth_and_a_job_that_waits_too_long_expires(void **state)
{
    (void)state;
    begin_market(DG_POLICY_SPREAD, &(struct dg_portion){4, .kb_per_s = 100}, 1);
    submit(1, "ann",
           (struct dg_job_spec){
               .expiry_ms = 1000, .array = {.tasks = "1-9"}, .needs = {.kb_per_s = 40}});
    submit(2, "ann", (struct dg_job_spec){.expiry_ms = 1500, .needs = {.kb_per_s = 40}});
    world.jobs[1].progress.staged = world.jobs[2].progress.staged = true;
    step(STEPS_PER_SECOND + 5);
    assert_int_equal(running_on(1, 1), 2);
    assert_int_equal(state_of(2), DG_JOB_QUEUED);
    step(STEPS_PER_SECOND);
    assert_int_equal(state_of(1), DG_JOB_RUNNING);
    assert_int_equal(state_of(2), DG_JOB_FAILED);
    assert_non_null(strstr(world.jobs[2].reason, "expired"));
}

static void a_gang_without_a_sub_network_lets_others_pass_and_says_why(void **state)
{
    struct dg_texts reasons = {0};
    struct dg_arena arena = {0};

    (void)state;
    begin_world(2, 2);
    submit(1, "ann", (struct dg_job_spec){.mpi = {2}, .needs = {.kb_per_s = 1}});
    submit(2, "ann", (struct dg_job_spec){.mpi = {2}});
    dg_gang_put_off(&world.jobs[1], DG_SEARCH_TIMED_OUT, DG_SECOND);
    dg_job_explain(&world.jobs[1], &arena, &reasons);
    assert_non_null(strstr(reasons.items[0], "timed out"));
    dg_arena_free(&arena);
    step(3);
    assert_int_equal(state_of(1), DG_JOB_QUEUED);
    assert_int_equal(state_of(2), DG_JOB_RUNNING);
}

static unsigned staggered(unsigned slave, struct dg_result *result)
{
    (void)result;
    return 170 + 61 * slave;
}

/* Only the first two slaves are linked well enough, and they are seldom free. */
static int place_on_first_two(struct dg_job *job, const struct dg_opening *openings, size_t count,
                              struct dg_error *error)
{
    sim_place(job, openings, count, error);
    world.refuses = world.slave_of[0]->id != 1 || world.slave_of[1]->id != 2;
    return 0;
}

static void a_gang_has_the_busy_slaves_of_its_sub_network_gathered(void **state)
{
    static struct dg_effects effects;

    (void)state;
    begin_world(4, 1);
    effects = *world.scheduler.effects;
    effects.place = place_on_first_two;
    world.scheduler.effects = &effects;
    world.play = staggered;
    submit(1, "bob", (struct dg_job_spec){.array = {.tasks = "1-300"}, .needs = {.memory = 8}});
    for (unsigned id = 3; id <= 4; id++)
        world.slaves[id].known->machine.memory = 1;
    step(3);
    submit(2, "ann", (struct dg_job_spec){.mpi = {2}, .needs = {.kb_per_s = 1}});
    step(8 * STEPS_PER_SECOND); /* the tasks that run, and one behind each */
    assert_int_equal(state_of(2), DG_JOB_RUNNING);
    assert_in_range(counts(1).done, 2, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        world_test(the_first_match_wastes_a_large_slave),
        world_test(the_least_difference_and_a_batch_serve_all),
        world_test(a_batch_leaves_a_slave_for_the_job_that_has_no_other),
        world_test(the_least_distance_takes_the_nearest_slave),
        world_test(users_share_the_slots_under_every_policy),
        world_test(tasks_share_a_bandwidth_and_a_job_that_waits_too_long_expires),
        world_test(a_gang_without_a_sub_network_lets_others_pass_and_says_why),
        world_test(a_gang_has_the_busy_slaves_of_its_sub_network_gathered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
