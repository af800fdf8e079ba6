/* The tree is complete and has no pointers: node n has the children 2n and 2n + 1, and leaf l,
 * which is node leaves + l, has an equal share of the items. */
#include "placement/matchmaking/offer_tree.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "placement/entries.h"

enum {
    LEAF_SIZE = 8,
};

/* Of the items below that are not taken. */
struct dg_offer_node {
    double most[DG_AMOUNTS], least[DG_AMOUNTS];
    double key;
    uint32_t number; /* the lowest with that key */
};

struct query {
    const double *needs;
    double key;
    uint32_t number, index;
};

static uint32_t first_item(const struct dg_offer_tree *tree, uint32_t leaf)
{
    return (uint32_t)((uint64_t)leaf * tree->count / tree->leaves);
}

static bool precedes(double key, uint32_t number, double other_key, uint32_t other_number)
{
    return key < other_key || (key == other_key && number < other_number);
}

static void include(struct dg_offer_node *node, const double *most, const double *least, double key,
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

static void summarise(const struct dg_offer_tree *tree, uint32_t n)
{
    struct dg_offer_node node = {
        {-1, -1, -1, -1}, {INFINITY, INFINITY, INFINITY, INFINITY}, INFINITY, DG_NO_OFFER};

    if (n < tree->leaves) {
        const struct dg_offer_node *right = &tree->nodes[2 * n + 1];

        node = right[-1];
        include(&node, right->most, right->least, right->key, right->number);
    } else {
        const struct dg_tree_offer *item = tree->items + first_item(tree, n - tree->leaves);

        for (; item < tree->items + first_item(tree, n - tree->leaves + 1); item++)
            if (!item->is_taken)
                include(&node, item->amount, item->amount, item->key, item->number);
    }
    tree->nodes[n] = node;
}

void dg_offer_tree_refresh(struct dg_offer_tree *tree)
{
    for (uint32_t n = 2 * tree->leaves - 1; n > 0; n--)
        summarise(tree, n);
}

void dg_offer_tree_take(struct dg_offer_tree *tree, uint32_t index)
{
    const uint32_t leaf = (uint32_t)((((uint64_t)index + 1) * tree->leaves - 1) / tree->count);

    tree->items[index].is_taken = true;
    for (uint32_t n = tree->leaves + leaf; n > 0; n /= 2)
        summarise(tree, n);
}

/* Halves the items of some leaves by each amount in turn. */
static void arrange(const struct dg_offer_tree *tree, struct dg_entry *order, uint32_t leaf,
                    uint32_t leaves, unsigned depth)
{
    const uint32_t first = first_item(tree, leaf), end = first_item(tree, leaf + leaves);

    if (leaves == 1)
        return;
    for (uint32_t i = first; i < end; i++)
        order[i].score = tree->items[order[i].number].amount[depth % DG_AMOUNTS];
    dg_entries_select(order + first, end - first, first_item(tree, leaf + leaves / 2) - first);
    arrange(tree, order, leaf, leaves / 2, depth + 1);
    arrange(tree, order, leaf + leaves / 2, leaves / 2, depth + 1);
}

int dg_offer_tree_init(struct dg_offer_tree *tree, struct dg_tree_offer *items, uint32_t count,
                       struct dg_arena *arena)
{
    struct dg_entry *order = dg_arena_array(arena, count, sizeof *order);
    struct dg_tree_offer *arranged = dg_arena_array(arena, count, sizeof *arranged);

    tree->items = items;
    tree->count = count;
    for (tree->leaves = 1; tree->leaves * LEAF_SIZE < count;)
        tree->leaves *= 2;
    tree->nodes = dg_arena_array(arena, 2 * tree->leaves, sizeof *tree->nodes);
    if (arena->failed)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct dg_entry){0, i, 1};
    arrange(tree, order, 0, tree->leaves, 0);
    for (uint32_t i = 0; i < count; i++)
        arranged[i] = items[order[i].number];
    memcpy(items, arranged, count * sizeof *items);
    dg_offer_tree_refresh(tree);
    return 0;
}

int dg_offer_tree_copy(struct dg_offer_tree *copy, const struct dg_offer_tree *tree,
                       struct dg_arena *arena)
{
    *copy = *tree;
    copy->items = dg_arena_array(arena, tree->count, sizeof *copy->items);
    copy->nodes = dg_arena_array(arena, 2 * tree->leaves, sizeof *copy->nodes);
    if (arena->failed)
        return -ENOMEM;
    memcpy(copy->items, tree->items, tree->count * sizeof *copy->items);
    dg_offer_tree_refresh(copy);
    return 0;
}

/* The lowest key that an item below could have and still fit. */
static double bound(const struct dg_offer_tree *tree, uint32_t n, const double *needs)
{
    const struct dg_offer_node *node = &tree->nodes[n];
    double key = 0;

    if (!dg_amounts_fit(node->most, needs))
        return INFINITY;
    for (int i = 0; i < DG_AMOUNTS; i++)
        key += DG_MAX(node->least[i], needs[i]) * tree->scale[i];
    return DG_MAX(key, node->key);
}

static void search_leaf(const struct dg_offer_tree *tree, uint32_t leaf, struct query *query)
{
    for (uint32_t i = first_item(tree, leaf), end = first_item(tree, leaf + 1); i < end; i++) {
        const struct dg_tree_offer *item = &tree->items[i];

        if (dg_amounts_fit(item->amount, query->needs) && !item->is_taken &&
            precedes(item->key, item->number, query->key, query->number))
            *query = (struct query){query->needs, item->key, item->number, i};
    }
}

static void search(const struct dg_offer_tree *tree, uint32_t n, struct query *query)
{
    if (n >= tree->leaves) {
        search_leaf(tree, n - tree->leaves, query);
        return;
    }

    const struct dg_offer_node *children = &tree->nodes[2 * n];
    const double bounds[2] = {bound(tree, 2 * n, query->needs),
                              bound(tree, 2 * n + 1, query->needs)};
    const bool first = precedes(bounds[1], children[1].number, bounds[0], children[0].number);
    for (unsigned i = 0; i < 2; i++) {
        const unsigned side = i ^ first;

        if (bounds[side] < INFINITY && bounds[side] <= query->key &&
            precedes(children[side].key, children[side].number, query->key, query->number))
            search(tree, 2 * n + side, query);
    }
}

uint32_t dg_offer_tree_find_lowest(const struct dg_offer_tree *tree, const double *needs)
{
    struct query query = {needs, INFINITY, DG_NO_OFFER, DG_NO_OFFER};

    search(tree, 1, &query);
    return query.index;
}

/* The smaller half first, so that large offers are kept for those who need them. */
static void search_any(const struct dg_offer_tree *tree, uint32_t n, struct query *query)
{
    if (query->index != DG_NO_OFFER || !dg_amounts_fit(tree->nodes[n].most, query->needs))
        return;
    if (n >= tree->leaves) {
        search_leaf(tree, n - tree->leaves, query);
        return;
    }
    search_any(tree, 2 * n, query);
    search_any(tree, 2 * n + 1, query);
}

uint32_t dg_offer_tree_find_any(const struct dg_offer_tree *tree, const double *needs)
{
    struct query query = {needs, INFINITY, DG_NO_OFFER, DG_NO_OFFER};

    search_any(tree, 1, &query);
    return query.index;
}
