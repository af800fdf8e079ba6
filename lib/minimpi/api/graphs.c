/* Graph topologies, of which every rank knows the whole. */
#include "minimpi/api/topologies.h"

static bool check_graph(struct mm_call *call, int nnodes, const int *index, const int *edges)
{
    bool valid = mm_check_intra(call) && mm_check_array(call, nnodes, "nnodes", index, "index") &&
                 MM_REQUIRE(call, nnodes <= call->comm->group->size, MPI_ERR_ARG,
                            "nnodes is %d, but the communicator has %d ranks", nnodes,
                            call->comm->group->size);
    int nedges = 0;

    for (int i = 0; valid && i < nnodes; nedges = index[i++])
        valid = MM_REQUIRE(call, index[i] >= nedges, MPI_ERR_ARG,
                           "index[%d] is %d, which is less than %d", i, index[i], nedges);
    valid = valid && mm_check_array(call, nedges, "index", edges, "edges");
    for (int i = 0; valid && i < nedges; i++)
        valid = MM_REQUIRE(call, edges[i] >= 0 && edges[i] < nnodes, MPI_ERR_ARG,
                           "edges[%d] is %d, but nnodes is %d", i, edges[i], nnodes);
    return valid;
}

int PMPI_Graph_create(MPI_Comm comm_old, int nnodes, const int indx[], const int edges[],
                      int reorder, MPI_Comm *comm_graph)
{
    struct mm_call call = MM_CALL;

    if (mm_begin_creation(&call, comm_old, comm_graph) && check_graph(&call, nnodes, indx, edges))
        mm_create_with_topology(&call, mm_graph_new(nnodes, indx, edges), reorder, comm_graph);
    return call.error;
}
MM_ALIAS(Graph_create);

int PMPI_Graph_map(MPI_Comm comm, int nnodes, const int indx[], const int edges[], int *newrank)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && check_graph(&call, nnodes, indx, edges))
        mm_map_topology(&call, mm_graph_new(nnodes, indx, edges), newrank);
    return call.error;
}
MM_ALIAS(Graph_map);

static int count_edges(const struct mm_topology *graph)
{
    return graph->graph.index[graph->graph.nnodes - 1];
}

int PMPI_Graphdims_get(MPI_Comm comm, int *nnodes, int *nedges)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *graph;

    if (!mm_check_topology(&call, comm, MPI_GRAPH, &graph))
        return call.error;
    mm_answer(&call, nnodes, "nnodes", graph->graph.nnodes);
    return mm_answer(&call, nedges, "nedges", count_edges(graph));
}
MM_ALIAS(Graphdims_get);

int PMPI_Graph_get(MPI_Comm comm, int maxindex, int maxedges, int indx[], int edges[])
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *graph;

    if (mm_check_topology(&call, comm, MPI_GRAPH, &graph) &&
        mm_answer_list(&call, indx, "index", maxindex, "maxindex", graph->graph.index,
                       graph->graph.nnodes))
        mm_answer_list(&call, edges, "edges", maxedges, "maxedges", graph->graph.edges,
                       count_edges(graph));
    return call.error;
}
MM_ALIAS(Graph_get);

/* NULL after an error. */
static const int *neighbours_of(struct mm_call *call, MPI_Comm comm, int rank, int *count)
{
    const struct mm_topology *graph;

    if (!mm_check_topology(call, comm, MPI_GRAPH, &graph) ||
        !mm_check_rank(call, rank, "rank", MPI_ERR_RANK))
        return NULL;
    return mm_graph_edges(graph, rank, count);
}

int PMPI_Graph_neighbors_count(MPI_Comm comm, int rank, int *nneighbors)
{
    struct mm_call call = MM_CALL;
    int count;

    return neighbours_of(&call, comm, rank, &count)
               ? mm_answer(&call, nneighbors, "nneighbors", count)
               : call.error;
}
MM_ALIAS(Graph_neighbors_count);

int PMPI_Graph_neighbors(MPI_Comm comm, int rank, int maxneighbors, int neighbors[])
{
    struct mm_call call = MM_CALL;
    int count;
    const int *ranks = neighbours_of(&call, comm, rank, &count);

    if (ranks)
        mm_answer_list(&call, neighbors, "neighbors", maxneighbors, "maxneighbors", ranks, count);
    return call.error;
}
MM_ALIAS(Graph_neighbors);
