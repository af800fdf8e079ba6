#include "testing.h"

#include <math.h>

#include <deskgrid/estimate.h>

enum {
    HOSTS = 60,
    SITES = 5,
    PROBES = 4,
};

/* Sites 10 ms apart on a line. */
static double true_latency_us(size_t a, size_t b)
{
    return 200 + 10000 * fabs((double)(a % SITES) - (double)(b % SITES));
}

static void a_few_probes_from_each_host_reveal_the_sites(void **state)
{
    struct dg_estimate *estimate;
    struct dg_hosts *hosts;
    size_t site_of[HOSTS];

    (void)state;
    assert_int_equal(dg_hosts_create(&hosts, HOSTS, NULL), 0);
    for (uint64_t round = 0; round < 3; round++) {
        size_t times_chosen[HOSTS] = {0}, partners[PROBES];

        assert_int_equal(dg_estimate_create(&estimate, hosts, round, NULL), 0);
        for (size_t host = 0; host < HOSTS; host++) {
            assert_int_equal(dg_estimate_choose_probes(estimate, host, partners, PROBES), PROBES);
            for (size_t i = 0; i < PROBES; i++) {
                assert_true(partners[i] != host && ++times_chosen[partners[i]] <= 4 * PROBES);
                dg_hosts_set_latency(hosts, host, partners[i], true_latency_us(host, partners[i]));
            }
        }
        dg_estimate_free(estimate);
    }
    assert_int_equal(dg_estimate_create(&estimate, hosts, 0, NULL), 0);
    dg_estimate_fill(estimate, hosts);
    assert_int_equal(dg_hosts_find_sites(hosts, 3000, site_of), SITES);
    for (size_t a = 0; a < HOSTS; a++)
        for (size_t b = 0; b < a; b++) /* a quarter of the distance between two sites */
            assert_true(fabs(dg_hosts_latency_us(hosts, a, b) - true_latency_us(a, b)) < 2500);
    dg_estimate_free(estimate);
    dg_hosts_free(hosts);
}

static void nothing_is_claimed_about_a_host_that_was_never_measured(void **state)
{
    struct dg_estimate *estimate;
    struct dg_hosts *hosts;
    size_t partners[8];

    (void)state;
    assert_int_equal(dg_hosts_create(&hosts, 4, NULL), 0);
    dg_hosts_set_latency(hosts, 0, 1, 100);
    dg_hosts_set_latency(hosts, 2, 1, 900);
    assert_int_equal(dg_estimate_create(&estimate, hosts, 0, NULL), 0);
    assert_true(dg_estimate_latency_us(estimate, 0, 2) > 0);
    assert_true(dg_estimate_latency_us(estimate, 0, 3) < 0);
    assert_int_equal(dg_estimate_choose_probes(estimate, 1, partners, 8), 1);
    assert_int_equal(partners[0], 3);
    dg_estimate_fill(estimate, hosts);
    assert_true(dg_hosts_latency_us(hosts, 1, 0) == 100);
    dg_estimate_free(estimate);
    dg_hosts_free(hosts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_probes_from_each_host_reveal_the_sites),
        cmocka_unit_test(nothing_is_claimed_about_a_host_that_was_never_measured),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
