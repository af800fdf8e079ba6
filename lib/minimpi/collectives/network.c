#include "minimpi/collectives/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/map.h"

/* Sites are apart if every link between them is this much longer than those that hold them
 * together. Differences among the shortest times are only the hosts' load. */
#define SITE_GAP 4
#define NEAR_US 250
/* A link's length is the round trip with this much data, so that a narrow one is long too. */
#define PROBE_BYTES 8192

/* What is taken where nothing was measured. */
#define GUESSED_RTT_US 1000
#define WIRED_RTT_US 1000 /* below this */
#define WIRED_BYTES_PER_S 115e6
#define OTHER_BYTES_PER_S 23e6

static const struct mm_link memory_link = {.latency_ns = 1000, .overhead_ns = 200, .byte_ps = 150};
static const struct mm_link loopback_link = {
    .latency_ns = 15000, .overhead_ns = 5000, .byte_ps = 500};

/* The mean of the directions that were measured, or 0. */
static double measured(const float *matrix, unsigned hosts, unsigned a, unsigned b)
{
    const double values[] = {matrix ? matrix[a * hosts + b] : 0,
                             matrix ? matrix[b * hosts + a] : 0};
    double sum = 0, count = 0;

    for (size_t i = 0; i < DG_LENGTH(values); i++) {
        if (values[i] > 0 && isfinite(values[i])) {
            sum += DG_CLAMP(values[i], 1, 1e12);
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

static double length_us(const struct dg_rank_network *table, unsigned a, unsigned b)
{
    const double rtt_us = measured(table->rtt_us, table->hosts, a, b);
    const double rate = measured(table->bytes_per_s, table->hosts, a, b);

    if (rtt_us == 0)
        return INFINITY;
    return DG_MAX(rtt_us + (rate > 0 ? PROBE_BYTES * 1e6 / rate : 0), NEAR_US);
}

/* A host's link towards host 0 in a minimum spanning tree. */
struct branch {
    unsigned host, parent;
    double length_us;
};

/* Prim's algorithm. It leaves each host after its parent. */
static void span_hosts(const struct dg_rank_network *table, struct branch *branches)
{
    for (unsigned host = 0; host < table->hosts; host++)
        branches[host] = (struct branch){host, 0, INFINITY};
    for (unsigned joined = 1; joined < table->hosts; joined++) {
        const unsigned newest = branches[joined - 1].host;
        struct branch *nearest = &branches[joined];

        for (struct branch *branch = nearest; branch < branches + table->hosts; branch++) {
            const double length = length_us(table, newest, branch->host);

            if (length < branch->length_us)
                *branch = (struct branch){branch->host, newest, length};
            if (branch->length_us < nearest->length_us)
                nearest = branch;
        }

        const struct branch next = *nearest;
        *nearest = branches[joined];
        branches[joined] = next;
    }
}

/* The shortest branch above `floor_us`. */
static double next_length_us(const struct branch *branches, unsigned hosts, double floor_us)
{
    double shortest = INFINITY;

    for (unsigned i = 1; i < hosts; i++)
        if (branches[i].length_us > floor_us)
            shortest = DG_MIN(shortest, branches[i].length_us);
    return shortest;
}

/* Adds a tier whose units are held together by branches up to that length. */
static void add_tier(struct mm_network *network, const struct branch *branches, double reach_us)
{
    unsigned *unit_of = network->unit_of[network->tiers++];

    for (const struct branch *branch = branches; branch < branches + network->hosts; branch++)
        unit_of[branch->host] =
            branch->length_us <= reach_us ? unit_of[branch->parent] : branch->host;
}

static bool find_sites(struct mm_network *network, const struct dg_rank_network *table)
{
    struct branch *branches = calloc(table->hosts, sizeof *branches);

    if (!branches)
        return false;
    span_hosts(table, branches);

    double reach_us = next_length_us(branches, table->hosts, 0);
    while (isfinite(reach_us) && network->tiers < MM_TIER_LIMIT) {
        const double next_us = next_length_us(branches, table->hosts, reach_us);

        if (isfinite(next_us) && next_us >= SITE_GAP * reach_us)
            add_tier(network, branches, reach_us);
        reach_us = next_us;
    }
    free(branches);
    return true;
}

struct tally {
    double rtt_us, rtts, byte_s, rates;
};

static int tier_between(const struct mm_network *network, unsigned a, unsigned b)
{
    int tier = network->tiers - 1;

    while (network->unit_of[tier][a] == network->unit_of[tier][b])
        tier--;
    return tier;
}

static struct mm_link link_of(const struct tally *tally)
{
    const double rtt_us = tally->rtts > 0 ? tally->rtt_us / tally->rtts : GUESSED_RTT_US;
    const double guessed_rate = rtt_us < WIRED_RTT_US ? WIRED_BYTES_PER_S : OTHER_BYTES_PER_S;
    const double byte_s = tally->rates > 0 ? tally->byte_s / tally->rates : 1 / guessed_rate;
    struct mm_link link = loopback_link;

    /* The bounds keep estimates from overflowing. */
    link.latency_ns += (uint64_t)(DG_MIN(rtt_us, 1e7) * 500);
    link.byte_ps = (uint64_t)DG_CLAMP(byte_s * 1e12, (double)link.byte_ps, 1e8);
    link.overhead_ns += link.byte_ps / 10; /* the headers */
    return link;
}

static void average_links(struct mm_network *network, const struct dg_rank_network *table)
{
    struct tally tallies[MM_TIER_LIMIT] = {0};

    for (unsigned a = 0; table->rtt_us && a < table->hosts; a++) {
        for (unsigned b = 0; b < a; b++) {
            struct tally *tally = &tallies[tier_between(network, a, b)];
            const double rtt_us = measured(table->rtt_us, table->hosts, a, b);
            const double rate = measured(table->bytes_per_s, table->hosts, a, b);

            tally->rtt_us += rtt_us;
            tally->rtts += rtt_us > 0;
            tally->byte_s += rate > 0 ? 1 / rate : 0;
            tally->rates += rate > 0;
        }
    }
    for (int tier = MM_HOST_TIER; tier < network->tiers; tier++)
        network->links[tier] = link_of(&tallies[tier]);
}

struct mm_network *mm_network_new(const struct dg_rank_network *table, int ranks,
                                  bool shares_memory)
{
    const size_t numbers = ranks + (size_t)(MM_TIER_LIMIT - MM_HOST_TIER) * table->hosts;
    struct mm_network *network = calloc(1, sizeof *network + numbers * sizeof(unsigned));

    if (!network)
        return NULL;
    network->hosts = table->hosts;
    network->host_of = memcpy(network + 1, table->host_of, ranks * sizeof(unsigned));
    for (int tier = MM_HOST_TIER; tier < MM_TIER_LIMIT; tier++)
        network->unit_of[tier] = network->host_of + ranks + (tier - MM_HOST_TIER) * table->hosts;
    for (unsigned host = 0; host < table->hosts; host++)
        network->unit_of[MM_HOST_TIER][host] = host;
    network->tiers = MM_HOST_TIER + 1;
    network->links[MM_RANK_TIER] = shares_memory ? memory_link : loopback_link;

    if (table->rtt_us && !find_sites(network, table)) {
        free(network);
        return NULL;
    }
    average_links(network, table);
    return network;
}

/* A hash of the addresses without their ports. */
uint64_t mm_host_key(const char *card)
{
    uint64_t hash = DG_HASH_START;

    for (const char *item = card + strcspn(card, "@"); *item;) {
        const size_t size = 1 + strcspn(item + 1, ",");
        const char *port = memrchr(item, ':', size);

        hash = dg_hash_bytes(hash, item, port ? (size_t)(port - item) : size);
        item += size;
    }
    return hash;
}

struct mm_network *mm_network_guess(const uint64_t *host_keys, int ranks)
{
    unsigned *host_of = malloc(ranks * sizeof *host_of);
    struct dg_rank_network table = {.host_of = host_of};
    struct dg_map seen = {0};
    bool has_memory = host_of != NULL;

    for (int rank = 0; has_memory && rank < ranks; rank++) {
        const unsigned *known = dg_map_get(&seen, host_keys[rank]);

        host_of[rank] = known ? *known : table.hosts++;
        has_memory = known || dg_map_put(&seen, host_keys[rank], &host_of[rank]) == 0;
    }

    struct mm_network *network = has_memory ? mm_network_new(&table, ranks, false) : NULL;
    dg_map_free(&seen);
    free(host_of);
    return network;
}
