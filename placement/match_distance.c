/* Least distance: the oldest fitting offer among those nearest to the requester's host. */
#include <errno.h>

#include "placement/entries.h"
#include "placement/hosts.h"
#include "placement/match.h"

/* The offers of one host. */
struct stall {
    size_t host;
    struct dg_shelf shelf;
};

struct bazaar {
    struct dg_market *market;
    struct dg_delays delays;
    struct stall *stalls;
    size_t stall_count;
    struct dg_shelf all; /* spares a request that nothing fits the walk round the stalls */
    uint32_t *index_in_all;
};

static void serve(struct bazaar *bazaar, const struct dg_resources *request, size_t *offer)
{
    const struct dg_amounts needs = dg_amounts_of(request);
    struct dg_shelf *nearest = NULL;
    uint32_t chosen = 0;
    double least_us = INFINITY;

    if (dg_shelf_find_any(&bazaar->all, needs.of) == DG_NO_OFFER)
        return;
    for (size_t i = 0; i < bazaar->stall_count; i++) {
        struct stall *stall = &bazaar->stalls[i];
        const double latency_us = dg_delay_latency_us(&bazaar->delays, request->host, stall->host);
        const uint32_t index =
            latency_us <= least_us ? dg_shelf_find_lowest(&stall->shelf, needs.of) : DG_NO_OFFER;

        if (index == DG_NO_OFFER ||
            (latency_us == least_us && stall->shelf.items[index].number > *offer))
            continue;
        least_us = latency_us;
        nearest = &stall->shelf;
        chosen = index;
        *offer = nearest->items[index].number;
    }
    dg_shelf_take(nearest, chosen);
    dg_shelf_take(&bazaar->all, bazaar->index_in_all[*offer]);
}

static int open_stalls(struct bazaar *bazaar)
{
    struct dg_market *market = bazaar->market;
    const struct dg_match_round *round = market->round;
    const uint32_t count = market->offer_count;
    struct dg_entry *order = dg_arena_array(&market->arena, count, sizeof *order);
    struct dg_shelved *offers = dg_arena_array(&market->arena, count, sizeof *offers);

    bazaar->stalls = dg_arena_array(&market->arena, round->hosts->count, sizeof *bazaar->stalls);
    if (market->arena.failed)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct dg_entry){(double)round->offers[market->offers[i].number].host, i, 0};
    dg_entries_sort(order, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        struct stall *stall = &bazaar->stalls[bazaar->stall_count++];

        for (; end < count && order[end].score == order[first].score; end++)
            offers[end] = market->offers[order[end].number];
        stall->host = (size_t)order[first].score;
        if (dg_shelf_init(&stall->shelf, offers + first, end - first, &market->arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

int dg_match_least_distance(struct dg_market *market)
{
    const struct dg_match_round *round = market->round;
    struct bazaar bazaar = {
        market, dg_hosts_delays(round->hosts),
        .index_in_all = dg_arena_array(&market->arena, round->offer_count, sizeof(uint32_t))};

    if (open_stalls(&bazaar) < 0 ||
        dg_shelf_init(&bazaar.all, market->offers, market->offer_count, &market->arena) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < market->offer_count; i++)
        bazaar.index_in_all[bazaar.all.items[i].number] = i;
    for (size_t request = 0; request < round->request_count; request++)
        if (market->offer_of[request] == DG_MATCH_WAITS)
            serve(&bazaar, &round->requests[request], &market->offer_of[request]);
    return 0;
}
