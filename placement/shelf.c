/* The tree is complete and has no pointers: node n has the children 2n and 2n + 1, and leaf l,
 * which is node leaves + l, has an equal share of the items. */
#include "placement/shelf.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "placement/entries.h"

enum {
    LEAF_SIZE = 8,
};

/* Of the items below that are not taken. */
struct dg_shelf_node {
    double most[DG_AMOUNTS], least[DG_AMOUNTS];
    double key;
    uint32_t number; /* the lowest with that key */
};

struct query {
    const double *needs;
    double key;
    uint32_t number, index;
};

static uint32_t first_item(const struct dg_shelf *shelf, uint32_t leaf)
{
    return (uint32_t)((uint64_t)leaf * shelf->count / shelf->leaves);
}

static bool precedes(double key, uint32_t number, double other_key, uint32_t other_number)
{
    return key < other_key || (key == other_key && number < other_number);
}

static void include(struct dg_shelf_node *node, const double *most, const double *least, double key,
                    uint32_t number)
{
    for (int i = 0; i < DG_AMOUNTS; i++) {
        node->most[i] = DG_MAX(node->most[i], most[i]);
        node->least[i] = DG_MIN(node->least[i], least[i]);
    }
    if (precedes(key, number, node->key, node->number)) {
        node->key = key;
        node->number = number;
    }
}

static void summarise(const struct dg_shelf *shelf, uint32_t n)
{
    struct dg_shelf_node node = {
        {-1, -1, -1, -1}, {INFINITY, INFINITY, INFINITY, INFINITY}, INFINITY, DG_NO_OFFER};

    if (n < shelf->leaves) {
        const struct dg_shelf_node *right = &shelf->nodes[2 * n + 1];

        node = right[-1];
        include(&node, right->most, right->least, right->key, right->number);
    } else {
        const struct dg_shelved *item = shelf->items + first_item(shelf, n - shelf->leaves);

        for (; item < shelf->items + first_item(shelf, n - shelf->leaves + 1); item++)
            if (!item->is_taken)
                include(&node, item->amount, item->amount, item->key, item->number);
    }
    shelf->nodes[n] = node;
}

void dg_shelf_refresh(struct dg_shelf *shelf)
{
    for (uint32_t n = 2 * shelf->leaves - 1; n > 0; n--)
        summarise(shelf, n);
}

void dg_shelf_take(struct dg_shelf *shelf, uint32_t index)
{
    const uint32_t leaf = (uint32_t)((((uint64_t)index + 1) * shelf->leaves - 1) / shelf->count);

    shelf->items[index].is_taken = true;
    for (uint32_t n = shelf->leaves + leaf; n > 0; n /= 2)
        summarise(shelf, n);
}

/* Halves the items of some leaves by each amount in turn. */
static void arrange(const struct dg_shelf *shelf, struct dg_entry *order, uint32_t leaf,
                    uint32_t leaves, unsigned depth)
{
    const uint32_t first = first_item(shelf, leaf), end = first_item(shelf, leaf + leaves);

    if (leaves == 1)
        return;
    for (uint32_t i = first; i < end; i++)
        order[i].score = shelf->items[order[i].number].amount[depth % DG_AMOUNTS];
    dg_entries_select(order + first, end - first, first_item(shelf, leaf + leaves / 2) - first);
    arrange(shelf, order, leaf, leaves / 2, depth + 1);
    arrange(shelf, order, leaf + leaves / 2, leaves / 2, depth + 1);
}

int dg_shelf_init(struct dg_shelf *shelf, struct dg_shelved *items, uint32_t count,
                  struct dg_arena *arena)
{
    struct dg_entry *order = dg_arena_array(arena, count, sizeof *order);
    struct dg_shelved *arranged = dg_arena_array(arena, count, sizeof *arranged);

    shelf->items = items;
    shelf->count = count;
    for (shelf->leaves = 1; shelf->leaves * LEAF_SIZE < count;)
        shelf->leaves *= 2;
    shelf->nodes = dg_arena_array(arena, 2 * shelf->leaves, sizeof *shelf->nodes);
    if (arena->failed)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct dg_entry){0, i, 1};
    arrange(shelf, order, 0, shelf->leaves, 0);
    for (uint32_t i = 0; i < count; i++)
        arranged[i] = items[order[i].number];
    memcpy(items, arranged, count * sizeof *items);
    dg_shelf_refresh(shelf);
    return 0;
}

int dg_shelf_copy(struct dg_shelf *copy, const struct dg_shelf *shelf, struct dg_arena *arena)
{
    *copy = *shelf;
    copy->items = dg_arena_array(arena, shelf->count, sizeof *copy->items);
    copy->nodes = dg_arena_array(arena, 2 * shelf->leaves, sizeof *copy->nodes);
    if (arena->failed)
        return -ENOMEM;
    memcpy(copy->items, shelf->items, shelf->count * sizeof *copy->items);
    dg_shelf_refresh(copy);
    return 0;
}

/* The lowest key that an item below could have and still fit. */
static double bound(const struct dg_shelf *shelf, uint32_t n, const double *needs)
{
    const struct dg_shelf_node *node = &shelf->nodes[n];
    double key = 0;

    if (!dg_amounts_fit(node->most, needs))
        return INFINITY;
    for (int i = 0; i < DG_AMOUNTS; i++)
        key += DG_MAX(node->least[i], needs[i]) * shelf->scale[i];
    return DG_MAX(key, node->key);
}

static void search_leaf(const struct dg_shelf *shelf, uint32_t leaf, struct query *query)
{
    for (uint32_t i = first_item(shelf, leaf), end = first_item(shelf, leaf + 1); i < end; i++) {
        const struct dg_shelved *item = &shelf->items[i];

        if (dg_amounts_fit(item->amount, query->needs) && !item->is_taken &&
            precedes(item->key, item->number, query->key, query->number))
            *query = (struct query){query->needs, item->key, item->number, i};
    }
}

static void search(const struct dg_shelf *shelf, uint32_t n, struct query *query)
{
    if (n >= shelf->leaves) {
        search_leaf(shelf, n - shelf->leaves, query);
        return;
    }

    const struct dg_shelf_node *children = &shelf->nodes[2 * n];
    const double bounds[2] = {bound(shelf, 2 * n, query->needs),
                              bound(shelf, 2 * n + 1, query->needs)};
    const bool first = precedes(bounds[1], children[1].number, bounds[0], children[0].number);
    for (unsigned i = 0; i < 2; i++) {
        const unsigned side = i ^ first;

        if (bounds[side] < INFINITY && bounds[side] <= query->key &&
            precedes(children[side].key, children[side].number, query->key, query->number))
            search(shelf, 2 * n + side, query);
    }
}

uint32_t dg_shelf_find_lowest(const struct dg_shelf *shelf, const double *needs)
{
    struct query query = {needs, INFINITY, DG_NO_OFFER, DG_NO_OFFER};

    search(shelf, 1, &query);
    return query.index;
}

/* The smaller half first, so that large offers are kept for those who need them. */
static void search_any(const struct dg_shelf *shelf, uint32_t n, struct query *query)
{
    if (query->index != DG_NO_OFFER || !dg_amounts_fit(shelf->nodes[n].most, query->needs))
        return;
    if (n >= shelf->leaves) {
        search_leaf(shelf, n - shelf->leaves, query);
        return;
    }
    search_any(shelf, 2 * n, query);
    search_any(shelf, 2 * n + 1, query);
}

uint32_t dg_shelf_find_any(const struct dg_shelf *shelf, const double *needs)
{
    struct query query = {needs, INFINITY, DG_NO_OFFER, DG_NO_OFFER};

    search_any(shelf, 1, &query);
    return query.index;
}
