/* Reductions. Small data goes up one tree whole. Large data is cut into slices, which go up the
 * same tree under different heads, so that all ranks share the work and the traffic. */
#include "minimpi/collectives/fold.h"
#include "minimpi/collectives/plan.h"

/* A reduction as a number of folds, each with its part of the output. */
struct slicing {
    struct mm_tree tree;
    int count;
    struct mm_fold *folds;
    struct mm_news *outputs;
};

static bool make_room(struct slicing *slicing, int count)
{
    struct mm_schedule *schedule = slicing->tree.schedule;

    slicing->count = count;
    slicing->folds = mm_schedule_allocate(schedule, count, sizeof *slicing->folds);
    slicing->outputs = mm_schedule_allocate(schedule, count, sizeof *slicing->outputs);
    return slicing->folds && slicing->outputs;
}

/* Enough for every part of every level to head one, and the same number for each part at the top,
 * where it matters most. */
static int count_slices(const struct mm_tier *top, size_t elements)
{
    const int width = DG_MIN(top->widest, MM_WIDTH_LIMIT);
    int count = width;

    for (const struct mm_tier *tier = top; tier; tier = tier->below)
        while (count < DG_MIN(tier->widest, MM_WIDTH_LIMIT))
            count += width;
    return (int)DG_MIN((size_t)count, elements);
}

static bool slice_up(struct slicing *slicing, struct mm_span input, struct mm_span output)
{
    const size_t elements = mm_span_count(&input);

    if (!make_room(slicing, count_slices(slicing->tree.shape.top, elements)))
        return false;

    const size_t each = elements / slicing->count, longer = elements % slicing->count;
    for (size_t i = 0, offset = 0; i < (size_t)slicing->count; i++) {
        const size_t size = (each + (i < longer)) * input.type->size;
        const struct mm_focus focus = {MM_NO_ROOT, (int)i};

        slicing->folds[i] =
            (struct mm_fold){.input = mm_span_cut(input, offset, size), .focus = focus};
        slicing->outputs[i] =
            (struct mm_news){.data = mm_span_cut(output, offset, size), .focus = focus};
        offset += size;
    }
    return true;
}

static bool keep_whole(struct slicing *slicing, struct mm_span input, struct mm_span output,
                       int root)
{
    const struct mm_tree *tree = &slicing->tree;
    const struct mm_focus focus = {root, 0};

    if (!make_room(slicing, 1))
        return false;
    /* An equal may have its result before the others have its input. */
    if (mm_span_is_at(&input, &output) && tree->depth > 0 &&
        mm_level_role(tree, tree->levels, focus).kind == MM_EQUAL) {
        input = mm_schedule_scratch(tree->schedule, output);
        mm_schedule_copy(tree->schedule, output, input);
    }
    slicing->folds[0] = (struct mm_fold){.input = input, .focus = focus};
    slicing->outputs[0] = (struct mm_news){.data = output, .focus = focus};
    return true;
}

/* Returns false if there is nothing to do, or no memory. */
static bool choose_slicing(struct slicing *slicing, struct mm_schedule *schedule,
                           struct mm_span input, struct mm_span output, int root, bool is_ordered)
{
    struct mm_load load = {.bytes = input.size, .is_ordered = is_ordered, .returns = true};

    if (input.size == 0)
        return false;

    /* Slices have to come together again even for one root. */
    const struct mm_shape sliced = mm_shape_sliced(schedule->layout, load);
    load.returns = root == MM_NO_ROOT;

    const struct mm_shape whole = mm_shape_whole(schedule->layout, load);
    /* Slices also spare every rank combining all of the data, and the memory for that. */
    const uint64_t handicap_ns = load.returns ? whole.time_ns / 8 : 0;
    if (sliced.time_ns >= whole.time_ns + handicap_ns || mm_span_count(&input) < MM_WIDTH_LIMIT)
        return mm_tree_init(&slicing->tree, schedule, whole, load.returns) &&
               keep_whole(slicing, input, output, root);
    if (!mm_tree_init(&slicing->tree, schedule, sliced, false))
        return false;
    slicing->tree.sink = root;
    return slice_up(slicing, input, output);
}

/* Leaves each total in the output of the ranks that work it out. */
static bool fold_into_outputs(struct slicing *slicing)
{
    for (int i = 0; i < slicing->count; i++)
        if (!mm_span_is_at(&slicing->folds[i].input, &slicing->outputs[i].data))
            slicing->folds[i].place = &slicing->outputs[i].data;
    if (!mm_fold_up(&slicing->tree, slicing->folds, slicing->count))
        return false;
    for (int i = 0; i < slicing->count; i++) {
        const struct mm_span *total = mm_fold_total(&slicing->folds[i]);

        if (total)
            mm_schedule_copy(slicing->tree.schedule, *total, slicing->outputs[i].data);
    }
    return true;
}

void mm_plan_allreduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output)
{
    struct slicing slicing;

    if (choose_slicing(&slicing, schedule, input, output, MM_NO_ROOT,
                       !schedule->operation.is_exact) &&
        fold_into_outputs(&slicing))
        mm_tree_spread(&slicing.tree, slicing.outputs, slicing.count);
}

static void collect_totals(struct slicing *slicing)
{
    struct mm_schedule *schedule = slicing->tree.schedule;

    if (!fold_into_outputs(slicing))
        return;
    for (int i = 0; i < slicing->count; i++)
        if (!mm_fold_total(&slicing->folds[i]))
            mm_schedule_receive(schedule, mm_tree_head(&slicing->tree, slicing->folds[i].focus),
                                slicing->outputs[i].data);
}

static void send_totals(struct slicing *slicing, int root)
{
    if (!mm_fold_up(&slicing->tree, slicing->folds, slicing->count))
        return;
    for (int i = 0; i < slicing->count; i++) {
        const struct mm_span *total = mm_fold_total(&slicing->folds[i]);

        if (total)
            mm_schedule_send(slicing->tree.schedule, root, *total);
    }
}

void mm_plan_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                    int root)
{
    const bool is_root = schedule->rank == root;
    struct slicing slicing;

    if (!choose_slicing(&slicing, schedule, input, is_root ? output : input, root,
                        !schedule->operation.is_exact))
        return;
    if (is_root)
        collect_totals(&slicing);
    else
        send_totals(&slicing, root);
}

void mm_plan_scan(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                  bool exclusive)
{
    struct slicing slicing;

    if (!choose_slicing(&slicing, schedule, input, output, MM_NO_ROOT, true))
        return;
    for (int i = 0; i < slicing.count; i++)
        slicing.folds[i].keeps_order = true;
    if (!mm_fold_up(&slicing.tree, slicing.folds, slicing.count) ||
        !mm_fold_down(&slicing.tree, slicing.folds, slicing.count))
        return;
    for (int i = 0; i < slicing.count; i++) {
        const struct mm_span *prefix = mm_fold_prefix(&slicing.tree, &slicing.folds[i]);
        const struct mm_span result = slicing.outputs[i].data;

        if (!exclusive)
            mm_schedule_copy(schedule, slicing.folds[i].input, result);
        if (prefix)
            (exclusive ? mm_schedule_copy : mm_schedule_combine)(schedule, *prefix, result);
    }
}

/* Each block is a slice whose root is its owner. */
static void reduce_blocks(struct mm_schedule *schedule, struct mm_shape shape,
                          const struct mm_span *blocks, struct mm_span output)
{
    const bool in_place = output.base == blocks->base;
    struct mm_fold *folds = mm_schedule_allocate(schedule, schedule->size, sizeof *folds);
    struct mm_fold *own = NULL;
    struct mm_tree tree;
    int count = 0;

    if (!folds || !mm_tree_init(&tree, schedule, shape, false))
        return;
    for (int rank = 0; rank < schedule->size; rank++) {
        if (blocks[rank].size == 0)
            continue;
        folds[count] = (struct mm_fold){.input = blocks[rank],
                                        .focus = {rank, schedule->layout->position_of[rank]},
                                        .place = in_place ? NULL : &output};
        own = rank == schedule->rank ? &folds[count] : own;
        count++;
    }
    if (!mm_fold_up(&tree, folds, count) || !own)
        return;
    if (in_place)
        mm_schedule_await_all(schedule, 0);
    mm_schedule_copy(schedule, *mm_fold_total(own), output);
}

void mm_plan_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                            struct mm_span output)
{
    const struct mm_layout *layout = schedule->layout;
    const struct mm_span *own = &blocks[schedule->rank], *last = &blocks[schedule->size - 1];
    const struct mm_span input = mm_span_cut(*blocks, 0, last->offset + last->size);
    struct mm_load load = {.bytes = input.size, .is_ordered = !schedule->operation.is_exact};
    const struct mm_shape sliced = mm_shape_sliced(layout, load);

    load.returns = true;
    if (sliced.time_ns + layout->size * layout->tiers[MM_RANK_TIER].link.overhead_ns <=
        mm_shape_whole(layout, load).time_ns) {
        reduce_blocks(schedule, sliced, blocks, output);
        return;
    }

    const struct mm_span total = mm_schedule_scratch(schedule, input);
    mm_plan_allreduce(schedule, input, total);
    mm_schedule_await_all(schedule, 0);
    mm_schedule_copy(schedule, mm_span_cut(total, own->offset, own->size), output);
}
