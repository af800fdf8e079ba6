#include "testing.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/macros.h"
#include "base/prng.h"

enum {
    MAX_RANKS = 64,
    MAX_HOSTS = 64,
};

enum shape {
    RING,
    CHAIN,
    STAR,
    TWO_STARS,
    SPARSE,
    DENSE,
    SHAPES,
};

struct job {
    struct dg_hosts *hosts;
    struct dg_plan *plan;
    unsigned slots[MAX_HOSTS];
    size_t host_of[MAX_RANKS];
};

static void free_job(const struct job *job)
{
    dg_plan_free(job->plan);
    dg_hosts_free(job->hosts);
}

static bool are_linked(enum shape shape, size_t ranks, size_t from, size_t to, uint64_t *seed)
{
    switch (shape) {
    case RING:
        return to == (from + 1) % ranks;
    case CHAIN:
        return to == from + 1;
    case STAR:
        return from == 0;
    case TWO_STARS:
        return from == to % 2;
    case SPARSE:
        return dg_prng_below(seed, ranks) < 2;
    default:
        return true;
    }
}

/* Asymmetric, with gaps and spare slots; every other seed has bytes, and every third has twins. */
static struct job random_job(uint64_t seed, size_t ranks)
{
    const enum shape shape = (enum shape)(seed / 6 % SHAPES);
    const bool has_bytes = seed % 2, has_twins = seed % 3 == 0;
    const size_t count = ranks + dg_prng_below(&seed, 3);
    struct job job = {0};

    assert_int_equal(dg_hosts_create(&job.hosts, count, NULL), 0);
    assert_int_equal(dg_plan_create(&job.plan, ranks, NULL), 0);
    for (size_t a = 0; a < count; a++) {
        job.slots[a] = 1 + (dg_prng_below(&seed, 8) == 0);
        dg_hosts_set_slots(job.hosts, a, job.slots[a]);
        for (size_t b = 0; b < count; b++) {
            const double latency_us = (double)dg_prng_below(&seed, 100) - 5;

            dg_hosts_set_latency(job.hosts, a, b,
                                 has_twins ? (double)(1 + (a / 3 ^ b / 3)) : latency_us);
            if (has_bytes)
                assert_int_equal(dg_hosts_set_bandwidth(job.hosts, a, b,
                                                        1e6 * (1 + 9 * dg_prng_fraction(&seed)),
                                                        NULL),
                                 0);
            if (a < ranks && b < ranks && are_linked(shape, ranks, a, b, &seed))
                assert_int_equal(dg_plan_add_traffic(job.plan, a, b, 2 + dg_prng_fraction(&seed),
                                                     has_bytes ? 300 * dg_prng_fraction(&seed) : 0,
                                                     NULL),
                                 0);
        }
    }
    return job;
}

/* Returns the cost, having checked that no host has too many ranks. */
static double place(struct job *job, struct dg_place_options options)
{
    unsigned load[MAX_HOSTS] = {0};

    memset(job->host_of, 0xff, sizeof job->host_of);
    assert_int_equal(dg_place(job->hosts, job->plan, &options, job->host_of, NULL), 0);
    for (size_t rank = 0; rank < dg_plan_ranks(job->plan); rank++) {
        assert_true(job->host_of[rank] < dg_hosts_count(job->hosts));
        assert_true(++load[job->host_of[rank]] <= job->slots[job->host_of[rank]]);
    }
    return dg_place_cost(job->hosts, job->plan, job->host_of);
}

static double least_cost(struct job *job, size_t rank)
{
    double least = INFINITY;

    if (rank == dg_plan_ranks(job->plan))
        return dg_place_cost(job->hosts, job->plan, job->host_of);
    for (size_t host = 0; host < dg_hosts_count(job->hosts); host++) {
        if (job->slots[host] == 0)
            continue;
        job->slots[job->host_of[rank] = host]--;
        least = fmin(least, least_cost(job, rank + 1));
        job->slots[host]++;
    }
    return least;
}

static void best_finds_the_optimum_of_small_jobs(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 72; seed++) {
        struct job job = random_job(seed, seed < 36 ? 4 : 1 + seed % 4);
        const double cost = place(&job, (struct dg_place_options){.iterations = 30000});

        if (cost > least_cost(&job, 0) * (1 + 1e-5))
            fail_msg("seed %d: %g, not %g", (int)seed, cost, least_cost(&job, 0));
        free_job(&job);
    }
}

static void best_is_repeatable_and_no_worse_than_cid(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 36; seed++) {
        struct job job = random_job(seed, 24);
        const struct dg_place_options options = {.seed = seed, .iterations = 30000};
        const double cost = place(&job, options);

        assert_true(place(&job, options) == cost);
        assert_true(cost <= place(&job, (struct dg_place_options){.method = "cid"}) * (1 + 1e-5));
        free_job(&job);
    }
}

/* Any error in a move's arithmetic shows as a swap that is left to gain. */
static void best_leaves_no_swap_that_would_lower_the_cost(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 36; seed++) {
        struct job job = random_job(seed, 10);
        const double cost = place(&job, (struct dg_place_options){.iterations = 60000});

        for (size_t pair = 0; pair < 100; pair++) {
            size_t swapped[10];

            memcpy(swapped, job.host_of, sizeof swapped);
            swapped[pair / 10] = job.host_of[pair % 10];
            swapped[pair % 10] = job.host_of[pair / 10];
            assert_true(dg_place_cost(job.hosts, job.plan, swapped) >= cost * (1 - 1e-5));
        }
        free_job(&job);
    }
}

static double count_down(void *context)
{
    int *calls_left = context;

    return --*calls_left < 0;
}

static void a_search_that_is_stopped_at_any_time_gives_a_placement(void **state)
{
    static const char *const methods[] = {"best", "best", "mutate", "mutate-random"};

    (void)state;
    for (uint64_t seed = 0; seed < 144; seed++) {
        struct job job = random_job(seed % 36, 20);
        int calls_left = (int)(seed % 7 * (seed % 5));

        place(&job, (struct dg_place_options){methods[seed / 36], seed, DG_PLACE_UNLIMITED,
                                              count_down, &calls_left});
        assert_true(calls_left > -10);
        free_job(&job);
    }
}

static void mutation_only_ever_lowers_the_cost_of_its_start(void **state)
{
    static const char *const methods[][2] = {{"cid", "mutate"}, {"random", "mutate-random"}};
    struct job job = random_job(26, 12);

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(methods); i++) {
        const double start = place(&job, (struct dg_place_options){.method = methods[i][0]});
        double cost = start;

        for (uint64_t steps = 1; steps <= 1000; steps *= 10) {
            const double before = cost;

            cost = place(&job, (struct dg_place_options){methods[i][1], .iterations = steps});
            assert_true(cost <= before);
        }
        assert_true(cost < start);
    }
    free_job(&job);
}

/* Host h is in site h modulo the number of sites, and they are 20 ms apart. */
static struct job job_in_sites(size_t count, size_t sites, unsigned slots, size_t ranks)
{
    struct job job = {0};

    assert_int_equal(dg_hosts_create(&job.hosts, count, NULL), 0);
    assert_int_equal(dg_plan_create_default(&job.plan, ranks, NULL), 0);
    for (size_t a = 0; a < count; a++) {
        dg_hosts_set_slots(job.hosts, a, job.slots[a] = slots);
        for (size_t b = 0; b < count; b++)
            dg_hosts_set_latency(job.hosts, a, b, a % sites == b % sites ? 100 : 20000);
    }
    return job;
}

static void a_job_lands_in_the_one_site_that_fits_it_even_if_that_is_slow(void **state)
{
    (void)state;
    for (size_t site = 0; site < 16; site++) {
        struct job job = job_in_sites(64, 16, 2, 9);
        size_t site_of[64];

        dg_hosts_set_slots(job.hosts, site + 16, job.slots[site + 16] = 3);
        for (size_t host = 0; host < 64; host++)
            dg_hosts_set_speed(job.hosts, host, host % 16 == site ? 1 : 3, 0);
        place(&job, (struct dg_place_options){0});
        assert_int_equal(dg_hosts_find_sites(job.hosts, 1000, site_of), 16);
        for (size_t rank = 0; rank < 9; rank++)
            assert_int_equal(site_of[job.host_of[rank]], site);
        free_job(&job);
    }
}

static void fast_and_idle_hosts_are_preferred(void **state)
{
    (void)state;
    for (size_t ranks = 1; ranks <= 4; ranks++) {
        struct job job = job_in_sites(12, 1, 1, ranks);

        for (size_t host = 0; host < 12; host++)
            dg_hosts_set_speed(job.hosts, host, host % 3 == 0 ? 700 : 1000,
                               host % 3 == 1 ? 0.2 : 0);
        place(&job, (struct dg_place_options){0});
        for (size_t rank = 0; rank < ranks; rank++)
            assert_int_equal(job.host_of[rank] % 3, 2);
        free_job(&job);
    }
}

static void a_grid_is_cut_into_squares(void **state)
{
    struct job job = job_in_sites(4, 4, 16, 1);

    (void)state;
    assert_int_equal(dg_plan_extend(job.plan, 64, NULL), 0);
    for (size_t cell = 0; cell < 64; cell++) { /* times 27 shuffles the ranks */
        if (cell % 8 < 7)
            assert_int_equal(
                dg_plan_add_link(job.plan, cell * 27 % 64, (cell + 1) * 27 % 64, 1, NULL), 0);
        if (cell / 8 < 7)
            assert_int_equal(
                dg_plan_add_link(job.plan, cell * 27 % 64, (cell + 8) * 27 % 64, 1, NULL), 0);
    }
    assert_true(place(&job, (struct dg_place_options){0}) == 16 * 20000);
    free_job(&job);
}

static void extreme_amounts_still_give_a_placement(void **state)
{
    static const double amounts[] = {0, DBL_TRUE_MIN, 1e-300, 1, 1e300, DBL_MAX};

    (void)state;
    for (size_t i = 0; i < 4 * DG_LENGTH(amounts) * DG_LENGTH(amounts); i++) {
        const double weight = amounts[i % 6], latency_us = amounts[i / 6 % 6];
        struct job job = job_in_sites(8, 1, 2, i / 36 % 2 ? 9 : 1);

        assert_int_equal(dg_plan_extend(job.plan, 9, NULL), 0);
        for (size_t a = 0; a < 9; a++) {
            assert_int_equal(
                dg_plan_add_traffic(job.plan, a, (a + 1) % 9, weight, i < 72 ? 0 : weight, NULL),
                0);
            for (size_t b = 0; a < 8 && b < 8; b++)
                dg_hosts_set_latency(job.hosts, a, b, latency_us / (double)(1 + a));
        }
        place(&job, (struct dg_place_options){0});
        free_job(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(best_finds_the_optimum_of_small_jobs),
        cmocka_unit_test(best_is_repeatable_and_no_worse_than_cid),
        cmocka_unit_test(best_leaves_no_swap_that_would_lower_the_cost),
        cmocka_unit_test(a_search_that_is_stopped_at_any_time_gives_a_placement),
        cmocka_unit_test(mutation_only_ever_lowers_the_cost_of_its_start),
        cmocka_unit_test(a_job_lands_in_the_one_site_that_fits_it_even_if_that_is_slow),
        cmocka_unit_test(fast_and_idle_hosts_are_preferred),
        cmocka_unit_test(a_grid_is_cut_into_squares),
        cmocka_unit_test(extreme_amounts_still_give_a_placement),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
