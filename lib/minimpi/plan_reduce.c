/* Reductions. Small data is combined whole, level by level. Large data is cut into one slice for
 * each rank, which combines that slice for all: two rounds, and the fewest bytes possible. */
#include "base/macros.h"
#include "minimpi/plan.h"
#include "minimpi/tree.h"

#define SMALLEST_SLICE DG_KIB

static bool is_worth_slicing(const struct mm_schedule *schedule, struct mm_span data)
{
    return mm_fan_out(data.size) < schedule->size - 1 &&
           data.size / schedule->size >= SMALLEST_SLICE;
}

/* Whole elements for each rank; NULL if out of memory. */
static struct mm_span *slice(struct mm_schedule *schedule, struct mm_span data)
{
    const size_t ranks = schedule->size, count = mm_span_count(&data);
    struct mm_span *slices = mm_schedule_allocate(schedule, ranks, sizeof *slices);

    for (size_t rank = 0, offset = 0; slices && rank < ranks; offset += slices[rank++].size)
        slices[rank] =
            mm_span_cut(data, offset, (count / ranks + (rank < count % ranks)) * data.type->size);
    return slices;
}

/* Receives a value from every other part. Returns all values in order, `own` among them; NULL if
 * out of memory. The last goes to `last_place`, unless it is our own. */
static struct mm_span *collect(struct mm_schedule *schedule, const struct mm_level *level, int root,
                               struct mm_span own, struct mm_span last_place)
{
    struct mm_span *values = mm_schedule_allocate(schedule, level->parts, sizeof *values);
    const size_t first_receive = schedule->count;

    if (!values)
        return NULL;
    for (int part = 0; part < level->parts; part++) {
        if (part == level->own_part) {
            values[part] = own;
            continue;
        }
        values[part] = part == level->parts - 1 ? last_place : mm_schedule_scratch(schedule, own);
        mm_schedule_receive(schedule, mm_level_source(schedule, level, part, root), values[part]);
    }
    mm_schedule_await(schedule, first_receive, schedule->count);
    return values;
}

/* total = values[0] op (values[1] op ...) */
static void fold(struct mm_schedule *schedule, const struct mm_span *values, int count,
                 struct mm_span total)
{
    if (!values)
        return;
    mm_schedule_copy(schedule, values[count - 1], total);
    for (int i = count - 2; i >= 0; i--)
        mm_schedule_combine(schedule, values[i], total);
}

/* Copies a result to the output, which may also be the input that is still being sent. */
static void deliver(struct mm_schedule *schedule, struct mm_span result, struct mm_span output)
{
    mm_schedule_await(schedule, 0, schedule->count);
    mm_schedule_copy(schedule, result, output);
}

static void reduce_whole(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                         int root)
{
    const bool in_place = input.base == output.base;
    struct mm_span partial = input;
    struct mm_tree tree;

    mm_tree_init(&tree, schedule, input.size);
    for (int depth = tree.depth - 1; depth >= 0; depth--) {
        const struct mm_level *level = &tree.levels[depth];

        if (root == MM_EVERYONE) {
            mm_level_share(schedule, level, partial);
        } else if (schedule->rank != mm_range_head(level->range, root)) {
            mm_schedule_send(schedule, mm_range_head(level->range, root), partial);
            return;
        }

        const struct mm_span total =
            depth == 0 && !in_place ? output : mm_schedule_scratch(schedule, input);
        fold(schedule, collect(schedule, level, root, partial, total), level->parts, total);
        partial = total;
    }
    if (partial.base != output.base)
        deliver(schedule, partial, output);
}

/* Sends every other rank its block, and collects ours from all. */
static struct mm_span *exchange_slices(struct mm_schedule *schedule, const struct mm_span *blocks,
                                       struct mm_span last_place)
{
    const int rank = schedule->rank, size = schedule->size;
    const struct mm_level all = {{0, size}, size, rank};

    for (int step = 1; step < size; step++)
        mm_schedule_send(schedule, (rank + step) % size, blocks[(rank + step) % size]);
    return collect(schedule, &all, MM_EVERYONE, blocks[rank], last_place);
}

void mm_plan_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                            struct mm_span output)
{
    const bool in_place = blocks->base == output.base;
    const struct mm_span total = in_place ? mm_schedule_scratch(schedule, output) : output;

    fold(schedule, exchange_slices(schedule, blocks, total), schedule->size, total);
    if (in_place)
        deliver(schedule, total, output);
}

static void reduce_sliced(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                          int root)
{
    const int rank = schedule->rank;
    const struct mm_span *inputs = slice(schedule, input), *outputs = slice(schedule, output);

    if (!inputs || !outputs)
        return;

    const bool has_output = root == MM_EVERYONE || rank == root;
    const struct mm_span total =
        has_output ? outputs[rank] : mm_schedule_scratch(schedule, inputs[rank]);
    mm_plan_reduce_scatter(schedule, inputs, total);
    if (root == MM_EVERYONE)
        mm_plan_allgather(schedule, total, outputs, true);
    else
        mm_plan_gather(schedule, total, outputs, root);
}

void mm_plan_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                    int root)
{
    if (is_worth_slicing(schedule, input))
        reduce_sliced(schedule, input, output, root);
    else
        reduce_whole(schedule, input, output, root);
}

void mm_plan_allreduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output)
{
    mm_plan_reduce(schedule, input, output, MM_EVERYONE);
}

/* An allreduce in which each rank also gathers up the parts before its own. */
static void scan_whole(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                       bool exclusive)
{
    const struct mm_span prefix = mm_schedule_scratch(schedule, input);
    bool has_prefix = !exclusive;
    struct mm_span partial = input;
    struct mm_tree tree;

    if (has_prefix)
        mm_schedule_copy(schedule, input, prefix);
    mm_tree_init(&tree, schedule, input.size);
    for (int depth = tree.depth - 1; depth >= 0; depth--) {
        const struct mm_level *level = &tree.levels[depth];
        const struct mm_span total = mm_schedule_scratch(schedule, input);

        mm_level_share(schedule, level, partial);

        const struct mm_span *values = collect(schedule, level, MM_EVERYONE, partial, total);
        for (int part = level->own_part - 1; values && part >= 0; part--, has_prefix = true)
            (has_prefix ? mm_schedule_combine : mm_schedule_copy)(schedule, values[part], prefix);
        if (depth > 0)
            fold(schedule, values, level->parts, total);
        partial = total;
    }
    if (has_prefix)
        deliver(schedule, prefix, output);
}

static void scan_sliced(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                        bool exclusive)
{
    const int rank = schedule->rank, size = schedule->size, shift = exclusive ? 1 : 0;
    const struct mm_span *inputs = slice(schedule, input), *outputs = slice(schedule, output);

    if (!inputs || !outputs)
        return;

    struct mm_span *prefixes =
        exchange_slices(schedule, inputs, mm_schedule_scratch(schedule, inputs[rank]));
    if (!prefixes)
        return;
    prefixes[rank] = mm_schedule_scratch(schedule, inputs[rank]);
    mm_schedule_copy(schedule, inputs[rank], prefixes[rank]);
    for (int peer = 1; peer < size; peer++)
        mm_schedule_combine(schedule, prefixes[peer - 1], prefixes[peer]);

    if (input.base == output.base)
        mm_schedule_await(schedule, 0, schedule->count);
    for (int peer = shift; peer < size; peer++)
        if (peer != rank)
            mm_schedule_send(schedule, peer, prefixes[peer - shift]);
    if (rank >= shift)
        mm_plan_gather(schedule, prefixes[rank - shift], outputs, rank);
}

void mm_plan_scan(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                  bool exclusive)
{
    if (is_worth_slicing(schedule, input))
        scan_sliced(schedule, input, output, exclusive);
    else
        scan_whole(schedule, input, output, exclusive);
}
