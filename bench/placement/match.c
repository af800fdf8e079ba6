#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/matchmaking.h>

#include "base/macros.h"
#include "base/prng.h"
#include "bench.h"

enum {
    ARRIVAL_ROUNDS = 50,
    SHORTEST_LIFE = 5,
    LONGEST_LIFE = 15,
    HOSTS = 100,
};

/* Offers or requests, oldest first. */
struct side {
    size_t count;
    struct dg_resources *all;
    uint64_t *arrival;
    bool *is_matched;
    double waited; /* by those matched, in rounds */

    struct dg_resources *present; /* in the round in hand; at first, all count as present */
    size_t *index_of, present_count;
};

/* A maximum matching by plain augmenting paths, which shares no code with the library. */
struct optimum {
    size_t words; /* in a set of offers */
    uint64_t *fitting, *unsold, *unseen;
    size_t *buyer;
};

static double gaussian(uint64_t *random, double mean, double deviation)
{
    const double radius = sqrt(-2 * log(1 - dg_prng_fraction(random)));
    const double value = mean + deviation * radius * cos(2 * M_PI * dg_prng_fraction(random));

    return DG_MAX(value, 0);
}

static struct side make_side(size_t count, double mean, uint64_t *random)
{
    struct side side = {count,
                        allocate(count, sizeof *side.all),
                        allocate(count, sizeof *side.arrival),
                        allocate(count, sizeof *side.is_matched),
                        .present = allocate(count, sizeof *side.present),
                        .index_of = allocate(count, sizeof *side.index_of)};

    for (size_t i = 0; i < count; i++) {
        struct dg_resources *item = &side.all[i];

        side.index_of[side.present_count++] = i;
        side.arrival[i] = i * ARRIVAL_ROUNDS / count;
        item->cpu = gaussian(random, mean, 25);
        item->memory = gaussian(random, mean, 25);
        item->bandwidth = gaussian(random, mean, 25);
        item->disk = gaussian(random, mean, 25);
        item->expiry = side.arrival[i] + SHORTEST_LIFE +
                       dg_prng_below(random, LONGEST_LIFE - SHORTEST_LIFE + 1);
        item->host = dg_prng_below(random, HOSTS);
    }
    return side;
}

static void free_side(const struct side *side)
{
    free(side->all);
    free(side->arrival);
    free(side->is_matched);
    free(side->present);
    free(side->index_of);
}

static bool fits(const struct side *offers, size_t offer, const struct side *requests,
                 size_t request)
{
    const struct dg_resources *has = &offers->all[offer], *needs = &requests->all[request];

    return (has->cpu >= needs->cpu) & (has->memory >= needs->memory) &
           (has->bandwidth >= needs->bandwidth) & (has->disk >= needs->disk) &
           (offers->arrival[offer] < needs->expiry) & (requests->arrival[request] < has->expiry);
}

/* Removes from the set an offer that fits, and returns it, or SIZE_MAX. */
static size_t take(const struct optimum *o, uint64_t *set, size_t request)
{
    for (size_t word = 0; word < o->words; word++) {
        const uint64_t bits = set[word] & o->fitting[request * o->words + word];

        if (bits) {
            set[word] ^= bits & -bits;
            return word * 64 + (size_t)__builtin_ctzll(bits);
        }
    }
    return SIZE_MAX;
}

static bool augment(const struct optimum *o, size_t request)
{
    size_t offer = take(o, o->unsold, request);

    while (offer == SIZE_MAX) {
        const size_t sold = take(o, o->unseen, request);

        if (sold == SIZE_MAX)
            return false;
        if (augment(o, o->buyer[sold]))
            offer = sold;
    }
    o->buyer[offer] = request;
    return true;
}

/* Among those present. */
static size_t count_optimum(const struct side *offers, const struct side *requests)
{
    const size_t words = offers->present_count / 64 + 1, count = requests->present_count;
    const struct optimum o = {words, allocate(count * words, sizeof(uint64_t)),
                              allocate(words, sizeof(uint64_t)), allocate(words, sizeof(uint64_t)),
                              allocate(offers->present_count, sizeof(size_t))};
    bool *is_served = allocate(count, sizeof *is_served);
    size_t served = 0;

    for (size_t r = 0; r < count; r++)
        for (size_t i = 0; i < offers->present_count; i++)
            o.fitting[r * words + i / 64] |=
                (uint64_t)fits(offers, offers->index_of[i], requests, requests->index_of[r])
                << i % 64;
    memset(o.unsold, 0xff, words * sizeof *o.unsold);
    for (size_t before = SIZE_MAX; served != before;) {
        before = served;
        memset(o.unseen, 0xff, words * sizeof *o.unseen);
        for (size_t request = 0; request < count; request++)
            if (!is_served[request])
                served += is_served[request] = augment(&o, request);
    }
    free(o.fitting);
    free(o.unsold);
    free(o.unseen);
    free(o.buyer);
    free(is_served);
    return served;
}

static void gather(struct side *side, uint64_t now)
{
    side->present_count = 0;
    for (size_t i = 0; i < side->count && side->arrival[i] <= now; i++) {
        if (!side->is_matched[i] && side->all[i].expiry > now) {
            side->present[side->present_count] = side->all[i];
            side->index_of[side->present_count++] = i;
        }
    }
}

static void settle(struct side *side, size_t present, uint64_t now)
{
    side->is_matched[side->index_of[present]] = true;
    side->waited += (double)(now - side->arrival[side->index_of[present]]);
}

static void simulate(struct dg_match_round round, struct side offers, struct side requests,
                     size_t hindsight)
{
    size_t *offer_of = allocate(requests.count, sizeof *offer_of);
    double seconds = 0, served = 0, possible = 0;

    memset(offers.is_matched, 0, offers.count * sizeof *offers.is_matched);
    memset(requests.is_matched, 0, requests.count * sizeof *requests.is_matched);
    for (; round.now < ARRIVAL_ROUNDS + LONGEST_LIFE; round.now++) {
        gather(&offers, round.now);
        gather(&requests, round.now);
        round.offer_count = offers.present_count;
        round.request_count = requests.present_count;
        seconds -= cpu_seconds();
        check(dg_match(&round, offer_of, &error));
        seconds += cpu_seconds();
        possible += (double)count_optimum(&offers, &requests);
        for (size_t i = 0; i < round.request_count; i++) {
            if (offer_of[i] < DG_MATCH_EXPIRED) {
                settle(&requests, i, round.now);
                settle(&offers, offer_of[i], round.now);
                served++;
            }
        }
    }
    printf("%s\t%.3f\t%.3f\t%.2f\t%.2f\t%.4f\t%.4f\t%.4f\n", round.policy,
           served / (double)requests.count, served / (double)offers.count, requests.waited / served,
           offers.waited / served, served / possible, served / (double)hindsight, seconds);
    free(offer_of);
}

/* For each policy, prints the matches per request and per offer, the rounds that each side waited,
 * the matches against the most possible in each round and in hindsight, and the seconds. */
void bench_match(char **words)
{
    static const char *const policies[] = {"first", "least-difference", "least-distance", "batch"};
    uint64_t random = 1;
    const struct side offers = make_side(read_number(words[0]), 100, &random);
    const struct side requests = make_side(read_number(words[1]), 90, &random);
    const size_t hindsight = count_optimum(&offers, &requests);
    struct dg_match_round round = {.offers = offers.present, .requests = requests.present};
    struct dg_hosts *hosts;

    check(dg_hosts_create(&hosts, HOSTS, &error));
    for (size_t a = 0; a < HOSTS; a++)
        for (size_t b = 0; b < a; b++)
            dg_hosts_set_latency(hosts, a, b, 1000 * dg_prng_fraction(&random));
    round.hosts = hosts;
    for (size_t i = 0; i < DG_LENGTH(policies); i++) {
        round.policy = policies[i];
        simulate(round, offers, requests, hindsight);
    }
    dg_hosts_free(hosts);
    free_side(&offers);
    free_side(&requests);
}
