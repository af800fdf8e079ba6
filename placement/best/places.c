/* Merges twins: hosts of one slot and equal speed whose latencies to and from all others are the
 * same, as are the cores of a machine in a table that lists each. The search then has a far smaller
 * table to keep in the cache, and makes no pointless swaps. */
#include <errno.h>
#include <string.h>

#include "base/prng.h"
#include "placement/best/model.h"
#include "placement/entries.h"

/* Sums of latencies, each multiplied by the key of the host at its other end. With the host's own
 * key times the latency between them added, the sums of twins are equal. A false match, which is
 * most unlikely, would only cost some quality. */
struct fingerprint {
    uint64_t key, out, in;
};

struct twins {
    const struct dg_problem *problem;
    const struct dg_shortlist *list;
    struct fingerprint *prints;
    struct dg_entry
        *left; /* the list's items that have no place yet, by distance to those that do */
    uint32_t left_count;
};

static uint64_t latency_bits(const struct twins *twins, uint32_t from, uint32_t to)
{
    const uint32_t *hosts = twins->list->hosts;
    const double latency_us = dg_delay_latency_us(&twins->problem->delays, hosts[from], hosts[to]);
    uint64_t bits;

    memcpy(&bits, &latency_us, sizeof bits);
    return bits ^ bits >> 40;
}

static void take_fingerprints(const struct twins *twins)
{
    struct fingerprint *prints = twins->prints;
    uint64_t random = 0;

    for (uint32_t i = 0; i < twins->list->count; i++)
        prints[i].key = dg_prng_next(&random);
    for (uint32_t from = 0; from < twins->list->count; from++) {
        const uint64_t key = prints[from].key;
        uint64_t out = 0;

        for (uint32_t to = 0; to < twins->list->count; to++) {
            const uint64_t bits = latency_bits(twins, from, to);

            out += bits * prints[to].key;
            prints[to].in += bits * key;
        }
        prints[from].out = out;
    }
}

static bool are_twins(const struct twins *twins, uint32_t a, uint32_t b)
{
    const struct fingerprint *one = &twins->prints[a], *other = &twins->prints[b];
    const uint64_t shift = latency_bits(twins, a, b) * (one->key - other->key);
    const uint32_t *hosts = twins->list->hosts;
    const unsigned *slots = twins->problem->hosts->slots;

    return one->out + shift == other->out && one->in + shift == other->in && slots[hosts[a]] == 1 &&
           slots[hosts[b]] == 1 &&
           twins->list->slowness[hosts[a]] == twins->list->slowness[hosts[b]];
}

static void add_slots(struct dg_model *model, const struct twins *twins, uint32_t item)
{
    const uint32_t host = twins->list->hosts[item];

    for (uint32_t i = DG_MIN(twins->problem->hosts->slots[host], model->ranks); i > 0; i--) {
        model->place_of_slot[model->slots] = model->places;
        model->host_of_slot[model->slots++] = host;
    }
}

/* Makes a place of one item and its twins, and returns which of those left is nearest. Taking that
 * next gives close places close numbers, so the distances that matter share cache lines. */
static uint32_t add_place(struct dg_model *model, struct twins *twins, uint32_t item,
                          bool may_merge)
{
    const uint32_t *hosts = twins->list->hosts, count = twins->left_count;
    uint32_t nearest = item;
    double least = INFINITY;

    twins->left_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct dg_entry other = twins->left[i];
        const double latency_us =
            dg_delay_latency_us(&twins->problem->delays, hosts[item], hosts[other.number]);

        if (other.number == item || (may_merge && are_twins(twins, item, other.number))) {
            add_slots(model, twins, other.number);
            continue;
        }
        other.score = DG_MIN(other.score, latency_us);
        if (other.score < least) {
            least = other.score;
            nearest = other.number;
        }
        twins->left[twins->left_count++] = other;
    }
    model->first_slot[++model->places] = model->slots;
    return nearest;
}

int dg_model_find_places(struct dg_model *model, const struct dg_problem *problem,
                         const struct dg_shortlist *list, struct dg_arena *arena)
{
    const bool may_merge = !problem->hosts->byte_us.cells;
    struct twins twins = {problem, list, dg_arena_array(arena, list->count, sizeof *twins.prints),
                          dg_arena_array(arena, list->count, sizeof *twins.left), list->count};
    uint64_t slots = 0;

    for (uint32_t i = 0; i < list->count; i++)
        slots += DG_MIN(problem->hosts->slots[list->hosts[i]], model->ranks);
    if (slots >= DG_NONE)
        return -ENOMEM;
    model->first_slot = dg_arena_array(arena, list->count + 1, sizeof *model->first_slot);
    model->place_of_slot = dg_arena_array(arena, slots, sizeof *model->place_of_slot);
    model->host_of_slot = dg_arena_array(arena, slots, sizeof *model->host_of_slot);
    if (arena->failed)
        return -ENOMEM;

    if (may_merge)
        take_fingerprints(&twins);
    for (uint32_t i = 0; i < list->count; i++)
        twins.left[i] = (struct dg_entry){INFINITY, i, 0};
    for (uint32_t item = 0; twins.left_count > 0;)
        item = add_place(model, &twins, item, may_merge);
    return 0;
}
