#include "base/macros.h"
#include "minimpi/plan.h"
#include "minimpi/tree.h"

#define SEGMENT_SIZE (32 * DG_KIB)

enum {
    TURN_LIMIT = 128, /* segments in one stripe; beyond it, they grow */
    STRIPE_LIMIT = 8,
};

static void broadcast_whole(struct mm_schedule *schedule, struct mm_span data, int root)
{
    struct mm_tree tree;

    mm_tree_init(&tree, schedule, data.size);
    for (const struct mm_level *level = tree.levels; level < tree.levels + tree.depth; level++) {
        const int head = mm_range_head(level->range, root);

        if (schedule->rank == head) {
            for (int part = 0; part < level->parts; part++)
                if (part != level->own_part)
                    mm_schedule_send(schedule, mm_level_source(schedule, level, part, root), data);
        } else if (schedule->rank == mm_level_source(schedule, level, level->own_part, root)) {
            mm_schedule_receive(schedule, head, data);
            mm_schedule_await(schedule, schedule->count - 1, schedule->count);
        }
    }
}

/* Large data is cut into segments, which take turns among a few trees, the stripes. Each stripe
 * is a heap of all ranks but the root, rotated so that no rank is an inner node in two of them. A
 * node has about as many children as there are stripes, so every rank sends the data about once.
 * With few ranks this is a pipelined scatter and allgather. */
struct stripes {
    int root, others;
    int count, inner_nodes, children;
    size_t segments;
};

static struct stripes stripes_for(int ranks, int root, size_t size)
{
    struct stripes stripes = {.root = root, .others = ranks - 1};

    stripes.inner_nodes = (stripes.others - 1) / STRIPE_LIMIT + 1;
    stripes.count = stripes.others / stripes.inner_nodes;
    stripes.children = (stripes.others - 2) / stripes.inner_nodes + 1;

    const size_t turns = (size - 1) / (stripes.count * SEGMENT_SIZE) + 1;
    stripes.segments = DG_MIN(turns, (size_t)TURN_LIMIT) * stripes.count;
    return stripes;
}

static int rotation_of(const struct stripes *stripes, size_t segment)
{
    return (int)(segment % stripes->count) * stripes->inner_nodes;
}

static int rank_at(const struct stripes *stripes, size_t segment, int node)
{
    const int other = (node + rotation_of(stripes, segment)) % stripes->others;

    return other < stripes->root ? other : other + 1;
}

static int node_of(const struct stripes *stripes, size_t segment, int rank)
{
    const int other = rank < stripes->root ? rank : rank - 1;

    return (other + stripes->others - rotation_of(stripes, segment)) % stripes->others;
}

static struct mm_span segment_of(const struct stripes *stripes, struct mm_span data, size_t segment)
{
    const size_t start = data.size * segment / stripes->segments;

    return mm_span_cut(data, start, data.size * (segment + 1) / stripes->segments - start);
}

static void relay_segments(struct mm_schedule *schedule, const struct stripes *stripes,
                           struct mm_span data)
{
    const size_t first_receive = schedule->count;

    for (size_t i = 0; i < stripes->segments; i++) {
        const int node = node_of(stripes, i, schedule->rank);
        const int parent =
            node ? rank_at(stripes, i, (node - 1) / stripes->children) : stripes->root;

        mm_schedule_receive(schedule, parent, segment_of(stripes, data, i));
    }
    for (size_t i = 0; i < stripes->segments; i++) {
        const int first_child = node_of(stripes, i, schedule->rank) * stripes->children + 1;
        const int end = DG_MIN(first_child + stripes->children, stripes->others);

        if (first_child < end)
            mm_schedule_await(schedule, first_receive + i, first_receive + i + 1);
        for (int child = first_child; child < end; child++)
            mm_schedule_send(schedule, rank_at(stripes, i, child), segment_of(stripes, data, i));
    }
}

static void broadcast_striped(struct mm_schedule *schedule, struct mm_span data, int root)
{
    const struct stripes stripes = stripes_for(schedule->size, root, data.size);

    if (schedule->rank != root) {
        relay_segments(schedule, &stripes, data);
        return;
    }
    for (size_t i = 0; i < stripes.segments; i++)
        mm_schedule_send(schedule, rank_at(&stripes, i, 0), segment_of(&stripes, data, i));
}

void mm_plan_broadcast(struct mm_schedule *schedule, struct mm_span data, int root)
{
    if (mm_fan_out(data.size) >= DG_MIN(schedule->size - 1, STRIPE_LIMIT))
        broadcast_whole(schedule, data, root);
    else
        broadcast_striped(schedule, data, root);
}
