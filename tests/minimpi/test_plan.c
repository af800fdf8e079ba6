#include "testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/prng.h"
#include "minimpi/plan.h"
#include "rehearsal.h"

enum {
    RANK_LIMIT = 300,
};

/* The elements are maps x -> value * x + index, in a type with padding. Composing them is
 * associative but not commutative, so only rank order gives the right result. */
typedef struct mm_long_int element;

struct scene {
    int ranks, root;
    size_t count; /* of elements, in all or in a block */
    bool in_place;
    element *inputs[RANK_LIMIT], *outputs[RANK_LIMIT];
    struct mm_schedule schedules[RANK_LIMIT];
};

static element composed(element a, element b)
{
    const unsigned long factor = a.value;

    return (element){(long)(factor * b.value), (int)(factor * b.index + a.index)};
}

static void compose(const void *in, void *inout, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((element *)inout)[i] = composed(((const element *)in)[i], ((element *)inout)[i]);
}

static element value_of(int rank, size_t i)
{
    uint64_t seed = (uint64_t)rank << 32 | i;
    const uint64_t bits = dg_prng_next(&seed);

    return (element){(long)(bits | 1), (int)(bits >> 32)};
}

static void expect(element actual, element expected)
{
    if (actual.value != expected.value || actual.index != expected.index)
        fail_msg("an element is wrong");
}

static struct mm_span span(element *base, size_t first, size_t count)
{
    return mm_span_of(base + first, count, mm_type_find(MPI_LONG_INT));
}

static void set_up(struct scene *scene, size_t elements)
{
    for (int rank = 0; rank < scene->ranks; rank++) {
        scene->inputs[rank] = calloc(elements + 1, sizeof(element));
        scene->outputs[rank] =
            scene->in_place ? scene->inputs[rank] : calloc(elements + 1, sizeof(element));
        for (size_t i = 0; i < elements; i++)
            scene->inputs[rank][i] = value_of(rank, i);
        scene->schedules[rank] =
            (struct mm_schedule){.rank = rank, .size = scene->ranks, .kernel = compose};
    }
}

static struct rehearsal_cost perform(struct scene *scene)
{
    return rehearse(scene->schedules, scene->ranks, scene->count + scene->ranks + scene->root);
}

static void tear_down(struct scene *scene)
{
    for (int rank = 0; rank < scene->ranks; rank++) {
        free(scene->inputs[rank]);
        if (!scene->in_place)
            free(scene->outputs[rank]);
    }
}

static struct mm_span input_of(struct scene *scene, int rank)
{
    return span(scene->inputs[rank], 0, scene->count);
}

static struct mm_span output_of(struct scene *scene, int rank)
{
    return span(scene->outputs[rank], 0, scene->count);
}

static struct mm_span *blocks_of(struct scene *scene, int rank, element *base)
{
    struct mm_span *blocks =
        mm_schedule_allocate(&scene->schedules[rank], scene->ranks, sizeof *blocks);

    for (int i = 0; i < scene->ranks; i++)
        blocks[i] = span(base, i * scene->count, scene->count);
    return blocks;
}

static element reduction_of(int ranks, size_t i)
{
    element total = value_of(0, i);

    for (int rank = 1; rank < ranks; rank++)
        total = composed(total, value_of(rank, i));
    return total;
}

static struct rehearsal_cost broadcast(struct scene *scene)
{
    set_up(scene, scene->count);
    for (int rank = 0; rank < scene->ranks; rank++)
        mm_plan_broadcast(&scene->schedules[rank], input_of(scene, rank), scene->root);

    const struct rehearsal_cost cost = perform(scene);
    for (int rank = 0; rank < scene->ranks; rank++)
        for (size_t i = 0; i < scene->count; i++)
            expect(scene->inputs[rank][i], value_of(scene->root, i));
    tear_down(scene);
    return cost;
}

static struct rehearsal_cost reduce(struct scene *scene)
{
    set_up(scene, scene->count);
    for (int rank = 0; rank < scene->ranks; rank++) {
        struct mm_span output = output_of(scene, rank);

        if (rank != scene->root)
            output.base = NULL;
        mm_plan_reduce(&scene->schedules[rank], input_of(scene, rank), output, scene->root);
    }

    const struct rehearsal_cost cost = perform(scene);
    for (size_t i = 0; i < scene->count; i++)
        expect(scene->outputs[scene->root][i], reduction_of(scene->ranks, i));
    tear_down(scene);
    return cost;
}

static struct rehearsal_cost allreduce(struct scene *scene)
{
    set_up(scene, scene->count);
    for (int rank = 0; rank < scene->ranks; rank++)
        mm_plan_allreduce(&scene->schedules[rank], input_of(scene, rank), output_of(scene, rank));

    const struct rehearsal_cost cost = perform(scene);
    for (size_t i = 0; i < scene->count; i++) {
        const element total = reduction_of(scene->ranks, i);

        for (int rank = 0; rank < scene->ranks; rank++)
            expect(scene->outputs[rank][i], total);
    }
    tear_down(scene);
    return cost;
}

/* Exclusive if the root is odd. */
static struct rehearsal_cost scan(struct scene *scene)
{
    const int shift = scene->root % 2;

    set_up(scene, scene->count);
    for (int rank = 0; rank < scene->ranks; rank++)
        mm_plan_scan(&scene->schedules[rank], input_of(scene, rank), output_of(scene, rank), shift);

    const struct rehearsal_cost cost = perform(scene);
    for (size_t i = 0; i < scene->count; i++) {
        element prefix = value_of(0, i);

        if (shift)
            expect(scene->outputs[0][i], scene->in_place ? prefix : (element){0});
        for (int rank = shift; rank < scene->ranks; rank++) {
            expect(scene->outputs[rank][i], prefix);
            prefix = composed(prefix, value_of(rank + 1 - shift, i));
        }
    }
    tear_down(scene);
    return cost;
}

/* With adjacent blocks if the root is even. */
static struct rehearsal_cost allgather(struct scene *scene)
{
    set_up(scene, scene->count * scene->ranks);
    for (int rank = 0; rank < scene->ranks; rank++)
        mm_plan_allgather(&scene->schedules[rank],
                          blocks_of(scene, rank, scene->inputs[rank])[rank],
                          blocks_of(scene, rank, scene->outputs[rank]), scene->root % 2 == 0);

    const struct rehearsal_cost cost = perform(scene);
    for (int rank = 0; rank < scene->ranks; rank++)
        for (size_t i = 0; i < scene->count * scene->ranks; i++)
            expect(scene->outputs[rank][i], value_of((int)(i / scene->count), i));
    tear_down(scene);
    return cost;
}

static struct rehearsal_cost alltoall(struct scene *scene)
{
    set_up(scene, scene->count * scene->ranks);
    for (int rank = 0; rank < scene->ranks; rank++) {
        const struct mm_span *outputs = blocks_of(scene, rank, scene->outputs[rank]);

        mm_plan_alltoall(&scene->schedules[rank],
                         scene->in_place ? outputs : blocks_of(scene, rank, scene->inputs[rank]),
                         outputs);
    }

    const struct rehearsal_cost cost = perform(scene);
    for (int rank = 0; rank < scene->ranks; rank++)
        for (size_t i = 0; i < scene->count * scene->ranks; i++)
            expect(scene->outputs[rank][i],
                   value_of((int)(i / scene->count), rank * scene->count + i % scene->count));
    tear_down(scene);
    return cost;
}

typedef struct rehearsal_cost collective(struct scene *scene);

static struct rehearsal_cost cost_of(collective *run, int ranks, size_t count)
{
    return run(&(struct scene){.ranks = ranks, .count = count});
}

/* Counts that get the widest tree, narrow trees, and the algorithm for large data. */
static const size_t all_counts[] = {0, 1, 7, 1001, 6001}, block_counts[] = {0, 1, 7};

static void try_shapes(collective *run, const size_t *counts, size_t count_of_counts)
{
    static const int sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 10, 16, 17, 18, 33, 100};

    for (const int *ranks = sizes; ranks < sizes + DG_LENGTH(sizes); ranks++) {
        for (const size_t *count = counts; count < counts + count_of_counts; count++) {
            const bool is_cheap = *count * *ranks < 1000 && *ranks < 20;
            const int stride =
                is_cheap ? 1 : DG_MAX(*ranks - 2, 1) | 1; /* an even and an odd root */

            if (*count * *ranks > 62000)
                continue;
            for (int root = 0; root < *ranks; root += stride)
                for (int in_place = 0; in_place < 2; in_place++)
                    run(&(struct scene){
                        .ranks = *ranks, .root = root, .count = *count, .in_place = in_place});
        }
    }
}

static void broadcast_is_right_for_all_shapes(void **state)
{
    (void)state;
    try_shapes(broadcast, all_counts, DG_LENGTH(all_counts));
    cost_of(broadcast, 100, 2000);
    cost_of(broadcast, 18, 30001);
}

static void reductions_keep_rank_order_for_all_shapes(void **state)
{
    (void)state;
    try_shapes(reduce, all_counts, DG_LENGTH(all_counts));
    try_shapes(allreduce, all_counts, DG_LENGTH(all_counts));
    try_shapes(scan, all_counts, DG_LENGTH(all_counts));
    cost_of(allreduce, 17, 2001); /* sliced, with an allgather of two rounds */
}

static void exchanges_are_right_for_all_shapes(void **state)
{
    (void)state;
    try_shapes(allgather, block_counts, DG_LENGTH(block_counts));
    try_shapes(alltoall, block_counts, DG_LENGTH(block_counts));
}

static void small_data_takes_one_round_up_to_16_ranks_and_two_up_to_256(void **state)
{
    collective *const runs[] = {broadcast, reduce, allreduce, scan, allgather};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(runs); i++) {
        assert_int_equal(cost_of(runs[i], 16, 1).rounds, 1);
        assert_int_equal(cost_of(runs[i], 256, 1).rounds, 2);
        assert_in_range(cost_of(runs[i], 257, 1).most_peers, 1, 30);
    }
}

/* Some rank must send the data once in a broadcast, and nearly twice in an allreduce. */
static void large_data_crosses_each_link_about_as_often_as_it_must(void **state)
{
    const size_t count = 30000, bytes = count * (sizeof(long) + sizeof(int));

    (void)state;
    assert_int_equal(cost_of(broadcast, 4, count).most_bytes, bytes);
    assert_int_equal(cost_of(broadcast, 9, count).most_bytes, bytes);
    assert_in_range(cost_of(broadcast, 32, count).most_bytes, bytes, bytes * 6 / 5);
    assert_int_equal(cost_of(allreduce, 4, count).most_bytes, bytes * 3 / 2);
    assert_int_equal(cost_of(allreduce, 4, count).rounds, 2);
    assert_in_range(cost_of(allreduce, 32, count).most_bytes, bytes, bytes * 21 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broadcast_is_right_for_all_shapes),
        cmocka_unit_test(reductions_keep_rank_order_for_all_shapes),
        cmocka_unit_test(exchanges_are_right_for_all_shapes),
        cmocka_unit_test(small_data_takes_one_round_up_to_16_ranks_and_two_up_to_256),
        cmocka_unit_test(large_data_crosses_each_link_about_as_often_as_it_must),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
