/* All three levels, in a simulated job on one slave. Times are in nanoseconds. */
#include <math.h>
#include <string.h>

#include "agent/deputy.h"
#include "agent/host.h"
#include "agent/profiler.h"
#include "base/prng.h"
#include "testing.h"

enum {
    RANK_LIMIT = 8,
    ITEMS = 2048,
    ITEM_BYTES = 1000,
    LOOK = 4, /* iterations */
    SEEDS = 10,
};

#define ITEM_NS 1000.0

struct job {
    unsigned ranks;
    double slowness[RANK_LIMIT], noise;
    double move_ns, planned;
    double carry_ns; /* to send an item from rank 0 and back, in each iteration */
    double (*cost_of_value)(int value); /* of the first tunable, as a factor; or NULL */
    double (*cost_of_split)(const int64_t *split);
    double (*work_before)(double item); /* in ordinary items; NULL if all are that */
    double held;                        /* the share of its time that rank 0 waits for agents */
    uint64_t random;

    struct dg_process_agent agents[RANK_LIMIT];
    int64_t splits[RANK_LIMIT][3][RANK_LIMIT + 1], next[RANK_LIMIT + 1];
    struct dg_look gathered[RANK_LIMIT];
    struct dg_deputy *deputy;
    struct dg_host_agent *host;
    unsigned moves;
    double moved_ns, total_ns;
};

static struct job job;

static int end_job(void **state)
{
    (void)state;
    dg_deputy_free(job.deputy);
    dg_host_agent_free(job.host);
    memset(&job, 0, sizeof job);
    return 0;
}

static void begin_job(unsigned ranks, double noise, uint64_t seed, struct dg_tunable_view view)
{
    end_job(NULL);
    job.ranks = view.ranks = ranks;
    job.noise = noise;
    job.random = seed;
    job.move_ns = 10 * ITEM_NS;
    job.planned = INFINITY;
    job.host = dg_host_agent_new(ranks);
    for (unsigned rank = 0; rank < ranks; rank++) {
        struct dg_process_agent *agent = &job.agents[rank];

        job.slowness[rank] = 1;
        *agent = (struct dg_process_agent){DG_ALL_AGENTS, rank, ranks, .has_host_agent = true};

        struct dg_tunable *tunable = dg_process_agent_declare(agent, &view);
        if (!agent->partition)
            continue;
        tunable->item_bytes = ITEM_BYTES;
        tunable->split = job.splits[rank][0];
        tunable->old_split = job.splits[rank][1];
        tunable->pinned_split = job.splits[rank][2];
        dg_split_evenly(&view, tunable->split);
    }
}

static const struct dg_tunable_view rows = {"rows", DG_TIER_JOB, DG_TUNABLE_PARTITION,
                                            .items = ITEMS, .least = 1};

static int64_t count_of(unsigned rank)
{
    const int64_t *split = job.splits[0][0];

    return job.agents[0].partition ? split[rank + 1] - split[rank] : ITEMS;
}

static double work_of(unsigned rank)
{
    const int64_t *split = job.splits[0][0];

    return job.work_before
               ? job.work_before((double)split[rank + 1]) - job.work_before((double)split[rank])
               : (double)count_of(rank);
}

/* Now and then something else takes the core for a moment. */
static double disturbance(void)
{
    const double jitter = 1 + job.noise * sqrt(3) * (2 * dg_prng_fraction(&job.random) - 1);

    return job.noise > 0 && dg_prng_below(&job.random, 100) == 0 ? 3 * jitter : jitter;
}

static void compute(struct dg_look *looks)
{
    double longest_ns = 0;

    for (unsigned rank = 0; rank < job.ranks; rank++) {
        const double ns =
            ITEM_NS * work_of(rank) * job.slowness[rank] * disturbance() *
            (job.cost_of_value ? job.cost_of_value(job.agents[rank].tunables->in_use) : 1);

        looks[rank] = (struct dg_look){.compute_ns = ns,
                                       .typical_compute_ns = ns,
                                       .busy_ns = ns,
                                       .move_ns = job.moved_ns,
                                       .host = rank};
        looks[rank].hub_bytes = job.carry_ns > 0 ? 2 * ITEM_BYTES * (double)count_of(rank) : 0;
        longest_ns = DG_MAX(longest_ns, ns);
    }
    longest_ns += job.carry_ns * (double)(ITEMS - count_of(0));
    longest_ns *= job.cost_of_split ? job.cost_of_split(job.splits[0][0]) : 1;
    for (unsigned rank = 0; rank < job.ranks; rank++)
        looks[rank].iteration_ns = looks[rank].typical_iteration_ns = longest_ns;
    looks[0].held_ns = job.held * longest_ns;
    job.total_ns += LOOK * longest_ns + job.moved_ns;
    job.moved_ns = 0;
}

static void report_to_host(void)
{
    struct dg_advice advice;

    for (unsigned rank = 0; rank < job.ranks; rank++) {
        struct dg_message message = {.type = DG_MSG_SUMMARY};

        message.summary = dg_process_agent_summary(&job.agents[rank], 0, &message.arena);
        message.summary.listens = true;
        dg_host_agent_hear(job.host, rank, &message);
    }
    for (unsigned rank = 0; rank < job.ranks; rank++)
        if (dg_host_agent_advise(job.host, rank, &advice))
            dg_process_agent_obey(&job.agents[rank], &advice);
}

static void run_look(void)
{
    const uint64_t iteration = job.agents[0].iteration + LOOK;
    const struct dg_hearing hearing = {job.gathered, LOOK, job.planned - (double)iteration,
                                       iteration};
    struct dg_verdict verdict = {.split = job.next};
    struct dg_look looks[RANK_LIMIT];
    bool has_moved = false;

    if (!job.deputy)
        job.deputy = dg_deputy_new(job.agents, job.move_ns);
    compute(looks);
    if (iteration > LOOK)
        dg_deputy_decide(job.deputy, &hearing, &verdict);
    for (unsigned rank = 0; rank < job.ranks; rank++) {
        job.agents[rank].iteration = iteration;
        dg_process_agent_look(&job.agents[rank], &looks[rank]);
        job.gathered[rank] = job.agents[rank].look;
        has_moved = iteration > LOOK && dg_verdict_apply(&verdict, &job.agents[rank]);
    }
    if (has_moved)
        job.moved_ns =
            job.move_ns * (double)dg_split_distance(job.splits[0][1], job.splits[0][0], job.ranks);
    job.moves += has_moved;
    if (job.agents[0].tunables->view.level == DG_TIER_HOST && iteration % (2 * (uint64_t)LOOK) == 0)
        report_to_host();
}

static void run(unsigned iterations)
{
    for (unsigned i = 0; i < iterations / LOOK; i++)
        run_look();
}

static void a_third_of_a_host_saves_40_percent_of_200_iterations(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        double even_ns = 0;

        for (unsigned levels = 0; levels <= DG_MA; levels += DG_MA) {
            even_ns = job.total_ns;
            begin_job(2, 0.05, seed, rows);
            job.agents[0].levels = levels;
            job.slowness[1] = 3;
            run(200);
        }
        assert_in_range(100 * job.total_ns / even_ns, 48, 60);
    }
}

static void a_plain_imbalance_is_mended_after_the_first_look(void **state)
{
    static const struct {
        double slowness[2];
        unsigned moves;
    } cases[] = {
        {{1, 3}, 1},
        {{2, 3}, 0},     /* which may be chance */
        {{0.1, 0.3}, 0}, /* too short to go by */
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        begin_job(2, 0, 1, rows);
        job.move_ns = ITEM_NS / 10;
        memcpy(job.slowness, cases[i].slowness, sizeof cases[i].slowness);
        run(2 * LOOK);
        assert_int_equal(job.moves, cases[i].moves);
    }
}

static void the_split_follows_a_moved_load_within_30_iterations(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin_job(2, 0.15, seed, rows);
        job.slowness[1] = 3;
        run(200);
        assert_in_range(count_of(0), 1400, 1700);
        job.slowness[0] = 3;
        job.slowness[1] = 1;
        run(28);
        assert_in_range(count_of(0), 300, 750);
    }
}

static void noise_alone_hardly_ever_moves_anything(void **state)
{
    unsigned moves = 0;

    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin_job(seed % 2 ? 2 : RANK_LIMIT, 0.02 * (double)(seed + 1), seed, rows);
        run(2000);
        moves += job.moves;
    }
    assert_in_range(moves, 0, SEEDS / 2);
}

static void a_move_that_would_not_repay_is_not_made(void **state)
{
    (void)state;
    begin_job(2, 0.02, 1, rows);
    job.slowness[1] = 2;
    job.move_ns = 100 * ITEM_NS; /* repaid in 100 iterations */
    job.planned = 100;
    run(100);
    assert_int_equal(job.moves, 0);
    job.planned = 1000;
    run(100);
    assert_int_equal(job.moves, 1);
}

static void a_load_that_hops_too_fast_is_not_chased(void **state)
{
    (void)state;
    begin_job(2, 0.02, 1, rows);
    for (unsigned hop = 0; hop < 100; hop++) {
        job.slowness[hop % 2] = 3;
        job.slowness[1 - hop % 2] = 1;
        run(20);
    }
    assert_in_range(job.moves, 0, 20);
    assert_true(job.total_ns < 1.15 * 2000 * 3 * ITEM_NS * ITEMS / 2);
}

static double uneven_is_slow(const int64_t *split)
{
    return split[1] == ITEMS / 2 ? 1 : 2;
}

static void a_move_that_does_harm_is_taken_back(void **state)
{
    (void)state;
    begin_job(2, 0.02, 1, rows);
    job.slowness[1] = 1.5;
    job.cost_of_split = uneven_is_slow;
    run(800);
    assert_int_equal(job.moves, 2);
    assert_int_equal(count_of(0), ITEMS / 2);
}

static void a_rank_that_was_starved_gets_its_share_back(void **state)
{
    (void)state;
    begin_job(4, 0.03, 1, rows);
    job.slowness[2] = 1000;
    run(100);
    assert_int_equal(count_of(2), 1);
    job.slowness[2] = 1;
    run(100);
    assert_in_range(count_of(2), 450, 570);
}

static void items_stay_at_the_hub_only_while_carrying_them_costs_more_than_the_work(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin_job(4, 0.05, seed, rows);
        job.carry_ns = 4 * ITEM_NS;
        run(12);
        assert_int_equal(count_of(0), ITEMS - 3);
        job.total_ns = 0;
        run(8000);
        assert_true(job.total_ns < 1.05 * 8000 * ITEMS * ITEM_NS);

        job.carry_ns = ITEM_NS / 4;
        run(6000);
        assert_in_range(count_of(0), 450, 570);
    }
}

static void a_hub_that_is_too_slow_gives_its_items_back(void **state)
{
    (void)state;
    begin_job(4, 0.02, 1, rows);
    job.carry_ns = 4 * ITEM_NS;
    job.slowness[0] = 10;
    run(200);
    assert_in_range(count_of(0), 1, 100);
    assert_int_equal(job.moves, 3); /* there, back, and by the rates */
}

static void a_slow_hub_is_not_given_items_that_are_cheap_to_carry(void **state)
{
    (void)state;
    begin_job(2, 0.02, 1, rows);
    job.carry_ns = ITEM_NS;
    job.slowness[0] = 400;
    job.slowness[1] = 100;
    job.move_ns = 3000 * ITEM_NS; /* so that the rates are slow to act */
    for (unsigned look = 0; look < 50; look++) {
        run_look();
        assert_in_range(count_of(0), 1, ITEMS / 2);
    }
}

static double with_a_lump(double item)
{
    return item + 400 * DG_CLAMP(item - 400, 0, 100);
}

static double with_a_slope(double item)
{
    return pow(item / ITEMS, 4) * ITEMS;
}

static void uneven_items_come_to_rest_near_the_best_split(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        begin_job(2 << seed % 3, 0.03, seed, rows);
        job.work_before = seed % 2 ? with_a_lump : with_a_slope;
        run(600);
        job.total_ns = 0;
        job.moves = 0;
        run(2000);
        assert_in_range(job.moves, 0, 8);
        assert_true(job.total_ns < 1.4 * 2000 * ITEM_NS * job.work_before(ITEMS) / job.ranks);
    }
}

static double pipeline_is_drained(const int64_t *split)
{
    (void)split;
    return 3;
}

static void looks_grow_longer_only_if_they_hold_up_a_pipeline(void **state)
{
    (void)state;
    begin_job(RANK_LIMIT, 0.02, 1, rows);
    job.held = 0.6; /* but the slowest rank is busy all the time */
    run(100);
    assert_int_equal(dg_deputy_least_stride(job.deputy), 1);
    job.cost_of_split = pipeline_is_drained;
    run(100);
    assert_int_equal(dg_deputy_least_stride(job.deputy), RANK_LIMIT / 2);
}

static void the_papers_rule_goes_by_load_and_not_by_rates(void **state)
{
    (void)state;
    begin_job(2, 0, 1, rows);
    assert_int_equal(dg_process_agent_pin(job.agents, "rows", "paper:4", NULL), 0);
    job.agents[0].advice.host = (struct dg_host_view){.load = 0, .memory = 50};
    job.agents[1].advice.host = (struct dg_host_view){.load = 75, .memory = 50};
    run(100);
    assert_int_equal(count_of(0), ITEMS * 3 / 4); /* 500 - 50 against 500 - 350 */
}

static void a_pin_holds_until_it_is_given_back(void **state)
{
    (void)state;
    begin_job(2, 0.02, 1, rows);
    run(40);
    assert_int_equal(dg_process_agent_pin(job.agents, "Rows", "2000, 48", NULL), 0);
    run(200);
    assert_int_equal(count_of(1), 48);
    assert_int_equal(dg_process_agent_pin(job.agents, "rows", "AUTO", NULL), 0);
    run(60);
    assert_in_range(count_of(1), 950, 1100);

    const struct dg_decisions decisions = dg_decision_log_since(&job.agents[0].log, 0);
    assert_string_equal(decisions.items[0].to, "2000,48");
    assert_true(decisions.items[0].after_ns > decisions.items[0].before_ns * 3 / 2);
}

static double third_is_best(int value)
{
    return (const double[]){1, 2, 0.8, 1.05}[value];
}

static double last_is_best(int value)
{
    return value == 3 ? 1 : 2;
}

static void each_level_finds_the_best_variant_and_finds_it_anew(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < (uint64_t)DG_TIERS * SEEDS; seed++) {
        begin_job(2, 0.03, seed, (struct dg_tunable_view){"kernel", seed % DG_TIERS, .high = 3});
        job.cost_of_value = third_is_best;
        run(1600);
        assert_int_equal(job.agents[0].tunables->view.value, 2);
        assert_in_range(job.agents[0].log.count, 1, 1);
        job.cost_of_value = last_is_best;
        run(1000);
        assert_int_equal(job.agents[0].tunables->view.value, 3);
    }
}

static void a_host_tunes_one_agent_after_another(void **state)
{
    struct dg_host_agent *host = dg_host_agent_new(1);
    struct dg_advice advice;
    char names[2 * DG_TUNABLE_LIMIT][2] = {0};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(names); i++) {
        names[i][0] = (char)('A' + i);
        begin_job(1, 0, 1, (struct dg_tunable_view){names[i], DG_TIER_HOST, .high = 3});
        dg_host_agent_free(job.host);
        job.host = host;
        job.cost_of_value = third_is_best;
        run(400);
        job.host = NULL;
        assert_int_equal(job.agents[0].tunables->view.value, 2);
        assert_true(dg_host_agent_advise(host, 0, &advice));
        assert_true(advice.trial.serial == 0 || strcmp(advice.trial.name, names[i]) == 0);
    }
    dg_host_agent_free(host);
}

static double all_alike(int value)
{
    (void)value;
    return 1;
}

static void equal_variants_do_not_take_turns(void **state)
{
    unsigned changes = 0;

    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin_job(1, 0.1, seed, (struct dg_tunable_view){"kernel", .high = 2});
        job.cost_of_value = all_alike;
        run(4000);
        changes += job.agents[0].log.count;
    }
    assert_in_range(changes, 0, 2);
}

static double best_near_100(int value)
{
    return 1 + pow(log(value / 100.0), 2) / 4;
}

static void a_number_gets_close_to_its_best_at_little_cost(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        begin_job(1, 0.02, seed,
                  (struct dg_tunable_view){"tile", .kind = DG_TUNABLE_NUMBER, .low = 1,
                                           .high = 10000, .value = 5000});
        job.cost_of_value = best_near_100;
        run(2400);
        assert_true(best_near_100(job.agents[0].tunables->view.value) < 1.1);
        job.total_ns = 0;
        run(8000);
        assert_true(job.total_ns < 1.12 * 8000 * ITEMS * ITEM_NS);
    }
}

static void wrong_pins_are_refused_and_change_nothing(void **state)
{
    static const char *const wrong[] = {"",           "2048",   "2048,0",   "1,2",       "-1,2049",
                                        "1024,1024,", "paper:", "paper:-1", "paper:nan", "papers"};
    struct dg_error error;

    (void)state;
    begin_job(2, 0, 1, rows);
    for (size_t i = 0; i < DG_LENGTH(wrong); i++) {
        assert_true(dg_process_agent_pin(job.agents, "rows", wrong[i], &error) < 0);
        assert_non_null(strstr(error.text, "2 counts of at least 1 that add up to 2048"));
    }
    assert_int_equal(job.agents[0].tunables->pin.kind, DG_PIN_AUTO);
}

static void a_long_job_keeps_a_short_history_of_all_its_time(void **state)
{
    struct dg_profiler *profiler = dg_profiler_new(1);
    struct dg_profile profile = {0};
    struct dg_arena arena = {0};
    const unsigned seconds = 5000;

    (void)state;
    for (unsigned second = 1; second <= seconds; second++) {
        struct dg_decision decision = {
            0,     second,         second == 1 ? DG_TIER_JOB : DG_TIER_PROCESS, "x", "1", "2",
            "why", .at_ms = second};

        dg_profiler_hear(profiler, "elm", (struct dg_host_view){0},
                         &(struct dg_summary){.total = {.compute_us = second * UINT64_C(1000000)},
                                              .decisions = {&decision, 1}});
    }
    dg_profiler_view(profiler, &arena, &profile);

    const struct dg_points *history = &profile.ranks.items[0].history;
    assert_in_range(history->count, DG_HISTORY_LIMIT / 2, DG_HISTORY_LIMIT);
    assert_int_equal(history->items[history->count - 1].compute_us / 1000000, seconds);
    for (size_t i = 1; i < history->count; i++)
        assert_in_range((history->items[i].compute_us - history->items[i - 1].compute_us) / 1000000,
                        1, seconds / 25);
    assert_int_equal(profile.decisions.count, DG_DECISION_LIMIT);
    assert_int_equal(profile.decisions.items[0].level, DG_TIER_JOB);
    dg_arena_free(&arena);
    dg_profiler_free(profiler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_third_of_a_host_saves_40_percent_of_200_iterations),
        cmocka_unit_test(a_plain_imbalance_is_mended_after_the_first_look),
        cmocka_unit_test(the_split_follows_a_moved_load_within_30_iterations),
        cmocka_unit_test(noise_alone_hardly_ever_moves_anything),
        cmocka_unit_test(a_move_that_would_not_repay_is_not_made),
        cmocka_unit_test(a_load_that_hops_too_fast_is_not_chased),
        cmocka_unit_test(a_move_that_does_harm_is_taken_back),
        cmocka_unit_test(a_rank_that_was_starved_gets_its_share_back),
        cmocka_unit_test(items_stay_at_the_hub_only_while_carrying_them_costs_more_than_the_work),
        cmocka_unit_test(a_hub_that_is_too_slow_gives_its_items_back),
        cmocka_unit_test(a_slow_hub_is_not_given_items_that_are_cheap_to_carry),
        cmocka_unit_test(uneven_items_come_to_rest_near_the_best_split),
        cmocka_unit_test(looks_grow_longer_only_if_they_hold_up_a_pipeline),
        cmocka_unit_test(a_host_tunes_one_agent_after_another),
        cmocka_unit_test(the_papers_rule_goes_by_load_and_not_by_rates),
        cmocka_unit_test(a_pin_holds_until_it_is_given_back),
        cmocka_unit_test(each_level_finds_the_best_variant_and_finds_it_anew),
        cmocka_unit_test(equal_variants_do_not_take_turns),
        cmocka_unit_test(a_number_gets_close_to_its_best_at_little_cost),
        cmocka_unit_test(wrong_pins_are_refused_and_change_nothing),
        cmocka_unit_test(a_long_job_keeps_a_short_history_of_all_its_time),
    };

    return cmocka_run_group_tests(tests, NULL, end_job);
}
