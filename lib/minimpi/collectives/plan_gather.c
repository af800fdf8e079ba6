/* Barrier, gather, scatter and allgather. Large blocks travel one by one, straight between the
 * program's buffers. Small ones are bundled, so that few messages leave a host. */
#include "minimpi/collectives/plan.h"
#include "minimpi/collectives/tree.h"

/* A bundle may be a second copy of the data. */
#define BUNDLE_LIMIT DG_MIB

/* All blocks, packed in the order of their positions. A rank fills in only those that pass it. */
struct bundle {
    struct mm_span data;
    size_t block_size;     /* if they are equal */
    const size_t *offsets; /* otherwise: for each position and the end */
};

static struct mm_span cut_bundle(const struct bundle *bundle, struct mm_range positions)
{
    const size_t *offsets = bundle->offsets;
    const size_t start = offsets ? offsets[positions.first] : positions.first * bundle->block_size;
    const size_t end = offsets ? offsets[positions.end] : positions.end * bundle->block_size;

    return mm_span_cut(bundle->data, start, end - start);
}

static struct mm_span part_in(const struct bundle *bundle, const struct mm_level *level, int part)
{
    return cut_bundle(bundle, mm_level_positions(level, part, part + 1));
}

static struct mm_span block_in(const struct bundle *bundle, const struct mm_schedule *schedule,
                               int rank)
{
    const int position = schedule->layout->position_of[rank];

    return cut_bundle(bundle, (struct mm_range){position, position + 1});
}

static void bundle_up(const struct mm_tree *tree, const struct bundle *bundle, int root)
{
    const struct mm_focus focus = {root, 0};
    struct mm_schedule *schedule = tree->schedule;

    for (int depth = tree->depth - 1; depth >= 0; depth--) {
        const struct mm_level *level = &tree->levels[depth];
        const struct mm_role role = mm_level_role(tree, level, focus);

        mm_level_report(tree, level, role, part_in(bundle, level, level->own_part));
        if (!mm_role_collects(role))
            return;

        const size_t first_receive = schedule->transfers;
        for (int part = 0; part < level->parts; part++)
            if (part != level->own_part)
                mm_schedule_receive(schedule, mm_level_contact(tree, level, part, focus),
                                    part_in(bundle, level, part));
        mm_schedule_await_all(schedule, first_receive);
    }
}

static void bundle_down(const struct mm_tree *tree, const struct bundle *bundle, int root)
{
    const struct mm_focus focus = {root, 0};

    for (const struct mm_level *level = tree->levels; level < tree->levels + tree->depth; level++) {
        const struct mm_role role = mm_level_role(tree, level, focus);

        if (role.kind == MM_FOLLOWER) {
            size_t arrival = mm_schedule_receive(tree->schedule, role.head,
                                                 part_in(bundle, level, level->own_part));

            mm_schedule_await(tree->schedule, &arrival);
        }
        for (int part = 0; role.kind == MM_HEAD && part < level->parts; part++)
            if (part != level->own_part)
                mm_schedule_send(tree->schedule, mm_level_contact(tree, level, part, focus),
                                 part_in(bundle, level, part));
    }
}

static void share_bundle(struct mm_schedule *schedule, struct mm_shape shape,
                         const struct bundle *bundle)
{
    struct mm_news news = {bundle->data, {MM_NO_ROOT, 0}, MM_AT_HAND};
    struct mm_tree tree;

    if (!mm_tree_init(&tree, schedule, shape, true))
        return;
    bundle_up(&tree, bundle, MM_NO_ROOT);
    mm_tree_spread(&tree, &news, 1);
    mm_schedule_await(schedule, &news.arrival);
}

void mm_plan_barrier(struct mm_schedule *schedule)
{
    share_bundle(schedule, mm_shape_whole(schedule->layout, (struct mm_load){.returns = true}),
                 &(struct bundle){.data = mm_span_of_bytes(NULL, 0)});
}

/* Prepares a gather or scatter of equal blocks through a tree, if that is the faster way. */
static bool choose_bundle(struct mm_schedule *schedule, size_t block_size, struct mm_tree *tree,
                          struct bundle *bundle)
{
    const struct mm_layout *layout = schedule->layout;

    if (block_size > MM_SMALL_BLOCK_LIMIT)
        return false;

    const struct mm_load load = {.bytes = block_size * schedule->size, .is_divided = true};
    const struct mm_shape shape = mm_shape_whole(layout, load);
    if (shape.time_ns >= mm_direct_time_ns(layout, block_size))
        return false;
    *bundle = (struct bundle){mm_schedule_bytes(schedule, load.bytes), block_size, NULL};
    return mm_tree_init(tree, schedule, shape, false);
}

void mm_plan_gather(struct mm_schedule *schedule, struct mm_span input,
                    const struct mm_span *blocks, int root, bool are_equal)
{
    const bool is_root = schedule->rank == root;
    struct bundle bundle;
    struct mm_tree tree;

    if (are_equal &&
        choose_bundle(schedule, is_root ? blocks[root].size : input.size, &tree, &bundle)) {
        mm_schedule_copy(schedule, input, block_in(&bundle, schedule, schedule->rank));
        bundle_up(&tree, &bundle, root);
        for (int rank = 0; is_root && rank < schedule->size; rank++)
            mm_schedule_copy(schedule, block_in(&bundle, schedule, rank), blocks[rank]);
    } else if (is_root) {
        for (int peer = 0; peer < schedule->size; peer++)
            if (peer != root)
                mm_schedule_receive(schedule, peer, blocks[peer]);
        mm_schedule_copy(schedule, input, blocks[root]);
    } else {
        mm_schedule_send(schedule, root, input);
    }
}

void mm_plan_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                     struct mm_span output, int root, bool are_equal)
{
    const bool is_root = schedule->rank == root;
    struct bundle bundle;
    struct mm_tree tree;

    if (are_equal &&
        choose_bundle(schedule, is_root ? blocks[root].size : output.size, &tree, &bundle)) {
        for (int rank = 0; is_root && rank < schedule->size; rank++)
            mm_schedule_copy(schedule, blocks[rank], block_in(&bundle, schedule, rank));
        bundle_down(&tree, &bundle, root);
        mm_schedule_copy(
            schedule, is_root ? blocks[root] : block_in(&bundle, schedule, schedule->rank), output);
    } else if (is_root) {
        for (int peer = 0; peer < schedule->size; peer++)
            if (peer != root)
                mm_schedule_send(schedule, peer, blocks[peer]);
        mm_schedule_copy(schedule, blocks[root], output);
    } else {
        mm_schedule_receive(schedule, root, output);
    }
}

/* Where the blocks continue each other in the order of their positions, they are the bundle. */
static void allgather_bundled(struct mm_schedule *schedule, struct mm_shape shape,
                              const struct mm_span *blocks)
{
    const int *rank_at = schedule->layout->rank_at, size = schedule->size;
    size_t *offsets = mm_schedule_allocate(schedule, size + 1, sizeof *offsets);
    struct bundle bundle = {.data = blocks[rank_at[0]], .offsets = offsets};
    bool are_adjacent = true;

    if (!offsets)
        return;
    offsets[0] = 0;
    for (int position = 0; position < size; position++) {
        const struct mm_span next = mm_span_cut(bundle.data, offsets[position], 0);

        are_adjacent &= mm_span_is_at(&next, &blocks[rank_at[position]]);
        offsets[position + 1] = offsets[position] + blocks[rank_at[position]].size;
    }
    bundle.data = are_adjacent ? mm_span_cut(bundle.data, 0, offsets[size])
                               : mm_schedule_bytes(schedule, offsets[size]);
    mm_schedule_copy(schedule, blocks[schedule->rank], block_in(&bundle, schedule, schedule->rank));
    share_bundle(schedule, shape, &bundle);
    for (int rank = 0; !are_adjacent && rank < size; rank++)
        if (rank != schedule->rank)
            mm_schedule_copy(schedule, block_in(&bundle, schedule, rank), blocks[rank]);
}

/* Its owner would take much longer to send it to a level than the others take to receive all. */
static bool is_outsized(const struct mm_schedule *schedule, size_t bytes, size_t total)
{
    return bytes * (DG_MIN(schedule->size, MM_WIDTH_LIMIT) - 1) > 2 * total;
}

/* Each block goes down the tree from its owner, so it enters each site and host once. */
static void allgather_singly(struct mm_schedule *schedule, struct mm_shape shape,
                             const struct mm_span *blocks, size_t total)
{
    struct mm_news *news = mm_schedule_allocate(schedule, schedule->size, sizeof *news);
    struct mm_tree tree;
    int count = 0;

    if (!news || !mm_tree_init(&tree, schedule, shape, false))
        return;
    for (int rank = 0; rank < schedule->size; rank++)
        if (blocks[rank].size > 0 && !is_outsized(schedule, blocks[rank].size, total))
            news[count++] = (struct mm_news){.data = blocks[rank],
                                             .focus = {rank, schedule->layout->position_of[rank]}};
    mm_tree_spread(&tree, news, count);
    for (int rank = 0; rank < schedule->size; rank++)
        if (is_outsized(schedule, blocks[rank].size, total))
            mm_plan_broadcast(schedule, blocks[rank], rank);
}

void mm_plan_allgather(struct mm_schedule *schedule, struct mm_span input,
                       const struct mm_span *blocks)
{
    const struct mm_layout *layout = schedule->layout;
    struct mm_load load = {0};
    size_t largest = 0;

    for (int rank = 0; rank < schedule->size; rank++) {
        load.bytes += blocks[rank].size;
        largest = DG_MAX(largest, blocks[rank].size);
    }
    mm_schedule_copy(schedule, input, blocks[schedule->rank]);
    if (load.bytes == 0)
        return;

    const struct mm_shape singly = mm_shape_sliced(layout, load);
    load.is_divided = !is_outsized(schedule, largest, load.bytes);
    load.returns = true;

    const struct mm_shape bundled = mm_shape_whole(layout, load);
    if (load.bytes <= BUNDLE_LIMIT &&
        bundled.time_ns < singly.time_ns + layout->size * layout->top->link.overhead_ns)
        allgather_bundled(schedule, bundled, blocks);
    else
        allgather_singly(schedule, singly, blocks, load.bytes);
}
