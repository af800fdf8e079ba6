#include "minimpi/topology.h"

#include <stdlib.h>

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
};

struct divisors {
    int count;
    int ascending[DIVISOR_LIMIT];
};

static bool can_reach(int product, int factor, int count)
{
    int64_t power = 1;

    for (; count > 0 && power < product; count--)
        power *= factor;
    return power >= product;
}

// NOLINTNEXTLINE(misc-no-recursion): each level at least halves the product
static bool factorise(const struct divisors *divisors, int product, int limit, int count,
                      int *factors)
{
    if (product == 1) {
        for (int i = 0; i < count; i++)
            factors[i] = 1;
        return true;
    }
    for (int i = 1; i < divisors->count && divisors->ascending[i] <= limit; i++) {
        const int factor = divisors->ascending[i];

        if (product % factor == 0 && can_reach(product, factor, count) &&
            factorise(divisors, product / factor, factor, count - 1, factors + 1)) {
            factors[0] = factor;
            return true;
        }
    }
    return false;
}

bool mm_factorise(int product, int count, int *factors)
{
    struct divisors divisors = {0};

    for (int divisor = 1; divisor <= product / divisor; divisor++)
        if (product % divisor == 0)
            divisors.ascending[divisors.count++] = divisor;
    for (int i = divisors.count - 1; i >= 0; i--)
        if (product / divisors.ascending[i] != divisors.ascending[i])
            divisors.ascending[divisors.count++] = product / divisors.ascending[i];
    return factorise(&divisors, product, product, count, factors);
}
