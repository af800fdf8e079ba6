#include "testing.h"

#include <math.h>
#include <stdlib.h>

#include "minimpi/collectives/network.h"

enum {
    HOSTS = 6,
};

static const unsigned one_each[HOSTS] = {0, 1, 2, 3, 4, 5};

/* Hosts with the same letter in a string are near in that tier. */
static void fill(float *matrix, const char *sites, const char *regions, const float values[3])
{
    for (int a = 0; a < HOSTS; a++)
        for (int b = 0; b < HOSTS; b++)
            matrix[a * HOSTS + b] = values[(sites[a] != sites[b]) + (regions[a] != regions[b])];
}

static struct mm_network *network_of(const float *rtt_us, const float *bytes_per_s)
{
    return mm_network_new(&(struct dg_rank_network){HOSTS, one_each, rtt_us, bytes_per_s}, HOSTS,
                          true);
}

static void expect_units(const struct mm_network *network, int tier, const char *letters)
{
    for (int a = 0; a < HOSTS; a++)
        for (int b = 0; b < a; b++)
            assert_int_equal(network->unit_of[tier][a] == network->unit_of[tier][b],
                             letters[a] == letters[b]);
}

static void sites_and_regions_are_found_despite_gaps_and_outliers(void **state)
{
    float rtt_us[HOSTS * HOSTS];

    (void)state;
    fill(rtt_us, "abacba", "xxxyxx", (float[]){100, 4000, 80000});
    rtt_us[0 * HOSTS + 2] = rtt_us[2 * HOSTS + 0] = 0;
    rtt_us[0 * HOSTS + 1] = 30000;
    rtt_us[1 * HOSTS + 4] = NAN;
    rtt_us[3 * HOSTS + 4] = -1;

    struct mm_network *network = network_of(rtt_us, NULL);
    assert_int_equal(network->tiers, 4);
    expect_units(network, 2, "abacba");
    expect_units(network, 3, "xxxyxx");
    assert_in_range(network->links[MM_HOST_TIER].latency_ns, 50000, 70000);
    assert_in_range(network->links[3].latency_ns, 40000000, 40100000);
    assert_true(network->links[MM_HOST_TIER].byte_ps < network->links[3].byte_ps);
    free(network);
}

static void a_narrow_link_parts_sites_however_short_it_is(void **state)
{
    float rtt_us[HOSTS * HOSTS], rates[HOSTS * HOSTS];

    (void)state;
    fill(rtt_us, "aaabbb", "xxxxxx", (float[]){100, 100, 0});
    fill(rates, "aaabbb", "xxxxxx", (float[]){1e8F, 1e6F, 0});

    struct mm_network *network = network_of(rtt_us, rates);
    assert_int_equal(network->tiers, 3);
    expect_units(network, 2, "aaabbb");
    assert_in_range(network->links[2].byte_ps, 999999, 1000001);
    free(network);
}

static void small_differences_and_empty_tables_make_no_sites(void **state)
{
    static const float cases[][3] = {{30, 400, 900}, {4000, 9000, 20000}, {0, 0, 0}, {100, 0, 0}};
    float rtt_us[HOSTS * HOSTS];

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fill(rtt_us, "aabbcc", "xxxxyy", cases[i]);

        struct mm_network *network = network_of(rtt_us, NULL);
        assert_int_equal(network->tiers, 2);
        free(network);
    }
}

static void without_a_table_the_cards_tell_the_hosts(void **state)
{
    const uint64_t keys[] = {
        mm_host_key("KEY1@10.0.0.1:4000,[fd00::1]:4000"),
        mm_host_key("KEY2@10.0.0.2:4000,[fd00::2]:4000"),
        mm_host_key("KEY3@10.0.0.1:51234,[fd00::1]:51234"),
        mm_host_key("KEY4@10.0.0.1:4000,[fd00::3]:4000"),
    };
    struct mm_network *network = mm_network_guess(keys, 4);

    (void)state;
    assert_int_equal(network->hosts, 3);
    assert_memory_equal(network->host_of, ((unsigned[]){0, 1, 0, 2}), 4 * sizeof(unsigned));
    free(network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_and_regions_are_found_despite_gaps_and_outliers),
        cmocka_unit_test(a_narrow_link_parts_sites_however_short_it_is),
        cmocka_unit_test(small_differences_and_empty_tables_make_no_sites),
        cmocka_unit_test(without_a_table_the_cards_tell_the_hosts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
