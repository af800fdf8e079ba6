#include "minimpi/communicators/topology.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

static struct mm_topology *topology_new(int kind, size_t numbers)
{
    struct mm_topology *topology = malloc(sizeof *topology + numbers * sizeof(int));

    if (topology)
        *topology = (struct mm_topology){.references = 1, .kind = kind};
    return topology;
}

struct mm_topology *mm_grid_new(int ndims, const int *dims, const int *periods)
{
    struct mm_topology *grid = topology_new(MPI_CART, 4 * (size_t)ndims);

    if (!grid)
        return NULL;
    grid->cart.ndims = ndims;
    grid->cart.dims = grid->numbers;
    grid->cart.periods = grid->cart.dims + ndims;
    grid->sources = grid->destinations = grid->cart.periods + ndims;
    for (int i = 0; i < ndims; i++) {
        grid->cart.dims[i] = dims[i];
        grid->cart.periods[i] = periods[i] != 0;
    }
    return grid;
}

struct mm_topology *mm_graph_new(int nnodes, const int *index, const int *edges)
{
    const int nedges = nnodes > 0 ? index[nnodes - 1] : 0;
    struct mm_topology *graph = topology_new(MPI_GRAPH, (size_t)nnodes + nedges);

    if (!graph)
        return NULL;
    graph->graph.nnodes = nnodes;
    graph->graph.index = graph->numbers;
    graph->graph.edges = graph->numbers + nnodes;
    for (int i = 0; i < nnodes; i++)
        graph->graph.index[i] = index[i];
    for (int i = 0; i < nedges; i++)
        graph->graph.edges[i] = edges[i];
    return graph;
}

struct mm_topology *mm_distributed_graph_new(int indegree, int outdegree, bool is_weighted)
{
    struct mm_topology *graph = topology_new(MPI_DIST_GRAPH, 2 * ((size_t)indegree + outdegree));

    if (!graph)
        return NULL;
    graph->indegree = indegree;
    graph->outdegree = outdegree;
    graph->sources = graph->numbers;
    graph->destinations = graph->sources + indegree;
    graph->distributed.is_weighted = is_weighted;
    graph->distributed.source_weights = graph->destinations + outdegree;
    graph->distributed.destination_weights = graph->distributed.source_weights + indegree;
    return graph;
}

/* From one rank to the next along a dimension; for -1, the whole grid. */
static int stride_of(const struct mm_topology *grid, int dimension)
{
    int stride = 1;

    for (int later = dimension + 1; later < grid->cart.ndims; later++)
        stride *= grid->cart.dims[later];
    return stride;
}

int mm_topology_size(const struct mm_topology *topology)
{
    return topology->kind == MPI_CART ? stride_of(topology, -1) : topology->graph.nnodes;
}

void mm_topology_settle(struct mm_topology *topology, int rank)
{
    if (topology->kind == MPI_GRAPH) {
        topology->sources = topology->destinations =
            mm_graph_edges(topology, rank, &topology->indegree);
    } else {
        topology->indegree = 2 * topology->cart.ndims;
        for (int i = 0; i < topology->indegree; i++)
            topology->sources[i] = mm_grid_shift(topology, rank, i / 2, i % 2 ? 1 : -1);
    }
    topology->outdegree = topology->indegree;
}

int mm_grid_coordinate(const struct mm_topology *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % grid->cart.dims[dimension];
}

int mm_grid_shift(const struct mm_topology *grid, int rank, int dimension, int64_t steps)
{
    const int size = grid->cart.dims[dimension], from = mm_grid_coordinate(grid, rank, dimension);
    const int64_t to = from + steps;

    if (!grid->cart.periods[dimension] && (to < 0 || to >= size))
        return MPI_PROC_NULL;
    return rank + ((int)((to % size + size) % size) - from) * stride_of(grid, dimension);
}

int *mm_graph_edges(const struct mm_topology *graph, int rank, int *count)
{
    const int first = rank > 0 ? graph->graph.index[rank - 1] : 0;

    *count = graph->graph.index[rank] - first;
    return graph->graph.edges + first;
}

enum {
    DIVISOR_LIMIT = 1600, /* no int has more */
    FACTOR_LIMIT = 31,    /* of an int, the last of which is 1 */
};

struct search {
    int divisors[DIVISOR_LIMIT], divisor_count; /* ascending */
    int count, trial[FACTOR_LIMIT], *best;
    int spread; /* of the best, from its largest factor to its smallest */
};

static bool is_power_below(int base, int exponent, int64_t limit)
{
    int64_t power = 1;

    for (; exponent > 0 && power < limit; exponent--)
        power *= base;
    return power < limit;
}

/* Of two with the same spread, the one with the larger small factors is better. */
static void keep_if_better(struct search *search)
{
    int at = search->count - 1;
    const int spread = search->trial[0] - search->trial[at];

    while (at > 0 && search->trial[at] == search->best[at])
        at--;
    if (spread < search->spread ||
        (spread == search->spread && search->trial[at] > search->best[at])) {
        search->spread = spread;
        memcpy(search->best, search->trial, search->count * sizeof(int));
    }
}

/* Tries all ways to go on from `at` with factors that do not grow and could do better. */
// NOLINTNEXTLINE(misc-no-recursion): at most FACTOR_LIMIT deep
static void factorise(struct search *search, int at, int rest)
{
    const int left = search->count - at;

    if (left == 0) {
        keep_if_better(search);
        return;
    }
    for (int i = 0; i < search->divisor_count; i++) {
        const int factor = search->trial[at] = search->divisors[i];
        const int least = DG_MAX(search->trial[0] - search->spread, 1);

        if (factor > (at > 0 ? DG_MIN(search->trial[at - 1], rest) : rest))
            break;
        if (rest % factor == 0 && factor >= least && !is_power_below(factor, left, rest) &&
            is_power_below(least, left - 1, rest / factor + INT64_C(1)))
            factorise(search, at + 1, rest / factor);
    }
}

bool mm_factorise(int product, int count, int *factors)
{
    struct search search = {
        .count = DG_MIN(count, FACTOR_LIMIT), .best = factors, .spread = INT_MAX};

    if (count == 0)
        return product == 1;
    for (int divisor = 1; divisor <= product / divisor; divisor++)
        if (product % divisor == 0)
            search.divisors[search.divisor_count++] = divisor;
    for (int i = search.divisor_count - 1; i >= 0; i--)
        if (product / search.divisors[i] != search.divisors[i])
            search.divisors[search.divisor_count++] = product / search.divisors[i];
    for (int i = 0; i < count; i++)
        factors[i] = 1;
    factorise(&search, 0, product);
    return true;
}
