#include "testing.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include <deskgrid/matchmaking.h>

#include "base/macros.h"
#include "base/prng.h"

enum {
    MAX_ITEMS = 80,
    HOSTS = 5,
    MOST = 8, /* a power of two, so that scaled sums are exact and ties are real */
};

static void the_published_example(void **state)
{
    static const struct dg_resources offers[] = {{200, 40, 400, 50, 9, 0},
                                                 {10, 40, 40, 50, 9, 0},
                                                 {200, 40, 400, 50, 9, 0},
                                                 {400, 40, 400, 50, 9, 0}};
    static const struct dg_resources requests[] = {/* C3, C1, C2, C4 */
                                                   {10, 40, 0, 50, 9, 0},
                                                   {100, 20, 400, 30, 9, 0},
                                                   {200, 40, 400, 50, 9, 0},
                                                   {200, 40, 400, 50, 9, 0}};
    static const size_t first[] = {0, 2, 3, DG_MATCH_WAITS}, least_difference[] = {1, 0, 2, 3};
    struct dg_match_round round = {NULL, 0, offers, requests, 4, 4, NULL};
    size_t offer_of[4];

    (void)state;
    assert_int_equal(dg_match(&round, offer_of, NULL), 0);
    assert_memory_equal(offer_of, first, sizeof first);
    round.policy = "least-difference";
    assert_int_equal(dg_match(&round, offer_of, NULL), 0);
    assert_memory_equal(offer_of, least_difference, sizeof least_difference);
}

static bool fits(const struct dg_match_round *round, size_t offer, size_t request)
{
    const struct dg_resources *has = &round->offers[offer], *needs = &round->requests[request];

    return has->expiry > round->now && needs->expiry > round->now && has->cpu >= needs->cpu &&
           has->memory >= needs->memory && has->bandwidth >= needs->bandwidth &&
           has->disk >= needs->disk;
}

static double score(const struct dg_match_round *round, size_t offer, size_t request)
{
    const struct dg_resources *has = &round->offers[offer], *needs = &round->requests[request];

    if (strcmp(round->policy, "least-distance") == 0)
        return dg_hosts_latency_us(round->hosts, needs->host, has->host);
    if (strcmp(round->policy, "least-difference") == 0)
        return has->cpu + has->memory / 1024 + has->bandwidth + has->disk;
    return 0;
}

static void check_against_a_scan(const struct dg_match_round *round)
{
    size_t offer_of[MAX_ITEMS];
    bool is_used[MAX_ITEMS] = {false};

    assert_int_equal(dg_match(round, offer_of, NULL), 0);
    for (size_t r = 0; r < round->request_count; r++) {
        size_t best = round->requests[r].expiry > round->now ? DG_MATCH_WAITS : DG_MATCH_EXPIRED;

        for (size_t o = 0; o < round->offer_count; o++)
            if (!is_used[o] && fits(round, o, r) &&
                (best == DG_MATCH_WAITS || score(round, o, r) < score(round, best, r)))
                best = o;
        assert_int_equal(offer_of[r], best);
        if (best < MAX_ITEMS)
            is_used[best] = true;
    }
}

static bool can_augment(const struct dg_match_round *round, const size_t *buyer, bool *is_seen,
                        size_t request)
{
    for (size_t o = 0; o < round->offer_count; o++) {
        if (is_seen[o] || !fits(round, o, request))
            continue;
        is_seen[o] = true;
        if (buyer[o] == 0 || can_augment(round, buyer, is_seen, buyer[o] - 1))
            return true;
    }
    return false;
}

/* A matching is a largest one if no path augments it. */
static void check_is_largest(const struct dg_match_round *round)
{
    size_t offer_of[MAX_ITEMS], buyer[MAX_ITEMS] = {0};
    bool is_seen[MAX_ITEMS] = {false};

    assert_int_equal(dg_match(round, offer_of, NULL), 0);
    for (size_t r = 0; r < round->request_count; r++) {
        if (offer_of[r] < MAX_ITEMS) {
            assert_true(fits(round, offer_of[r], r) && buyer[offer_of[r]] == 0);
            buyer[offer_of[r]] = r + 1;
        }
    }
    for (size_t r = 0; r < round->request_count; r++)
        assert_true(offer_of[r] < MAX_ITEMS || !can_augment(round, buyer, is_seen, r));
}

static size_t draw_list(struct dg_resources *list, uint64_t most, uint64_t *seed)
{
    for (size_t i = 0; i < MAX_ITEMS; i++) {
        list[i].cpu = (double)dg_prng_below(seed, most);
        list[i].memory = 1024 * (double)dg_prng_below(seed, most);
        list[i].bandwidth = (double)dg_prng_below(seed, most);
        list[i].disk = (double)dg_prng_below(seed, most);
        list[i].expiry = dg_prng_below(seed, 20);
        list[i].host = dg_prng_below(seed, HOSTS);
    }
    return dg_prng_below(seed, MAX_ITEMS + 1);
}

static void every_policy_keeps_to_its_definition(void **state)
{
    static const char *const in_order[] = {"first", "least-difference", "least-distance"};
    struct dg_resources offers[MAX_ITEMS], requests[MAX_ITEMS];
    struct dg_match_round round = {.now = 1, .offers = offers, .requests = requests};
    struct dg_hosts *hosts;
    uint64_t seed = 0;

    (void)state;
    assert_int_equal(dg_hosts_create(&hosts, HOSTS, NULL), 0);
    round.hosts = hosts;
    for (size_t i = 0; i < 300; i++) {
        dg_hosts_set_latency(hosts, i % HOSTS, i / HOSTS % HOSTS, (double)dg_prng_below(&seed, 4));
        round.offer_count = draw_list(offers, MOST, &seed);
        round.request_count = draw_list(requests, MOST - 2, &seed);
        offers[0] = (struct dg_resources){MOST, 1024 * MOST, MOST, MOST, UINT64_MAX, 0};
        round.policy = in_order[i % DG_LENGTH(in_order)];
        check_against_a_scan(&round);
        round.policy = "batch";
        check_is_largest(&round);
    }
    dg_hosts_free(hosts);
}

static void faulty_rounds_are_refused(void **state)
{
    struct dg_resources item = {.expiry = 1};
    struct dg_match_round round = {"least-distance", 0, &item, &item, 1, 1, NULL};
    size_t offer;

    (void)state;
    assert_int_equal(dg_match_check_policy("cheapest", NULL), -EINVAL);
    assert_int_equal(dg_match(&round, &offer, NULL), -EINVAL);
    round.policy = "first";
    item.disk = NAN;
    assert_int_equal(dg_match(&round, &offer, NULL), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_example),
        cmocka_unit_test(every_policy_keeps_to_its_definition),
        cmocka_unit_test(faulty_rounds_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
