#include "scheduler/job.h"
#include "testing.h"

enum {
    JOBS = 200,
};

static struct dg_job_spec specs[JOBS];
static struct dg_job jobs[JOBS];
static struct dg_gang *const a_gang = (struct dg_gang *)specs; /* never looked into */

static bool any(const struct dg_job *job)
{
    return job != NULL;
}

/* Of three priorities and four kinds of need, mixed, and joining out of order. */
static void fill(struct dg_queue *queue)
{
    for (unsigned i = 0; i < JOBS; i++) {
        const unsigned at = i * 77 % JOBS;

        specs[at] = (struct dg_job_spec){
            .priority = (int)(at % 3), .mpi = {.ranks = at % 2}, .needs = {.memory = at / 2 % 2}};
        jobs[at] = (struct dg_job){at + 1, &specs[at], .gang = at % 2 ? a_gang : NULL};
        assert_int_equal(dg_queue_enrol(queue), 0);
        dg_queue_join(queue, &jobs[at]);
        dg_queue_join(queue, &jobs[at]);
    }
}

static void jobs_are_served_in_order_also_while_some_leave(void **state)
{
    struct dg_queue queue = {0};
    const struct dg_job *last = NULL;
    unsigned served = 0;

    (void)state;
    fill(&queue);
    for (const struct dg_job *job; (job = dg_queue_seek(&queue, any)); last = job, served++) {
        assert_true(!last || dg_job_goes_before(last, job));
        dg_queue_pass(&queue, false);
        if (last)
            dg_queue_leave(&queue, last);
    }
    assert_int_equal(served, JOBS);
    assert_int_equal(queue.count, 1);
    dg_queue_free(&queue);
}

static void a_review_sees_each_unmet_need_once(void **state)
{
    struct dg_queue queue = {0};

    (void)state;
    fill(&queue);
    for (int review = 0; review < 2; review++) {
        unsigned seen = 0;

        for (dg_queue_rewind(&queue); dg_queue_seek(&queue, any); seen++)
            dg_queue_pass(&queue, true);
        assert_int_equal(seen, 4);
    }
    dg_queue_free(&queue);
}

static void skipping_gangs_misses_no_bag(void **state)
{
    struct dg_queue queue = {0};
    unsigned bags = 0;

    (void)state;
    fill(&queue);
    for (size_t i = 0; (i = dg_queue_skip_gangs(&queue, i)) < queue.count; i++, bags++)
        assert_null(queue.entries[i].job->gang);
    assert_int_equal(bags, JOBS / 2);
    dg_queue_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_are_served_in_order_also_while_some_leave),
        cmocka_unit_test(a_review_sees_each_unmet_need_once),
        cmocka_unit_test(skipping_gangs_misses_no_bag),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
