/* The mutation that was published with CID: each step makes between 1 and n random swaps, n being
 * the number of ranks, and keeps them only if the cost falls. A rank may swap with a free slot. */
#include <errno.h>

#include "base/arena.h"
#include "base/prng.h"
#include "placement/effort.h"
#include "placement/method.h"

enum {
    DEFAULT_STEPS = 10000,
    DEFAULT_WORK = 1000 * 1000 * 1000,
    WORK_PER_ITEM = 10,
};

struct swap {
    size_t rank, slot;
};

struct mutation {
    const struct dg_problem *problem;
    size_t *host_of; /* the ranks' hosts, and then those of the free slots */
    size_t slot_count;
    struct swap *swaps;
    double cost;
    uint64_t random;
};

static void apply(const struct mutation *mutation, struct swap swap)
{
    const size_t host = mutation->host_of[swap.rank];

    mutation->host_of[swap.rank] = mutation->host_of[swap.slot];
    mutation->host_of[swap.slot] = host;
}

static void step(struct mutation *mutation)
{
    const size_t ranks = mutation->problem->graph.ranks;
    size_t count = 1 + dg_prng_below(&mutation->random, ranks);

    for (size_t i = 0; i < count; i++) {
        mutation->swaps[i].rank = dg_prng_below(&mutation->random, ranks);
        mutation->swaps[i].slot = dg_prng_below(&mutation->random, mutation->slot_count);
        apply(mutation, mutation->swaps[i]);
    }

    const double cost = dg_problem_cost(mutation->problem, mutation->host_of);
    if (cost < mutation->cost)
        mutation->cost = cost;
    else
        while (count > 0)
            apply(mutation, mutation->swaps[--count]);
}

static void take_steps(struct mutation *mutation)
{
    const struct dg_problem *problem = mutation->problem;
    const struct dg_graph *graph = &problem->graph;
    const double work = WORK_PER_ITEM * (double)(graph->ranks + graph->first[graph->ranks]);
    const double steps = problem->options.iterations ? (double)problem->options.iterations
                                                     : DG_MIN(DEFAULT_STEPS, DEFAULT_WORK / work);
    struct dg_effort effort = {&problem->options, .budget = steps * work};

    mutation->cost = dg_problem_cost(problem, mutation->host_of);
    for (dg_effort_spend(&effort, 0); effort.used < 1; dg_effort_spend(&effort, work))
        step(mutation);
}

static size_t usable_slots(const struct dg_problem *problem, size_t host)
{
    return DG_MIN(problem->hosts->slots[host], problem->graph.ranks);
}

static int mutate(const struct dg_problem *problem, size_t *host_of)
{
    const size_t ranks = problem->graph.ranks, hosts = problem->hosts->count;
    struct mutation mutation = {problem, .random = ~problem->options.seed};
    struct dg_arena arena = {0};
    size_t *taken = dg_arena_array(&arena, hosts, sizeof *taken);

    for (size_t host = 0; host < hosts; host++)
        mutation.slot_count += usable_slots(problem, host);
    mutation.host_of = dg_arena_array(&arena, mutation.slot_count, sizeof *mutation.host_of);
    mutation.swaps = dg_arena_array(&arena, ranks, sizeof *mutation.swaps);

    const int rc = arena.failed ? -ENOMEM : 0;
    if (rc == 0 && ranks > 0 && mutation.slot_count > 1) {
        size_t slot = 0;

        for (; slot < ranks; slot++)
            taken[mutation.host_of[slot] = host_of[slot]]++;
        for (size_t host = 0; host < hosts; host++)
            for (; taken[host] < usable_slots(problem, host); taken[host]++)
                mutation.host_of[slot++] = host;
        take_steps(&mutation);
        for (size_t rank = 0; rank < ranks; rank++)
            host_of[rank] = mutation.host_of[rank];
    }
    dg_arena_free(&arena);
    return rc;
}

int dg_place_mutate_cid(const struct dg_problem *problem, size_t *host_of)
{
    const int rc = dg_place_cid(problem, host_of);

    return rc < 0 ? rc : mutate(problem, host_of);
}

int dg_place_mutate_random(const struct dg_problem *problem, size_t *host_of)
{
    const int rc = dg_place_random(problem, host_of);

    return rc < 0 ? rc : mutate(problem, host_of);
}
