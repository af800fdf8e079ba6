/* The batch policy: a matching of the most requests, by augmenting paths. A request that finds no
 * free offer takes one from another request, which looks for a new one in its turn.
 *
 * The pairs that fit are never listed. One tree holds the free offers, and another those that no
 * search of this phase has passed through; so a phase costs about two look-ups for each offer. */
#include <errno.h>

#include "placement/matchmaking/match.h"

enum {
    MAX_PHASES = 12,
};

struct batch {
    struct dg_matching *matching;
    struct dg_offer_tree unused, unseen; /* in the same order */
    uint32_t *holder;                    /* for each item of the trees */
    uint32_t *queue, *reached_from; /* requests; and for each, the request that wants its offer */
    uint32_t *item_of;              /* for each request, or DG_NO_OFFER */
    uint32_t *unserved;             /* at the start */
    uint32_t unserved_count;
};

static struct dg_amounts needs_of(const struct batch *batch, uint32_t request)
{
    return dg_amounts_of(&batch->matching->round->requests[request]);
}

/* Gives the request a free offer, and hands its old one down the path. */
static bool take_unused(struct batch *batch, uint32_t request)
{
    uint32_t item = dg_offer_tree_find_lowest(&batch->unused, needs_of(batch, request).of);

    if (item == DG_NO_OFFER)
        return false;
    dg_offer_tree_take(&batch->unused, item);
    while (item != DG_NO_OFFER) {
        const uint32_t old = batch->item_of[request];

        batch->holder[batch->item_of[request] = item] = request;
        item = old;
        request = batch->reached_from[request];
    }
    return true;
}

/* Breadth first, from a request that has no offer. */
static bool augment(struct batch *batch, uint32_t root)
{
    uint32_t length = 0;

    batch->queue[length++] = root;
    for (uint32_t next = 0; next < length; next++) {
        const uint32_t request = batch->queue[next];
        const struct dg_amounts needs = needs_of(batch, request);

        for (uint32_t item;
             (item = dg_offer_tree_find_any(&batch->unseen, needs.of)) != DG_NO_OFFER;) {
            const uint32_t rival = batch->holder[item];

            dg_offer_tree_take(&batch->unseen, item);
            batch->reached_from[rival] = request;
            if (take_unused(batch, rival))
                return true;
            batch->queue[length++] = rival;
        }
    }
    return false;
}

/* Returns whether it served another request. */
static bool run_phase(struct batch *batch)
{
    bool gained = false;

    for (uint32_t item = 0; item < batch->unseen.count; item++)
        batch->unseen.items[item].is_taken = !batch->unused.items[item].is_taken;
    dg_offer_tree_refresh(&batch->unseen);
    for (uint32_t i = 0; i < batch->unserved_count; i++)
        if (batch->item_of[batch->unserved[i]] == DG_NO_OFFER)
            gained |= augment(batch, batch->unserved[i]);
    return gained;
}

/* Oldest first. Augmenting never takes its offer from a request without giving it another. */
static void match_most(struct batch *batch)
{
    const size_t count = batch->matching->round->request_count;

    for (uint32_t request = 0; request < count; request++) {
        batch->item_of[request] = DG_NO_OFFER;
        if (batch->matching->offer_of[request] == DG_MATCH_WAITS && !take_unused(batch, request))
            batch->unserved[batch->unserved_count++] = request;
    }
    for (int phases = 0; phases < MAX_PHASES && run_phase(batch);)
        phases++;
    for (uint32_t request = 0; request < count; request++)
        if (batch->item_of[request] != DG_NO_OFFER)
            batch->matching->offer_of[request] =
                batch->unused.items[batch->item_of[request]].number;
}

int dg_match_batch(struct dg_matching *matching)
{
    struct dg_arena *arena = &matching->arena;
    const size_t requests = matching->round->request_count;
    struct batch batch = {
        .matching = matching,
        .holder = dg_arena_array(arena, matching->offer_count, sizeof *batch.holder),
        .queue = dg_arena_array(arena, requests, sizeof *batch.queue),
        .reached_from = dg_arena_array(arena, requests, sizeof *batch.reached_from),
        .item_of = dg_arena_array(arena, requests, sizeof *batch.item_of),
        .unserved = dg_arena_array(arena, requests, sizeof *batch.unserved),
    };

    if (dg_matching_tree_by_size(matching, &batch.unused) < 0 ||
        dg_offer_tree_copy(&batch.unseen, &batch.unused, arena) < 0)
        return -ENOMEM;
    match_most(&batch);
    return 0;
}
