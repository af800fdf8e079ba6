/* The collectives that move blocks between ranks. No block has to travel twice in a gather, a
 * scatter or an all-to-all, so sending directly takes both the fewest rounds and the fewest bytes.
 */
#include "minimpi/plan.h"
#include "minimpi/tree.h"

void mm_plan_barrier(struct mm_schedule *schedule)
{
    const struct mm_span nothing = mm_span_of_bytes(NULL, 0);
    struct mm_tree tree;

    mm_tree_init(&tree, schedule, 0);
    for (int depth = tree.depth - 1; depth >= 0; depth--) {
        const struct mm_level *level = &tree.levels[depth];

        mm_level_share(schedule, level, nothing);

        const size_t first_receive = schedule->count;
        for (int part = 0; part < level->parts; part++)
            if (part != level->own_part)
                mm_schedule_receive(schedule, mm_level_source(schedule, level, part, MM_EVERYONE),
                                    nothing);
        if (depth > 0)
            mm_schedule_await(schedule, first_receive, schedule->count);
    }
}

void mm_plan_gather(struct mm_schedule *schedule, struct mm_span input,
                    const struct mm_span *blocks, int root)
{
    if (schedule->rank != root) {
        mm_schedule_send(schedule, root, input);
        return;
    }
    for (int peer = 0; peer < schedule->size; peer++)
        if (peer != root)
            mm_schedule_receive(schedule, peer, blocks[peer]);
    mm_schedule_copy(schedule, input, blocks[root]);
}

void mm_plan_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                     struct mm_span output, int root)
{
    if (schedule->rank != root) {
        mm_schedule_receive(schedule, root, output);
        return;
    }
    for (int peer = 0; peer < schedule->size; peer++)
        if (peer != root)
            mm_schedule_send(schedule, peer, blocks[peer]);
    mm_schedule_copy(schedule, blocks[root], output);
}

/* The next message for the blocks of a range, which it shortens. */
static struct mm_span take_blocks(const struct mm_span *blocks, struct mm_range *range,
                                  bool adjacent)
{
    struct mm_span message = blocks[range->first];
    const int count = adjacent ? range->size : 1;

    for (int i = 1; i < count; i++)
        message.size += blocks[range->first + i].size;
    range->first += count;
    range->size -= count;
    return message;
}

/* In a butterfly each rank receives each block once, however wide it is. */
void mm_plan_allgather(struct mm_schedule *schedule, struct mm_span input,
                       const struct mm_span *blocks, bool adjacent)
{
    struct mm_tree tree;

    mm_schedule_copy(schedule, input, blocks[schedule->rank]);
    mm_tree_init(&tree, schedule, 0);
    for (int depth = tree.depth - 1; depth >= 0; depth--) {
        const struct mm_level *level = &tree.levels[depth];

        for (struct mm_range own = mm_level_part(level, level->own_part); own.size > 0;)
            mm_level_share(schedule, level, take_blocks(blocks, &own, adjacent));

        const size_t first_receive = schedule->count;
        for (int part = 0; part < level->parts; part++) {
            const int source = mm_level_source(schedule, level, part, MM_EVERYONE);
            struct mm_range other = mm_level_part(level, part);

            while (part != level->own_part && other.size > 0)
                mm_schedule_receive(schedule, source, take_blocks(blocks, &other, adjacent));
        }
        if (depth > 0)
            mm_schedule_await(schedule, first_receive, schedule->count);
    }
}

/* Empty blocks are not sent, so a sparse exchange opens only the connections that it needs. */
void mm_plan_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                      const struct mm_span *outputs)
{
    const int rank = schedule->rank, size = schedule->size;

    for (int step = 1; step < size; step++) {
        const int peer = (rank + step) % size;
        struct mm_span block = inputs[peer];

        if (block.size == 0)
            continue;
        if (inputs == outputs) {
            block = mm_schedule_scratch(schedule, block);
            mm_schedule_copy(schedule, inputs[peer], block);
        }
        mm_schedule_send(schedule, peer, block);
    }
    for (int peer = 0; peer < size; peer++)
        if (peer != rank && outputs[peer].size > 0)
            mm_schedule_receive(schedule, peer, outputs[peer]);
    mm_schedule_copy(schedule, inputs[rank], outputs[rank]);
}
