#include <stdlib.h>

#include "minimpi/communicators/reorder.h"
#include "minimpi/communicators/topology.h"
#include "testing.h"

enum {
    HOSTS = 4,
    RANKS = 16,
};

/* Hosts 0 and 2 are one site, and 1 and 3 another. Returns the links of the grid between the sites.
 */
static int reorder_grid(const unsigned *host_of, int *member_of)
{
    float rtt_us[HOSTS * HOSTS];
    const struct dg_rank_network table = {HOSTS, host_of, rtt_us, NULL};
    struct mm_topology *grid = mm_grid_new(2, (int[]){8, 2}, (int[]){0, 0});
    struct dg_plan *plan = mm_topology_plan(grid);
    struct mm_group *group = mm_group_new(RANKS);
    unsigned members = 0;
    int crossings = 0;

    for (int i = 0; i < HOSTS * HOSTS; i++)
        rtt_us[i] = i / HOSTS % 2 == i % 2 ? 200 : 20000;
    for (int rank = 0; rank < RANKS; rank++)
        mm_group_add(group, rank, 0);

    struct mm_network *network = mm_network_new(&table, RANKS, true);
    assert_true(mm_reorder(&(struct mm_whereabouts){network, &table, group}, plan, member_of));
    for (int place = 0; place < RANKS; place++) {
        members |= 1U << member_of[place];
        for (int dimension = 0; dimension < 2; dimension++) {
            const int next = mm_grid_shift(grid, place, dimension, 1);

            crossings += next != MPI_PROC_NULL &&
                         host_of[member_of[place]] % 2 != host_of[member_of[next]] % 2;
        }
    }
    assert_int_equal(members, (1U << RANKS) - 1);
    free(network);
    mm_group_release(group);
    dg_plan_free(plan);
    mm_topology_release(grid);
    return crossings;
}

static void a_grid_is_cut_where_it_is_narrowest_and_alike_each_time(void **state)
{
    static const unsigned host_of[RANKS] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    int first[RANKS], second[RANKS];

    (void)state;
    assert_int_equal(reorder_grid(host_of, first), 2);
    reorder_grid(host_of, second);
    assert_memory_equal(first, second, sizeof first);
}

static void an_order_that_is_good_already_stays(void **state)
{
    static const unsigned host_of[RANKS] = {2, 2, 2, 2, 0, 0, 0, 0, 3, 3, 3, 3, 1, 1, 1, 1};
    int member_of[RANKS];

    (void)state;
    reorder_grid(host_of, member_of);
    for (int place = 0; place < RANKS; place++)
        assert_int_equal(member_of[place], place);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_is_cut_where_it_is_narrowest_and_alike_each_time),
        cmocka_unit_test(an_order_that_is_good_already_stays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
