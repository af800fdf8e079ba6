#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "placer/booking.h"
#include "scheduler/gang.h"
#include "testing.h"

#define NEAR_NS (200 * DG_US)
#define FAR_NS (20 * DG_MS)

enum {
    NEAR_KB_PER_S = 100000,
    FAR_KB_PER_S = 10000,
};

/* Slaves of even and of odd index make two sites. */
static struct {
    struct dg_scheduler scheduler;
    struct dg_survey survey;
    uint64_t now_ns;
    unsigned asked, ballasts;
} grid;

static struct dg_pool_slave *slave(size_t index)
{
    return grid.scheduler.pool.slaves[index];
}

static void answer(struct dg_pair pair)
{
    const struct dg_pool_slave *leader = pair.leader->slave, *follower = pair.follower->slave;
    const bool is_near = leader->index % 2 == follower->index % 2;
    struct dg_measured measured = {leader->id, is_near ? NEAR_NS : FAR_NS, .samples = 5};

    dg_survey_record(&grid.survey, follower, &measured);
    measured.slave = follower->id;
    if (pair.has_ballast)
        measured.kb_per_s = is_near ? NEAR_KB_PER_S : FAR_KB_PER_S;
    dg_survey_record(&grid.survey, leader, &measured);
    dg_survey_finish(&grid.survey, leader, follower->id);
    grid.asked++;
    grid.ballasts += pair.has_ballast;
}

static void answer_all(void)
{
    for (const struct dg_pair *pair; (pair = dg_survey_next(&grid.survey, grid.now_ns));)
        answer(*pair);
}

static void pass(unsigned seconds)
{
    while (seconds-- > 0) {
        dg_survey_tick(&grid.survey, grid.now_ns += DG_SECOND, true);
        answer_all();
    }
}

static void join(size_t count)
{
    while (count-- > 0) {
        struct dg_pool_slave *newcomer =
            dg_pool_get(&grid.scheduler.pool, grid.scheduler.pool.count + 1);

        newcomer->presence = DG_PRESENT;
        newcomer->level = DG_LEVEL;
        newcomer->machine.speed = 1000;
        dg_survey_welcome(&grid.survey, newcomer, ++grid.now_ns);
    }
}

static int begin(void **state)
{
    (void)state;
    memset(&grid, 0, sizeof grid);
    grid.now_ns = DG_SECOND;
    dg_scheduler_init(&grid.scheduler, NULL, NULL);
    dg_survey_init(&grid.survey, &grid.scheduler.pool);
    return 0;
}

static int end(void **state)
{
    (void)state;
    dg_survey_free(&grid.survey);
    dg_scheduler_free(&grid.scheduler);
    return 0;
}

static struct dg_chart *draw(void)
{
    struct dg_chart *chart =
        dg_chart_sketch(&grid.survey, grid.scheduler.pool.slaves, grid.scheduler.pool.count);

    assert_int_equal(dg_chart_draw(chart, NULL), 0);
    return chart;
}

static void a_hundred_slaves_measure_each_pair_once_and_at_once(void **state)
{
    (void)state;
    join(100);
    assert_true(dg_survey_awaits(&grid.survey, slave(7), 0));
    answer_all();
    assert_int_equal(grid.asked, 100 * 99 / 2);
    assert_true(dg_survey_has_overview(&grid.survey));
    assert_false(dg_survey_awaits(&grid.survey, slave(7), 0));
    for (size_t i = 0; i < (size_t)100 * 100; i++)
        assert_true(i / 100 == i % 100 ||
                    dg_survey_leg(&grid.survey, slave(i / 100), slave(i % 100)));

    grid.asked = 0;
    pass(60);
    assert_in_range(grid.asked - grid.ballasts, 60, 4 * 60);
    assert_in_range(grid.ballasts, 1, 32 + 60 / 2);
}

static void slaves_that_never_answer_are_asked_little_and_then_given_up(void **state)
{
    unsigned asked = 0;

    (void)state;
    join(6);
    while (dg_survey_next(&grid.survey, grid.now_ns))
        asked++;
    assert_in_range(asked, 1, 6 * DG_SURVEY_PAIRS_PER_SLAVE / 2);
    pass(60);
    assert_int_equal(grid.survey.pair_count, 0);
    assert_non_null(dg_survey_leg(&grid.survey, slave(1), slave(0)));
}

static void slaves_that_have_gone_for_good_leave_nothing_behind(void **state)
{
    (void)state;
    join(2);
    answer_all();
    for (size_t index = 2; index < 20; index++) {
        join(1);
        assert_non_null(dg_survey_next(&grid.survey, grid.now_ns)); /* and is never answered */
        slave(index)->presence = DG_LOST;
        dg_survey_forget(&grid.survey, slave(index));
        pass(1);
    }
    assert_int_equal(grid.survey.posts.count, 2);
    assert_int_equal(grid.survey.pair_count, 0);
    assert_int_equal(dg_survey_post(&grid.survey, 0)->leg_count, 1);
    assert_int_equal(dg_survey_post(&grid.survey, 1)->leg_count, 1);
    assert_non_null(dg_survey_leg(&grid.survey, slave(0), slave(1)));
}

static void a_large_pool_is_sampled_and_its_sites_are_found_all_the_same(void **state)
{
    const size_t count = 200;
    size_t right = 0;

    (void)state;
    join(count);
    answer_all();
    assert_in_range(grid.asked, count, 6 * count);
    pass(200);
    assert_in_range(grid.asked, count, 12 * count);

    struct dg_chart *chart = draw();
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            right += (dg_hosts_latency_us(chart->hosts, a, b) < 5000) == (a % 2 == b % 2);
    assert_in_range(right, count * count * 95 / 100, count * count);
    assert_int_equal(chart->wish_counts[0], DG_SURVEY_WISHES);
    dg_chart_release(chart);
}

static void bandwidth_is_probed_only_where_nobody_would_notice(void **state)
{
    (void)state;
    join(6);
    slave(0)->used.slots = 1;
    snprintf(slave(1)->owner_sign, sizeof slave(1)->owner_sign, "the mouse has moved");
    pass(20);
    assert_int_equal(grid.ballasts, 4); /* 2 with 4, and 3 with 5, each way */
    assert_int_equal(slave(0)->kb_per_s + slave(1)->kb_per_s, 0);
    assert_int_equal(slave(2)->kb_per_s, NEAR_KB_PER_S);

    slave(0)->used.slots = 0;
    *slave(1)->owner_sign = '\0';
    pass(3000);
    assert_int_equal(grid.ballasts, 6 * 5);
}

static void a_transfer_only_raises_a_bandwidth_and_stands_in_for_like_pairs(void **state)
{
    (void)state;
    join(6);
    answer_all();
    dg_survey_witness(&grid.survey, slave(0), slave(2), 700);
    dg_survey_witness(&grid.survey, slave(2), slave(0), 300);
    dg_survey_witness(&grid.survey, slave(4), slave(2), 500);

    struct dg_chart *chart = draw();
    assert_int_equal(chart->kb_per_s[2 * 6 + 0], 700);
    assert_int_equal(chart->kb_per_s[0 * 6 + 4], 500);
    assert_int_equal(chart->kb_per_s[0 * 6 + 1], 0);
    dg_chart_release(chart);
}

static int book(const struct dg_job_spec *spec, uint64_t steps, size_t *host_of)
{
    struct dg_opening openings[6];
    struct dg_booking booking = {0};
    struct dg_chart *chart = draw();

    for (size_t i = 0; i < DG_LENGTH(openings); i++)
        openings[i] = (struct dg_opening){slave(i), 1};
    assert_int_equal(dg_booking_open(&booking, spec, &grid.scheduler, chart, openings, 6, NULL), 0);

    const int rc =
        dg_booking_find(&booking, chart, (struct dg_subnet_search){.steps = steps}, host_of, NULL);
    dg_booking_free(&booking);
    dg_chart_release(chart);
    return rc;
}

/* As after a restart, the gang comes back with nothing but its ranks' slaves. */
static void resume(struct dg_job *job, const struct dg_job_spec *spec, const size_t *host_of)
{
    *job = (struct dg_job){.spec = spec};
    assert_int_equal(dg_job_open(job, &grid.scheduler,
                                 &(struct dg_job_view){.state = DG_JOB_RUNNING, .user = "ann"}),
                     0);
    for (unsigned rank = 0; rank < spec->mpi.ranks; rank++)
        assert_int_equal(
            dg_job_restore_task(job, &(struct dg_task_record){.view = {.task = rank},
                                                              .slave = slave(host_of[rank])->id}),
            0);
}

static void a_running_gang_holds_its_links_until_it_ends(void **state)
{
    const struct dg_job_spec spec = {.mpi = {3}, .needs = {.kb_per_s = NEAR_KB_PER_S * 6 / 10}};
    struct dg_job jobs[2];
    size_t first[3], second[3], third[3];

    (void)state;
    join(6);
    pass(5);
    assert_int_equal(book(&spec, 1, first), -ETIMEDOUT);
    assert_int_equal(book(&spec, 0, first), 0);
    assert_true(first[0] % 2 == first[1] % 2 && first[0] % 2 == first[2] % 2);
    resume(&jobs[0], &spec, first);
    assert_int_equal(book(&spec, 0, second), 0);
    assert_int_not_equal(first[0] % 2, second[0] % 2);
    resume(&jobs[1], &spec, second);
    assert_int_equal(book(&spec, 0, third), -ENOSPC);
    dg_job_free(&jobs[0]);
    assert_int_equal(book(&spec, 0, third), 0);
    assert_int_equal(third[0] % 2, first[0] % 2);
    dg_job_free(&jobs[1]);
}

static void single_ranks_and_links_get_what_they_need(void **state)
{
    struct dg_rank_need rank = {1, 2000};
    struct dg_link_need link = {0, 1, NEAR_KB_PER_S};
    const struct dg_job_spec spec = {.mpi = {4},
                                     .needs = {.ranks = {&rank, 1}, .links = {&link, 1}}};
    size_t host_of[4];

    (void)state;
    join(6);
    pass(5);
    assert_int_equal(book(&spec, 0, host_of), -ENOSPC);
    slave(3)->machine.speed = 2000;
    assert_int_equal(book(&spec, 0, host_of), 0);
    assert_int_equal(host_of[1], 3);
    assert_int_equal(host_of[0] % 2, 1);
}

#define survey_test(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        survey_test(a_hundred_slaves_measure_each_pair_once_and_at_once),
        survey_test(slaves_that_never_answer_are_asked_little_and_then_given_up),
        survey_test(slaves_that_have_gone_for_good_leave_nothing_behind),
        survey_test(a_large_pool_is_sampled_and_its_sites_are_found_all_the_same),
        survey_test(bandwidth_is_probed_only_where_nobody_would_notice),
        survey_test(a_transfer_only_raises_a_bandwidth_and_stands_in_for_like_pairs),
        survey_test(a_running_gang_holds_its_links_until_it_ends),
        survey_test(single_ranks_and_links_get_what_they_need),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
