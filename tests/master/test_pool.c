#include "master/placer.h"
#include "testing.h"

static void fill(struct dg_pool *pool, size_t count)
{
    *pool = (struct dg_pool){0};
    for (uint64_t id = 1; id <= count; id++) {
        struct dg_pool_slave *slave = dg_pool_get(pool, id);

        slave->presence = DG_PRESENT;
        slave->slots = 4;
    }
}

static void no_job_overtakes_one_that_waits_for_slots(void **state)
{
    struct dg_pool pool;

    (void)state;
    fill(&pool, 3);
    pool.slaves[0]->used = 1;
    pool.slaves[1]->presence = DG_AWAITED;
    pool.slaves[2]->presence = DG_LOST;

    struct dg_round round = dg_round_begin(&pool);
    assert_int_equal(dg_round_judge(&round, 9, true), DG_TOO_LARGE);
    assert_int_equal(dg_round_judge(&round, 8, false), DG_WAIT);
    assert_int_equal(dg_round_judge(&round, 2, true), DG_START);
    assert_int_equal(dg_round_judge(&round, 2, true), DG_WAIT);
    assert_int_equal(dg_round_judge(&round, 1, true), DG_WAIT);
    dg_pool_free(&pool);
}

/* Has every pair that is asked answer at once. Returns how many were. */
static size_t answer_all(struct dg_survey *survey, uint64_t now_ns)
{
    size_t count = 0;

    for (const struct dg_leg *leg; (leg = dg_survey_next(survey, now_ns)); count++)
        dg_survey_record(survey, leg->from, &(struct dg_measured){leg->to->id, DG_MS, 5, true});
    return count;
}

static void newcomers_are_measured_at_once_and_the_rest_is_a_trickle(void **state)
{
    enum {
        SLAVES = 100
    };
    struct dg_survey survey;
    struct dg_pool pool;
    uint64_t now_ns = DG_SECOND;

    (void)state;
    fill(&pool, SLAVES);
    dg_survey_init(&survey, &pool);
    dg_survey_welcome(&survey, pool.slaves[50]);
    assert_in_range(answer_all(&survey, now_ns), DG_SURVEY_FIRST_PARTNERS,
                    DG_SURVEY_FIRST_PARTNERS + 1);
    for (int turn = 0; turn < SLAVES * (SLAVES - 1) / 2; turn++)
        assert_int_equal(answer_all(&survey, now_ns += DG_SURVEY_TRICKLE_NS), 1);
    for (size_t from = 0; from < SLAVES; from++)
        for (size_t to = 0; to < from; to++)
            assert_non_null(dg_survey_leg(&survey, pool.slaves[from], pool.slaves[to]));
    dg_survey_free(&survey);
    dg_pool_free(&pool);
}

static void a_slave_that_never_answers_is_asked_little_and_then_given_up(void **state)
{
    struct dg_survey survey;
    struct dg_pool pool;

    (void)state;
    fill(&pool, 10);
    dg_survey_init(&survey, &pool);
    dg_survey_welcome(&survey, pool.slaves[9]);
    for (int i = 0; i < DG_SURVEY_PAIRS_PER_SLAVE; i++)
        assert_non_null(dg_survey_next(&survey, DG_SECOND));
    assert_null(dg_survey_next(&survey, DG_SURVEY_TIMEOUT_NS));
    assert_non_null(dg_survey_next(&survey, DG_SECOND + DG_SURVEY_TIMEOUT_NS));
    assert_null(dg_survey_leg(&survey, pool.slaves[9], pool.slaves[8]));
    dg_survey_free(&survey);
    dg_pool_free(&pool);
}

static void note_slaves(void *context, struct dg_pool_slave *const *slave_of,
                        const struct dg_error *error)
{
    assert_int_equal(error->code, 0);
    for (int rank = 0; rank < 8; rank++)
        slave_of[rank]->used++;
    dg_loop_stop(context);
}

static void ranks_go_to_the_slaves_that_were_measured_to_be_close(void **state)
{
    const struct dg_job_spec spec = {.mpi = {8}};
    struct dg_placer *placer;
    struct dg_survey survey;
    struct dg_pool pool;
    struct dg_loop loop;

    (void)state;
    fill(&pool, 4);
    dg_loop_init(&loop);
    dg_survey_init(&survey, &pool);
    for (uint64_t from = 0; from < 4; from++)
        for (uint64_t to = 0; to < from; to++)
            dg_survey_record(
                &survey, pool.slaves[from],
                &(struct dg_measured){to + 1, from == 3 && to == 1 ? DG_MS : 40 * DG_MS, 5, true});
    assert_int_equal(dg_placer_start(&placer, &loop, &survey, &spec, note_slaves, &loop, NULL), 0);
    assert_int_equal(dg_loop_run(&loop), 0);
    assert_int_equal(pool.slaves[1]->used + pool.slaves[3]->used, 8);
    dg_loop_free(&loop);
    dg_survey_free(&survey);
    dg_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_job_overtakes_one_that_waits_for_slots),
        cmocka_unit_test(newcomers_are_measured_at_once_and_the_rest_is_a_trickle),
        cmocka_unit_test(a_slave_that_never_answers_is_asked_little_and_then_given_up),
        cmocka_unit_test(ranks_go_to_the_slaves_that_were_measured_to_be_close),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
