#include "testing.h"

#include <stdlib.h>

#include "base/prng.h"
#include "minimpi/collectives/plan.h"
#include "rehearsal_scenes.h"

#define LAN_US 100
#define WIFI_US 4000
#define WAN_US 40000

enum {
    LARGE = 20000, /* elements */
    LARGE_SIZE = LARGE * ELEMENT_SIZE,
};

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);

    return text ? strtoull(text, NULL, 10) : otherwise;
}

static uint64_t current_seed;

static int name_the_seed(void **state)
{
    (void)state;
    if (current_seed)
        print_error("DESKGRID_SEED=%llu replays this\n", (unsigned long long)current_seed);
    current_seed = 0;
    return 0;
}

/* The scene of a seed. Narrow links make small data large, so it meets every algorithm. */
static void play_at_random(scene_player *play, bool has_blocks, bool is_between_groups)
{
    uint64_t seed = current_seed;
    const int ranks = 1 + is_between_groups + (int)dg_prng_below(&seed, seed % 16 ? 14 : 80);
    const uint64_t most =
        1 + (40000 >> dg_prng_below(&seed, 12)) / (has_blocks ? ranks * ranks : ranks);
    struct grid grid = grid_random(ranks, &seed);
    const uint64_t flags = dg_prng_next(&seed);

    play(&(struct scene){
        .grid = &grid,
        .count = dg_prng_below(&seed, most + 1),
        .root = (int)dg_prng_below(&seed, ranks),
        .in_place = flags & 1 && !is_between_groups,
        .is_exact = flags & 2 && flags & 4,
        .varies = flags & 8,
        .split = is_between_groups ? 1 + (int)dg_prng_below(&seed, ranks - 1) : 0,
    });
    grid_free(&grid);
}

static void try_seeds(scene_player *play, bool has_blocks, bool is_between_groups)
{
    const uint64_t first = number_from("DESKGRID_SEED", 1);
    const uint64_t end = first + number_from("DESKGRID_RUNS", getenv("DESKGRID_SEED") ? 1 : 100);

    for (current_seed = first; current_seed < end; current_seed++)
        play_at_random(play, has_blocks, is_between_groups);
    current_seed = 0;
}

static void data_arrives_on_any_grid(void **state)
{
    (void)state;
    try_seeds(play_barrier, false, false);
    try_seeds(play_broadcast, false, false);
    try_seeds(play_gather, true, false);
    try_seeds(play_scatter, true, false);
    try_seeds(play_allgather, true, false);
    try_seeds(play_alltoall, true, false);
}

static void reductions_keep_one_formula_on_any_grid(void **state)
{
    (void)state;
    try_seeds(play_reduce, false, false);
    try_seeds(play_allreduce, false, false);
    try_seeds(play_reduce_scatter, true, false);
    try_seeds(play_scan, false, false);
    try_seeds(play_exscan, false, false);
}

static void two_groups_meet_on_any_grid(void **state)
{
    (void)state;
    try_seeds(play_inter_barrier, false, true);
    try_seeds(play_inter_allgather, true, true);
    try_seeds(play_inter_allreduce, false, true);
}

static struct rehearsal_cost cost_of(scene_player *play, struct grid_plan plan, struct scene scene)
{
    struct grid grid = grid_regular(plan);

    scene.grid = &grid;
    scene.side_of = plan.sites > 1 ? grid.site_of : grid.host_of;

    const struct rehearsal_cost cost = play(&scene);
    grid_free(&grid);
    return cost;
}

static struct grid_plan hosts(int count, float rtt_us)
{
    return (struct grid_plan){1, count, 1, .near_rtt_us = rtt_us};
}

static void small_data_takes_one_round_up_to_32_distant_hosts_and_then_two(void **state)
{
    scene_player *const plays[] = {play_barrier,   play_broadcast, play_reduce,
                                   play_allreduce, play_scan,      play_allgather};
    const struct scene small = {.count = 1};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(plays); i++) {
        const struct rehearsal_cost many = cost_of(plays[i], hosts(131, WIFI_US), small);

        assert_int_equal(cost_of(plays[i], hosts(32, WIFI_US), small).rounds, 1);
        assert_int_equal(many.rounds, 2);
        assert_in_range(many.most_peers, 1, 40);
    }
}

static void a_hop_is_saved_where_even_the_sites_are_slow(void **state)
{
    const struct scene small = {.count = 1};

    (void)state;
    assert_int_equal(
        cost_of(play_allreduce, (struct grid_plan){2, 4, 1, WIFI_US, WAN_US, false}, small).rounds,
        1);
}

static void the_same_data_is_sent_whole_on_long_links_and_in_pieces_on_short_ones(void **state)
{
    const struct scene middling = {.count = 5000};
    const size_t size = middling.count * ELEMENT_SIZE;

    (void)state;
    assert_int_equal(cost_of(play_broadcast, hosts(4, WAN_US), middling).rounds, 1);
    assert_int_equal(cost_of(play_allreduce, hosts(4, WAN_US), middling).rounds, 1);
    assert_int_equal(cost_of(play_broadcast, hosts(4, LAN_US), middling).most_bytes, size);
    assert_int_equal(cost_of(play_allreduce, hosts(4, LAN_US), middling).most_bytes, size * 3 / 2);
}

/* Some rank must send the data once in a broadcast, and nearly twice in an allreduce. */
static void no_host_sends_large_data_much_more_often_than_it_must(void **state)
{
    const struct scene large = {.count = LARGE};

    (void)state;
    assert_int_equal(cost_of(play_broadcast, hosts(9, LAN_US), large).most_bytes, LARGE_SIZE);
    assert_in_range(cost_of(play_broadcast, hosts(32, LAN_US), large).most_bytes, LARGE_SIZE,
                    LARGE_SIZE * 6 / 5);
    assert_int_equal(
        cost_of(play_broadcast, (struct grid_plan){2, 3, 1, LAN_US, WIFI_US, false}, large)
            .most_bytes,
        LARGE_SIZE);
    assert_in_range(cost_of(play_allreduce, hosts(32, LAN_US), large).most_bytes, LARGE_SIZE,
                    LARGE_SIZE * 2);
    assert_in_range(cost_of(play_allgather, hosts(8, LAN_US),
                            (struct scene){.count = LARGE / 20, .root = 1, .varies = true})
                        .most_bytes,
                    LARGE_SIZE, LARGE_SIZE * 3 / 2);
}

static void expect_one_crossing(struct grid_plan plan, bool is_exact)
{
    const int ranks = plan.sites * plan.hosts_each * plan.ranks_each;
    const struct scene all = {.count = LARGE, .root = 5, .is_exact = is_exact};
    const struct scene blocks = {.count = LARGE / ranks, .is_exact = is_exact};

    assert_int_equal(cost_of(play_broadcast, plan, all).bytes_across, LARGE_SIZE);
    assert_int_equal(cost_of(play_allgather, plan, blocks).bytes_across, LARGE_SIZE);
    assert_int_equal(cost_of(play_reduce_scatter, plan, blocks).bytes_across, LARGE_SIZE);
    assert_int_equal(cost_of(play_reduce, plan, all).bytes_across, LARGE_SIZE);
    assert_int_equal(cost_of(play_allreduce, plan, all).bytes_across,
                     2 * LARGE_SIZE); /* each way */
}

static void data_crosses_between_two_sites_or_hosts_once(void **state)
{
    (void)state;
    expect_one_crossing((struct grid_plan){2, 4, 2, LAN_US, WAN_US, false}, false);
    expect_one_crossing((struct grid_plan){2, 4, 2, LAN_US, WAN_US, true}, true);
    expect_one_crossing((struct grid_plan){1, 2, 8, WIFI_US, 0, false}, false);
    expect_one_crossing((struct grid_plan){1, 2, 8, WIFI_US, 0, true}, true);
}

static void small_data_leaves_a_host_in_one_message_for_each_other(void **state)
{
    const struct grid_plan plan = {1, 4, 8, WIFI_US, 0, false};
    const struct scene small = {.count = 1, .root = 13};

    (void)state;
    assert_int_equal(cost_of(play_broadcast, plan, small).messages_across, 3);
    assert_int_equal(cost_of(play_reduce, plan, small).messages_across, 3);
    assert_int_equal(cost_of(play_barrier, plan, small).messages_across, 12);
    assert_int_equal(cost_of(play_allreduce, plan, small).messages_across, 12);
    assert_int_equal(cost_of(play_allgather, plan, small).messages_across, 12);
    assert_int_equal(cost_of(play_alltoall, plan, small).messages_across, 12);
    assert_int_equal(cost_of(play_gather, plan, small).messages_across, 3);
    assert_int_equal(cost_of(play_scatter, plan, small).messages_across, 3);
}

static void a_small_plan_stays_short_among_thousands_of_ranks(void **state)
{
    struct grid grid = grid_regular((struct grid_plan){4, 64, 16, LAN_US, WAN_US, false});
    double input = 0, output;
    const struct mm_type *type = mm_type_find(MPI_DOUBLE);

    (void)state;
    for (int rank = 0; rank < grid.ranks; rank++) {
        struct mm_schedule schedule = {.rank = rank, .size = grid.ranks, .layout = grid.layout};

        mm_plan_allreduce(&schedule, mm_span_of(&input, 1, type), mm_span_of(&output, 1, type));
        assert_in_range(schedule.count, 2, 160);
        mm_schedule_free(&schedule);
    }
    grid_free(&grid);
}

static void segments_cover_more_than_4_gib(void **state)
{
    struct grid grid = grid_regular(hosts(5, WAN_US));
    struct mm_schedule schedule = {.rank = 3, .size = grid.ranks, .layout = grid.layout};
    const size_t size = 9000 * DG_MIB + 1;
    size_t covered = 0;

    (void)state;
    mm_plan_broadcast(&schedule, mm_span_of_bytes(NULL, size), 1);
    for (const struct mm_step *step = schedule.steps; step->action == MM_RECEIVE; step++) {
        assert_int_equal(step->to.offset, covered);
        covered += step->to.size;
    }
    assert_int_equal(covered, size);
    mm_schedule_free(&schedule);
    grid_free(&grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(data_arrives_on_any_grid, name_the_seed),
        cmocka_unit_test_teardown(reductions_keep_one_formula_on_any_grid, name_the_seed),
        cmocka_unit_test_teardown(two_groups_meet_on_any_grid, name_the_seed),
        cmocka_unit_test(small_data_takes_one_round_up_to_32_distant_hosts_and_then_two),
        cmocka_unit_test(a_hop_is_saved_where_even_the_sites_are_slow),
        cmocka_unit_test(the_same_data_is_sent_whole_on_long_links_and_in_pieces_on_short_ones),
        cmocka_unit_test(no_host_sends_large_data_much_more_often_than_it_must),
        cmocka_unit_test(data_crosses_between_two_sites_or_hosts_once),
        cmocka_unit_test(small_data_leaves_a_host_in_one_message_for_each_other),
        cmocka_unit_test(a_small_plan_stays_short_among_thousands_of_ranks),
        cmocka_unit_test(segments_cover_more_than_4_gib),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
