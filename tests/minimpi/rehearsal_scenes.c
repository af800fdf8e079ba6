#include "rehearsal_scenes.h"

#include "testing.h"

#include <stdlib.h>

#include "base/prng.h"
#include "minimpi/collectives/plan.h"

/* A type with padding. */
typedef struct mm_long_int element;

struct player {
    element *input, *output;
    struct mm_schedule *schedule;
};

struct stage {
    const struct scene *scene;
    int ranks;
    size_t *starts; /* of each rank's block, and the end */
    struct player *players;
    struct mm_schedule *schedules;
    struct mm_layout *layouts[2]; /* of two groups */
};

#define EACH_RANK(rank, stage) for (int(rank) = 0; (rank) < (stage).ranks; (rank)++)

static element value_of(uint64_t rank, uint64_t i)
{
    uint64_t seed = rank << 32 ^ i;
    const uint64_t bits = dg_prng_next(&seed);

    return (element){(long)(bits >> 12), (int)(bits & 0xffff)};
}

/* Neither commutative nor associative. */
static element mixed(element a, element b)
{
    return value_of(a.value, 3 * b.value + a.index - b.index);
}

static element added(element a, element b)
{
    return (element){a.value + b.value, a.index + b.index};
}

static void mix(const void *in, void *inout, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((element *)inout)[i] = mixed(((const element *)in)[i], ((element *)inout)[i]);
}

static void add(const void *in, void *inout, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((element *)inout)[i] = added(((const element *)in)[i], ((element *)inout)[i]);
}

static element combined(const struct scene *scene, element a, element b)
{
    return scene->is_exact ? added(a, b) : mixed(a, b);
}

/* The formula of docs/collectives.md, which knows nothing of the grid. */
static int lower_half(int size)
{
    if (size == 2)
        return 1;
    return size % 2 ? (size + 1) / 2 : 2 * lower_half(size / 2);
}

static element total_of(const struct scene *scene, int first, int size, size_t i)
{
    if (size == 1)
        return value_of(first, i);

    const int lower = lower_half(size);
    return combined(scene, total_of(scene, first, lower, i),
                    total_of(scene, first + lower, size - lower, i));
}

/* Of the ranks before `rank`, which is not 0. */
static element prefix_of(const struct scene *scene, int rank, size_t i)
{
    element prefix = {0};

    for (int first = 0, size = scene->grid->ranks; first < rank;) {
        const int lower = lower_half(size);

        if (rank < first + lower) {
            size = lower;
            continue;
        }

        const element total = total_of(scene, first, lower, i);
        prefix = first == 0 ? total : combined(scene, prefix, total);
        first += lower;
        size -= lower;
    }
    return prefix;
}

static void expect(element actual, element expected)
{
    if (actual.value != expected.value || actual.index != expected.index)
        fail_msg("an element is wrong");
}

static struct mm_span span(element *base, size_t first, size_t count)
{
    return mm_span_cut(mm_span_of(base, 0, mm_type_find(MPI_LONG_INT)), first * ELEMENT_SIZE,
                       count * ELEMENT_SIZE);
}

static size_t block_length(const struct scene *scene, int rank)
{
    if (!scene->varies)
        return scene->count;
    return rank == scene->root && rank % 2 ? 20 * scene->count : scene->count * (rank * 7 % 4) / 3;
}

static struct mm_schedule schedule_of(const struct stage *stage, int rank)
{
    const struct scene *scene = stage->scene;
    struct mm_schedule schedule = {
        .rank = rank,
        .size = stage->ranks,
        .layout = scene->grid->layout,
        .operation = {scene->is_exact ? add : mix, .is_exact = scene->is_exact},
    };

    if (scene->split) {
        schedule.layout = stage->layouts[rank >= scene->split];
        schedule.rank = rank < scene->split ? rank : rank - scene->split;
        schedule.size = schedule.layout->size;
        schedule.remote_size = stage->ranks - schedule.size;
    }
    return schedule;
}

/* Rank r's input is value_of(r, i). */
static struct stage set_up(const struct scene *scene, bool has_blocks)
{
    struct stage stage = {.scene = scene, .ranks = scene->grid->ranks};

    stage.starts = test_calloc(stage.ranks + 1, sizeof *stage.starts);
    stage.players = test_calloc(stage.ranks, sizeof *stage.players);
    stage.schedules = test_calloc(stage.ranks, sizeof *stage.schedules);
    if (scene->split) {
        stage.layouts[0] = grid_layout(scene->grid, 0, scene->split);
        stage.layouts[1] = grid_layout(scene->grid, scene->split, stage.ranks - scene->split);
    }
    EACH_RANK (rank, stage)
        stage.starts[rank + 1] = stage.starts[rank] + block_length(scene, rank);

    const size_t count = has_blocks ? stage.starts[stage.ranks] : scene->count;
    EACH_RANK (rank, stage) {
        element *input = calloc(2 * count + 2, sizeof *input);

        for (size_t i = 0; i < count; i++)
            input[i] = value_of(rank, i);
        stage.schedules[rank] = schedule_of(&stage, rank);
        stage.players[rank] = (struct player){input, scene->in_place ? input : input + count + 1,
                                              &stage.schedules[rank]};
    }
    return stage;
}

static struct rehearsal_cost perform(const struct stage *stage)
{
    const struct scene *scene = stage->scene;

    return rehearse(stage->schedules, stage->ranks, scene->count + scene->root, scene->side_of);
}

static struct rehearsal_cost tear_down(struct stage *stage, struct rehearsal_cost cost)
{
    EACH_RANK (rank, *stage)
        free(stage->players[rank].input);
    test_free(stage->starts);
    test_free(stage->players);
    test_free(stage->schedules);
    free(stage->layouts[0]);
    free(stage->layouts[1]);
    return cost;
}

static struct mm_span input_of(const struct stage *stage, int rank)
{
    return span(stage->players[rank].input, 0, stage->scene->count);
}

static struct mm_span output_of(const struct stage *stage, int rank)
{
    return span(stage->players[rank].output, 0, stage->scene->count);
}

static struct mm_span block_in(const struct stage *stage, element *base, int rank)
{
    return span(base, stage->starts[rank], block_length(stage->scene, rank));
}

static struct mm_span *blocks_in(const struct stage *stage, int rank, element *base)
{
    struct mm_span *blocks =
        mm_schedule_allocate(&stage->schedules[rank], stage->ranks, sizeof *blocks);

    EACH_RANK (peer, *stage)
        blocks[peer] = block_in(stage, base, peer);
    return blocks;
}

static void expect_block(const struct stage *stage, int rank, int block, int from)
{
    for (size_t i = stage->starts[block]; i < stage->starts[block + 1]; i++)
        expect(stage->players[rank].output[i], value_of(from, i));
}

static struct rehearsal_cost barrier(const struct scene *scene, void (*plan)(struct mm_schedule *))
{
    struct stage stage = set_up(scene, false);

    EACH_RANK (rank, stage)
        plan(&stage.schedules[rank]);

    const struct rehearsal_cost cost = perform(&stage);
    assert_true(cost.all_heard_all);
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_barrier(const struct scene *scene)
{
    return barrier(scene, mm_plan_barrier);
}

struct rehearsal_cost play_inter_barrier(const struct scene *scene)
{
    return barrier(scene, mm_plan_inter_barrier);
}

struct rehearsal_cost play_broadcast(const struct scene *scene)
{
    struct stage stage = set_up(scene, false);

    EACH_RANK (rank, stage)
        mm_plan_broadcast(&stage.schedules[rank], input_of(&stage, rank), scene->root);

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        for (size_t i = 0; i < scene->count; i++)
            expect(stage.players[rank].input[i], value_of(scene->root, i));
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_gather(const struct scene *scene)
{
    struct stage stage = set_up(scene, true);

    EACH_RANK (rank, stage) {
        const struct player *player = &stage.players[rank];

        mm_plan_gather(player->schedule, block_in(&stage, player->input, rank),
                       rank == scene->root ? blocks_in(&stage, rank, player->output) : NULL,
                       scene->root, !scene->varies);
    }

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        expect_block(&stage, scene->root, rank, rank);
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_scatter(const struct scene *scene)
{
    struct stage stage = set_up(scene, true);

    EACH_RANK (rank, stage) {
        const struct player *player = &stage.players[rank];

        mm_plan_scatter(player->schedule,
                        rank == scene->root ? blocks_in(&stage, rank, player->input) : NULL,
                        block_in(&stage, player->output, rank), scene->root, !scene->varies);
    }

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        expect_block(&stage, rank, rank, scene->root);
    return tear_down(&stage, cost);
}

static bool are_apart(const struct scene *scene, int a, int b)
{
    return (a < scene->split) != (b < scene->split);
}

static struct rehearsal_cost allgather(const struct scene *scene,
                                       void (*plan)(struct mm_schedule *, struct mm_span,
                                                    const struct mm_span *))
{
    struct stage stage = set_up(scene, true);

    EACH_RANK (rank, stage) {
        const struct player *player = &stage.players[rank];

        plan(player->schedule, block_in(&stage, player->input, rank),
             blocks_in(&stage, rank, player->output) + (rank < scene->split ? scene->split : 0));
    }

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        EACH_RANK (peer, stage)
            if (!scene->split || are_apart(scene, rank, peer))
                expect_block(&stage, rank, peer, peer);
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_allgather(const struct scene *scene)
{
    return allgather(scene, mm_plan_allgather);
}

struct rehearsal_cost play_inter_allgather(const struct scene *scene)
{
    return allgather(scene, mm_plan_inter_allgather);
}

struct rehearsal_cost play_alltoall(const struct scene *scene)
{
    struct scene equal = *scene;

    equal.varies = false;

    struct stage stage = set_up(&equal, true);
    EACH_RANK (rank, stage) {
        const struct mm_span *outputs = blocks_in(&stage, rank, stage.players[rank].output);

        mm_plan_alltoall(&stage.schedules[rank],
                         scene->in_place ? outputs
                                         : blocks_in(&stage, rank, stage.players[rank].input),
                         outputs, !scene->varies);
    }

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        for (size_t i = 0; i < stage.starts[stage.ranks]; i++)
            expect(stage.players[rank].output[i],
                   value_of(i / scene->count, stage.starts[rank] + i % scene->count));
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_reduce(const struct scene *scene)
{
    struct stage stage = set_up(scene, false);

    EACH_RANK (rank, stage)
        mm_plan_reduce(&stage.schedules[rank], input_of(&stage, rank),
                       rank == scene->root ? output_of(&stage, rank) : (struct mm_span){0},
                       scene->root);

    const struct rehearsal_cost cost = perform(&stage);
    for (size_t i = 0; i < scene->count; i++)
        expect(stage.players[scene->root].output[i], total_of(scene, 0, stage.ranks, i));
    return tear_down(&stage, cost);
}

static struct rehearsal_cost allreduce(const struct scene *scene,
                                       void (*plan)(struct mm_schedule *, struct mm_span,
                                                    struct mm_span))
{
    struct stage stage = set_up(scene, false);

    EACH_RANK (rank, stage)
        plan(&stage.schedules[rank], input_of(&stage, rank), output_of(&stage, rank));

    const struct rehearsal_cost cost = perform(&stage);
    for (size_t i = 0; i < scene->count; i++) {
        const element first = total_of(scene, 0, scene->split ? scene->split : stage.ranks, i);
        const element second = total_of(scene, scene->split, stage.ranks - scene->split, i);

        EACH_RANK (rank, stage)
            expect(stage.players[rank].output[i], rank < scene->split ? second : first);
    }
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_allreduce(const struct scene *scene)
{
    return allreduce(scene, mm_plan_allreduce);
}

struct rehearsal_cost play_inter_allreduce(const struct scene *scene)
{
    return allreduce(scene, mm_plan_inter_allreduce);
}

struct rehearsal_cost play_reduce_scatter(const struct scene *scene)
{
    struct stage stage = set_up(scene, true);

    EACH_RANK (rank, stage) {
        const struct player *player = &stage.players[rank];

        mm_plan_reduce_scatter(player->schedule, blocks_in(&stage, rank, player->input),
                               span(player->output, 0, block_length(scene, rank)));
    }

    const struct rehearsal_cost cost = perform(&stage);
    EACH_RANK (rank, stage)
        for (size_t i = 0; i < block_length(scene, rank); i++)
            expect(stage.players[rank].output[i],
                   total_of(scene, 0, stage.ranks, stage.starts[rank] + i));
    return tear_down(&stage, cost);
}

static struct rehearsal_cost scan(const struct scene *scene, bool exclusive)
{
    struct stage stage = set_up(scene, false);

    EACH_RANK (rank, stage)
        mm_plan_scan(&stage.schedules[rank], input_of(&stage, rank), output_of(&stage, rank),
                     exclusive);

    const struct rehearsal_cost cost = perform(&stage);
    for (size_t i = 0; i < scene->count; i += 1 + i / 64) {
        expect(stage.players[0].output[i],
               exclusive && !scene->in_place ? (element){0} : value_of(0, i));
        for (int rank = 1; rank < stage.ranks; rank++) {
            const element prefix = prefix_of(scene, rank, i);

            expect(stage.players[rank].output[i],
                   exclusive ? prefix : combined(scene, prefix, value_of(rank, i)));
        }
    }
    return tear_down(&stage, cost);
}

struct rehearsal_cost play_scan(const struct scene *scene)
{
    return scan(scene, false);
}

struct rehearsal_cost play_exscan(const struct scene *scene)
{
    return scan(scene, true);
}
