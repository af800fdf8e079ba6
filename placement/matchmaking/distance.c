/* Least distance: the oldest fitting offer among those nearest to the requester's host. */
#include <errno.h>

#include "placement/entries.h"
#include "placement/hosts.h"
#include "placement/matchmaking/match.h"

/* The offers of one host. */
struct host {
    size_t number;
    struct dg_offer_tree tree;
};

struct pool {
    struct dg_matching *matching;
    struct dg_delays delays;
    struct host *hosts;
    size_t host_count;
    struct dg_offer_tree all; /* spares a request that nothing fits the walk round the hosts */
    uint32_t *index_in_all;
};

static void serve(struct pool *pool, const struct dg_resources *request, size_t *offer)
{
    const struct dg_amounts needs = dg_amounts_of(request);
    struct dg_offer_tree *nearest = NULL;
    uint32_t chosen = 0;
    double least_us = INFINITY;

    if (dg_offer_tree_find_any(&pool->all, needs.of) == DG_NO_OFFER)
        return;
    for (size_t i = 0; i < pool->host_count; i++) {
        struct host *host = &pool->hosts[i];
        const double latency_us = dg_delay_latency_us(&pool->delays, request->host, host->number);
        const uint32_t index =
            latency_us <= least_us ? dg_offer_tree_find_lowest(&host->tree, needs.of) : DG_NO_OFFER;

        if (index == DG_NO_OFFER ||
            (latency_us == least_us && host->tree.items[index].number > *offer))
            continue;
        least_us = latency_us;
        nearest = &host->tree;
        chosen = index;
        *offer = nearest->items[index].number;
    }
    dg_offer_tree_take(nearest, chosen);
    dg_offer_tree_take(&pool->all, pool->index_in_all[*offer]);
}

static int group_by_host(struct pool *pool)
{
    struct dg_matching *matching = pool->matching;
    const struct dg_match_round *round = matching->round;
    const uint32_t count = matching->offer_count;
    struct dg_entry *order = dg_arena_array(&matching->arena, count, sizeof *order);
    struct dg_tree_offer *offers = dg_arena_array(&matching->arena, count, sizeof *offers);

    pool->hosts = dg_arena_array(&matching->arena, round->hosts->count, sizeof *pool->hosts);
    if (matching->arena.failed)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct dg_entry){(double)round->offers[matching->offers[i].number].host, i, 0};
    dg_entries_sort(order, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        struct host *host = &pool->hosts[pool->host_count++];

        for (; end < count && order[end].score == order[first].score; end++)
            offers[end] = matching->offers[order[end].number];
        host->number = (size_t)order[first].score;
        if (dg_offer_tree_init(&host->tree, offers + first, end - first, &matching->arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

int dg_match_least_distance(struct dg_matching *matching)
{
    const struct dg_match_round *round = matching->round;
    struct pool pool = {matching, dg_hosts_delays(round->hosts),
                        .index_in_all =
                            dg_arena_array(&matching->arena, round->offer_count, sizeof(uint32_t))};

    if (group_by_host(&pool) < 0 || dg_offer_tree_init(&pool.all, matching->offers,
                                                       matching->offer_count, &matching->arena) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < matching->offer_count; i++)
        pool.index_in_all[pool.all.items[i].number] = i;
    for (size_t request = 0; request < round->request_count; request++)
        if (matching->offer_of[request] == DG_MATCH_WAITS)
            serve(&pool, &round->requests[request], &matching->offer_of[request]);
    return 0;
}
