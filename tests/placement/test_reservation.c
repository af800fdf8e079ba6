#include "testing.h"

#include <errno.h>

#include <deskgrid/reservation.h>

#include "base/prng.h"

enum {
    MAX_VERTICES = 70,
};

static struct dg_subnet *random_graph(size_t count, uint64_t density, uint32_t most, uint64_t *seed)
{
    struct dg_subnet *net;

    assert_int_equal(dg_subnet_create(&net, count, NULL), 0);
    for (size_t from = 0; from < count; from++) {
        dg_subnet_set_speed(net, from, (uint32_t)dg_prng_below(seed, most + 1));
        for (size_t to = 0; to < count; to++)
            if (dg_prng_below(seed, 100) < density)
                dg_subnet_set_bandwidth(net, from, to, 1 + (uint32_t)dg_prng_below(seed, most));
    }
    return net;
}

/* Whether a vertex's host suits it, given the hosts of the vertices before it. */
static bool suits(const struct dg_subnet *pool, const struct dg_subnet *request,
                  const size_t *host_of, size_t v)
{
    for (size_t w = 0; w < v; w++)
        if (host_of[w] == host_of[v] ||
            dg_subnet_bandwidth(pool, host_of[v], host_of[w]) <
                dg_subnet_bandwidth(request, v, w) ||
            dg_subnet_bandwidth(pool, host_of[w], host_of[v]) < dg_subnet_bandwidth(request, w, v))
            return false;
    return dg_subnet_speed(pool, host_of[v]) >= dg_subnet_speed(request, v);
}

static bool exists(const struct dg_subnet *pool, const struct dg_subnet *request, size_t *host_of,
                   size_t v)
{
    if (v == dg_subnet_vertices(request))
        return true;
    for (host_of[v] = 0; host_of[v] < dg_subnet_vertices(pool); host_of[v]++)
        if (suits(pool, request, host_of, v) && exists(pool, request, host_of, v + 1))
            return true;
    return false;
}

static void the_search_agrees_with_brute_force(void **state)
{
    static const size_t site_of[] = {0, 1, 0, 1, 0, 1, 0, 0, 0};
    int found = 0;

    (void)state;
    for (uint64_t round = 0, seed = 0; round < 3000; round++) {
        const struct dg_subnet_search search = {.site_of = round % 3 ? NULL : site_of,
                                                .without_filter = round % 5 == 0};
        struct dg_subnet *pool =
            random_graph(3 + round % 7, 15 + dg_prng_below(&seed, 70), 4, &seed);
        struct dg_subnet *request = random_graph(1 + dg_prng_below(&seed, 6), 25, 3, &seed);
        size_t host_of[MAX_VERTICES];
        const int expected = exists(pool, request, host_of, 0) ? 0 : -ENOSPC;

        assert_int_equal(dg_subnet_find(pool, request, &search, host_of, NULL), expected);
        for (size_t v = 0; expected == 0 && v < dg_subnet_vertices(request); v++)
            assert_true(suits(pool, request, host_of, v));
        found += expected == 0;
        dg_subnet_free(request);
        dg_subnet_free(pool);
    }
    assert_in_range(found, 1000, 2000); /* both answers are well tested */
}

/* Here every sum of the filter is met exactly, and the sets take more than one word. */
static void a_graph_is_found_in_itself(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 0; round < 8; round++) {
        struct dg_subnet *net = random_graph(MAX_VERTICES, 2 + round, 1000, &seed);
        size_t host_of[MAX_VERTICES];

        assert_int_equal(dg_subnet_find(net, net, NULL, host_of, NULL), 0);
        for (size_t v = 0; v < MAX_VERTICES; v++)
            assert_true(suits(net, net, host_of, v));
        dg_subnet_free(net);
    }
}

/* Speeds and bandwidths all of one amount. */
static struct dg_subnet *clique(size_t count, uint32_t amount)
{
    struct dg_subnet *net;

    assert_int_equal(dg_subnet_create(&net, count, NULL), 0);
    for (size_t i = 0; i < count * count; i++) {
        dg_subnet_set_speed(net, i / count, amount);
        dg_subnet_set_bandwidth(net, i / count, i % count, amount);
    }
    return net;
}

static void one_site_is_preferred_and_unusable_hosts_are_avoided(void **state)
{
    static const size_t site_of[] = {0, 7, 0, 7, 0, 7};
    static const bool usable[] = {true, true, false, true, true, true};
    const struct dg_subnet_search search = {.usable = usable, .site_of = site_of};
    struct dg_subnet *pool = clique(6, 1), *request = clique(3, 1);
    size_t host_of[3];

    (void)state;
    assert_int_equal(dg_subnet_find(pool, request, &search, host_of, NULL), 0);
    assert_true(site_of[host_of[0]] == 7 && site_of[host_of[1]] == 7 && site_of[host_of[2]] == 7);
    dg_subnet_free(request);
    dg_subnet_free(pool);
}

static bool stop_at_once(void *context)
{
    (void)context;
    return true;
}

static void timing_out_is_not_the_same_as_none(void **state)
{
    uint64_t seed = 1;
    struct dg_subnet *pool = random_graph(24, 60, 9, &seed), *request = clique(7, 1);
    size_t host_of[7];

    (void)state;
    assert_int_equal(dg_subnet_find(pool, request, NULL, host_of, NULL), -ENOSPC);
    assert_int_equal(
        dg_subnet_find(pool, request, &(struct dg_subnet_search){.steps = 9000}, host_of, NULL),
        -ETIMEDOUT);
    assert_int_equal(dg_subnet_find(pool, request, &(struct dg_subnet_search){.stop = stop_at_once},
                                    host_of, NULL),
                     -ETIMEDOUT);
    dg_subnet_free(request);
    dg_subnet_free(pool);
}

static void reserving_is_all_or_nothing_and_releasing_restores(void **state)
{
    static const size_t first[] = {0, 1}, second[] = {2, 1};
    struct dg_subnet *pool = clique(3, 10), *request = clique(2, 4);

    (void)state;
    dg_subnet_set_bandwidth(pool, 1, 2, 3);
    assert_int_equal(dg_subnet_reserve(pool, request, first, NULL), 0);
    assert_int_equal(dg_subnet_reserve(pool, request, second, NULL), -ENOSPC);
    assert_int_equal(dg_subnet_release(pool, request, second, NULL), -EINVAL);
    assert_int_equal(dg_subnet_reserve(pool, request, (size_t[]){2, 2}, NULL), -EINVAL);
    assert_true(dg_subnet_speed(pool, 1) == 6 && dg_subnet_speed(pool, 2) == 10);
    assert_true(dg_subnet_bandwidth(pool, 1, 0) == 6 && dg_subnet_bandwidth(pool, 2, 1) == 10);

    assert_int_equal(dg_subnet_restore(pool, request, second, NULL), 0);
    assert_int_equal(dg_subnet_bandwidth(pool, 1, 2), 0);
    assert_int_equal(dg_subnet_release(pool, request, second, NULL), 0);
    assert_int_equal(dg_subnet_release(pool, request, first, NULL), 0);
    assert_true(dg_subnet_speed(pool, 1) == 10 && dg_subnet_bandwidth(pool, 1, 2) == 3);
    dg_subnet_free(request);
    dg_subnet_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_agrees_with_brute_force),
        cmocka_unit_test(a_graph_is_found_in_itself),
        cmocka_unit_test(one_site_is_preferred_and_unusable_hosts_are_avoided),
        cmocka_unit_test(timing_out_is_not_the_same_as_none),
        cmocka_unit_test(reserving_is_all_or_nothing_and_releasing_restores),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
