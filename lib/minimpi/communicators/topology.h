/* The shapes of topologies, without I/O. */
#ifndef DESKGRID_MINIMPI_COMMUNICATORS_TOPOLOGY_H
#define DESKGRID_MINIMPI_COMMUNICATORS_TOPOLOGY_H

#include "minimpi/communicators/comm.h"

/* These give NULL if out of memory. The first two have no neighbours until mm_topology_settle. */
struct mm_topology *mm_grid_new(int ndims, const int *dims, const int *periods);
struct mm_topology *mm_graph_new(int nnodes, const int *index, const int *edges);
/* The caller fills in the neighbours and their weights. */
struct mm_topology *mm_distributed_graph_new(int indegree, int outdegree, bool is_weighted);

/* The ranks that a grid or a graph has. */
int mm_topology_size(const struct mm_topology *topology);

/* Lists the neighbours of the rank that the topology belongs to. */
void mm_topology_settle(struct mm_topology *topology, int rank);

int mm_grid_coordinate(const struct mm_topology *grid, int rank, int dimension);
/* The rank so many steps along a dimension, or MPI_PROC_NULL beyond the edge. */
int mm_grid_shift(const struct mm_topology *grid, int rank, int dimension, int64_t steps);

/* Returns where a rank's edges begin. */
int *mm_graph_edges(const struct mm_topology *graph, int rank, int *count);

/* Writes `count` factors of `product`, largest first, with the least difference between the first
 * and the last. Returns false if there are none. */
bool mm_factorise(int product, int count, int *factors);

#endif
