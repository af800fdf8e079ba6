#include "testing.h"

#include <errno.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/prng.h"

enum {
    HOSTS = 6,
    MAX_SLOTS = 3,
};

static const struct dg_place_options cid = {.method = "cid"};

/* Hosts on a line, so that the latency is the distance. */
static struct dg_hosts *hosts_at(const int *positions, size_t count)
{
    struct dg_hosts *hosts;

    assert_int_equal(dg_hosts_create(&hosts, count, NULL), 0);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            if (positions[a] >= positions[b])
                dg_hosts_set_latency(hosts, a, b, positions[a] - positions[b]);
    return hosts;
}

static void cid_puts_the_busiest_rank_in_the_middle(void **state)
{
    static const char links[] = "ranks 4\n2 -> 0\n2 -> 1 1000\n3 -> 0\n3 -> 0\n3 -> 0\n";
    static const size_t expected[] = {1, 4, 3, 2};
    struct dg_hosts *hosts = hosts_at((int[]){100, 10, 0, 12, 15}, 5);
    struct dg_plan *plan;
    size_t host_of[4];

    (void)state;
    assert_int_equal(dg_plan_parse(&plan, links, strlen(links), NULL), 0);
    assert_int_equal(dg_place(hosts, plan, &cid, host_of, NULL), 0);
    assert_memory_equal(host_of, expected, sizeof expected);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
}

static void the_default_plan_keeps_a_job_in_one_site_and_neighbours_together(void **state)
{
    static const size_t expected[] = {1, 1, 3, 3, 4};
    struct dg_hosts *hosts = hosts_at((int[]){0, 1010, 1, 1000, 1025}, 5);
    struct dg_plan *plan;
    size_t host_of[5];

    (void)state;
    for (size_t host = 0; host < 5; host++)
        dg_hosts_set_slots(hosts, host, 2);
    assert_int_equal(dg_plan_create_default(&plan, 5, NULL), 0);
    assert_int_equal(dg_place(hosts, plan, &cid, host_of, NULL), 0);
    assert_memory_equal(host_of, expected, sizeof expected);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
}

static struct dg_plan *random_plan(size_t ranks, uint64_t *seed)
{
    struct dg_plan *plan;

    assert_int_equal(dg_plan_create(&plan, ranks, NULL), 0);
    for (uint64_t left = dg_prng_below(seed, 3 * ranks + 1); left > 0; left--) {
        const size_t from = dg_prng_below(seed, ranks);

        assert_int_equal(dg_plan_add_link(plan, from, dg_prng_below(seed, ranks), 1, NULL), 0);
    }
    return plan;
}

static void check_slots_against_separate_hosts(uint64_t seed)
{
    int positions[HOSTS], slot_positions[HOSTS * MAX_SLOTS];
    size_t owner[HOSTS * MAX_SLOTS], host_of[HOSTS * MAX_SLOTS], slot_of[HOSTS * MAX_SLOTS];
    size_t slot_count = 0;

    for (size_t host = 0; host < HOSTS; host++)
        positions[host] = (int)dg_prng_below(&seed, 12);

    struct dg_hosts *hosts = hosts_at(positions, HOSTS);
    for (size_t host = 0; host < HOSTS; host++) {
        const unsigned count = (unsigned)dg_prng_below(&seed, MAX_SLOTS + 1);

        dg_hosts_set_slots(hosts, host, count);
        for (unsigned i = 0; i < count; i++) {
            slot_positions[slot_count] = positions[host];
            owner[slot_count++] = host;
        }
    }

    struct dg_hosts *slots = hosts_at(slot_positions, slot_count);
    struct dg_plan *plan = random_plan(dg_prng_below(&seed, slot_count + 1), &seed);
    assert_int_equal(dg_place(hosts, plan, &cid, host_of, NULL), 0);
    assert_int_equal(dg_place(slots, plan, &cid, slot_of, NULL), 0);
    for (size_t rank = 0; rank < dg_plan_ranks(plan); rank++)
        assert_int_equal(host_of[rank], owner[slot_of[rank]]);
    dg_plan_free(plan);
    dg_hosts_free(slots);
    dg_hosts_free(hosts);
}

static void cid_treats_slots_as_hosts_with_no_latency_between_them(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++)
        check_slots_against_separate_hosts(seed);
}

static void random_fills_each_slot_once_and_equally_often(void **state)
{
    struct dg_hosts *hosts = hosts_at((int[]){0, 0, 0}, 3);
    struct dg_place_options options = {.method = "random"};
    struct dg_plan *plan;
    size_t times_on_last[4] = {0};

    (void)state;
    dg_hosts_set_slots(hosts, 0, 3);
    dg_hosts_set_slots(hosts, 1, 0);
    assert_int_equal(dg_plan_create(&plan, 4, NULL), 0);
    for (; options.seed < 4000; options.seed++) {
        size_t host_of[4], load[3] = {0};

        assert_int_equal(dg_place(hosts, plan, &options, host_of, NULL), 0);
        for (size_t rank = 0; rank < 4; rank++) {
            load[host_of[rank]]++;
            times_on_last[rank] += host_of[rank] == 2;
        }
        assert_true(load[0] == 3 && load[2] == 1);
    }
    for (size_t rank = 0; rank < 4; rank++)
        assert_in_range(times_on_last[rank], 890, 1110); /* four standard deviations */
    dg_plan_free(plan);
    dg_hosts_free(hosts);
}

static void impossible_requests_are_refused(void **state)
{
    struct dg_hosts *hosts = hosts_at((int[]){0, 1}, 2);
    struct dg_plan *plan;
    size_t host_of[3];

    (void)state;
    assert_int_equal(dg_plan_create_default(&plan, 2, NULL), 0);
    assert_int_equal(dg_place_check_method("nearest", NULL), -EINVAL);
    assert_int_equal(dg_plan_extend(plan, 1, NULL), -EINVAL);
    assert_int_equal(dg_plan_extend(plan, 3, NULL), 0);
    assert_int_equal(dg_place(hosts, plan, NULL, host_of, NULL), -ENOSPC);
    assert_int_equal(dg_place(hosts, plan,
                              &(struct dg_place_options){.iterations = DG_PLACE_UNLIMITED}, host_of,
                              NULL),
                     -EINVAL);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
    assert_int_equal(dg_hosts_create(&hosts, 10001, NULL), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cid_puts_the_busiest_rank_in_the_middle),
        cmocka_unit_test(the_default_plan_keeps_a_job_in_one_site_and_neighbours_together),
        cmocka_unit_test(cid_treats_slots_as_hosts_with_no_latency_between_them),
        cmocka_unit_test(random_fills_each_slot_once_and_equally_often),
        cmocka_unit_test(impossible_requests_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
