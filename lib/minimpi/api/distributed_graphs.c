/* Graph topologies of which each rank knows its own edges. */
#include "minimpi/api/topologies.h"

static bool check_ranks(struct mm_call *call, int count, const char *count_name, const int *ranks,
                        const char *name)
{
    bool valid = mm_check_array(call, count, count_name, ranks, name);

    for (int i = 0; valid && i < count; i++)
        valid = MM_REQUIRE(call, ranks[i] >= 0 && ranks[i] < call->comm->group->size, MPI_ERR_RANK,
                           "%s[%d] is %d, but the communicator has ranks 0 to %d", name, i,
                           ranks[i], call->comm->group->size - 1);
    return valid;
}

static bool check_weights(struct mm_call *call, int count, const int *weights, const char *name)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return true;

    bool valid = MM_REQUIRE(call, weights && weights != MPI_WEIGHTS_EMPTY, MPI_ERR_ARG,
                            "%s is empty, but there are edges", name);
    for (int i = 0; valid && i < count; i++)
        valid = MM_REQUIRE(call, weights[i] >= 0, MPI_ERR_ARG, "%s[%d] is %d, which is negative",
                           name, i, weights[i]);
    return valid;
}

static int weight_at(const int *weights, int index)
{
    return weights == MPI_UNWEIGHTED ? 1 : weights[index];
}

int PMPI_Dist_graph_create_adjacent(MPI_Comm comm_old, int indegree, const int sources[],
                                    const int *sourceweights, int outdegree,
                                    const int destinations[], const int *destweights, MPI_Info info,
                                    int reorder, MPI_Comm *comm_dist_graph)
{
    struct mm_call call = MM_CALL;

    if (!mm_begin_creation(&call, comm_old, comm_dist_graph) || !mm_check_intra(&call) ||
        !mm_check_hints(&call, info) ||
        !check_ranks(&call, indegree, "indegree", sources, "sources") ||
        !check_ranks(&call, outdegree, "outdegree", destinations, "destinations") ||
        !check_weights(&call, indegree, sourceweights, "sourceweights") ||
        !check_weights(&call, outdegree, destweights, "destweights"))
        return call.error;

    struct mm_topology *graph =
        mm_distributed_graph_new(indegree, outdegree, sourceweights != MPI_UNWEIGHTED);
    if (!mm_check_memory(&call, graph))
        return call.error;
    for (int i = 0; i < indegree; i++) {
        graph->sources[i] = sources[i];
        graph->distributed.source_weights[i] = weight_at(sourceweights, i);
    }
    for (int i = 0; i < outdegree; i++) {
        graph->destinations[i] = destinations[i];
        graph->distributed.destination_weights[i] = weight_at(destweights, i);
    }
    mm_create_distributed(&call, graph, reorder, comm_dist_graph);
    return call.error;
}
MM_ALIAS(Dist_graph_create_adjacent);

/* One end of an edge, for the rank at that end. */
struct end {
    int owner, order, is_outgoing, neighbour, weight;
};

enum {
    INTS_PER_END = sizeof(struct end) / sizeof(int),
    EDGE_LIMIT = INT_MAX / 2 / INTS_PER_END, /* that one rank names */
};

struct ends {
    struct end *list;
    int count;
};

static int by_owner(const void *left, const void *right)
{
    const struct end *a = left, *b = right;

    return a->owner != b->owner ? a->owner - b->owner : a->order - b->order;
}

static bool check_edges(struct mm_call *call, int n, const int *sources, const int *degrees,
                        const int *destinations, const int *weights, int *count)
{
    bool valid = check_ranks(call, n, "n", sources, "sources") &&
                 mm_check_array(call, n, "n", degrees, "degrees");

    *count = 0;
    for (int i = 0; valid && i < n; i++) {
        valid = MM_REQUIRE(call, degrees[i] >= 0, MPI_ERR_ARG,
                           "degrees[%d] is %d, which is negative", i, degrees[i]) &&
                MM_REQUIRE(call, degrees[i] <= EDGE_LIMIT - *count, MPI_ERR_ARG,
                           "the degrees add up to more than %d edges: have other ranks name some",
                           EDGE_LIMIT);
        *count += valid ? degrees[i] : 0;
    }
    return valid && check_ranks(call, *count, "degrees", destinations, "destinations") &&
           check_weights(call, *count, weights, "weights");
}

/* Sends each end to its owner. */
static bool deal_ends(struct mm_call *call, struct ends given, struct ends *own)
{
    const size_t size = call->comm->group->size;
    int *sendcounts = calloc(4 * (size + 1), sizeof *sendcounts);

    if (!mm_check_memory(call, sendcounts))
        return false;

    int *recvcounts = sendcounts + size, *sdispls = recvcounts + size,
        *rdispls = sdispls + size + 1;
    qsort(given.list, given.count, sizeof *given.list, by_owner);
    for (int i = 0; i < given.count; i++)
        sendcounts[given.list[i].owner] += INTS_PER_END;
    call->error = PMPI_Alltoall(sendcounts, 1, MPI_INT, recvcounts, 1, MPI_INT, call->comm->handle);
    for (size_t rank = 0; rank < size; rank++) {
        sdispls[rank + 1] = sdispls[rank] + sendcounts[rank];
        if (__builtin_add_overflow(rdispls[rank], recvcounts[rank], &rdispls[rank + 1]))
            mm_fail_job("%s: this rank has more than %d edges: merge those with the same ends",
                        call->name, INT_MAX / INTS_PER_END);
    }
    own->count = rdispls[size] / INTS_PER_END;
    own->list = calloc(own->count + 1, sizeof *own->list);
    if (!call->error && mm_check_memory(call, own->list))
        call->error = PMPI_Alltoallv(given.list, sendcounts, sdispls, MPI_INT, own->list,
                                     recvcounts, rdispls, MPI_INT, call->comm->handle);
    free(sendcounts);
    return !call->error;
}

static void create_from_ends(struct mm_call *call, struct ends own, bool is_weighted, bool reorder,
                             MPI_Comm *newcomm)
{
    int in = 0, out = 0;

    for (int i = 0; i < own.count; i++)
        out += own.list[i].is_outgoing;

    struct mm_topology *graph = mm_distributed_graph_new(own.count - out, out, is_weighted);
    if (!mm_check_memory(call, graph))
        return;
    out = 0;
    for (const struct end *end = own.list; end < own.list + own.count; end++) {
        if (end->is_outgoing) {
            graph->destinations[out] = end->neighbour;
            graph->distributed.destination_weights[out++] = end->weight;
        } else {
            graph->sources[in] = end->neighbour;
            graph->distributed.source_weights[in++] = end->weight;
        }
    }
    mm_create_distributed(call, graph, reorder, newcomm);
}

int PMPI_Dist_graph_create(MPI_Comm comm_old, int n, const int sources[], const int degrees[],
                           const int destinations[], const int *weights, MPI_Info info, int reorder,
                           MPI_Comm *comm_dist_graph)
{
    struct mm_call call = MM_CALL;
    int count;

    if (!mm_begin_creation(&call, comm_old, comm_dist_graph) || !mm_check_intra(&call) ||
        !mm_check_hints(&call, info) ||
        !check_edges(&call, n, sources, degrees, destinations, weights, &count))
        return call.error;

    struct ends given = {calloc(2 * (size_t)count + 1, sizeof *given.list), 0}, own = {0};
    if (!mm_check_memory(&call, given.list))
        return call.error;
    for (int i = 0, edge = 0; i < n; i++) {
        for (const int stop = edge + degrees[i]; edge < stop; edge++) {
            const int weight = weight_at(weights, edge);

            given.list[given.count++] =
                (struct end){sources[i], edge, true, destinations[edge], weight};
            given.list[given.count++] =
                (struct end){destinations[edge], edge, false, sources[i], weight};
        }
    }
    if (deal_ends(&call, given, &own))
        create_from_ends(&call, own, weights != MPI_UNWEIGHTED, reorder, comm_dist_graph);
    free(given.list);
    free(own.list);
    return call.error;
}
MM_ALIAS(Dist_graph_create);

int PMPI_Dist_graph_neighbors_count(MPI_Comm comm, int *indegree, int *outdegree, int *weighted)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *graph;

    if (!mm_check_topology(&call, comm, MPI_DIST_GRAPH, &graph))
        return call.error;
    mm_answer(&call, indegree, "indegree", graph->indegree);
    mm_answer(&call, outdegree, "outdegree", graph->outdegree);
    return mm_answer(&call, weighted, "weighted", graph->distributed.is_weighted);
}
MM_ALIAS(Dist_graph_neighbors_count);

int PMPI_Dist_graph_neighbors(MPI_Comm comm, int maxindegree, int sources[], int *sourceweights,
                              int maxoutdegree, int destinations[], int *destweights)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *graph;

    if (!mm_check_topology(&call, comm, MPI_DIST_GRAPH, &graph) ||
        !mm_answer_list(&call, sources, "sources", maxindegree, "maxindegree", graph->sources,
                        graph->indegree) ||
        !mm_answer_list(&call, destinations, "destinations", maxoutdegree, "maxoutdegree",
                        graph->destinations, graph->outdegree) ||
        !graph->distributed.is_weighted)
        return call.error;
    if (sourceweights != MPI_UNWEIGHTED)
        mm_answer_list(&call, sourceweights, "sourceweights", maxindegree, "maxindegree",
                       graph->distributed.source_weights, graph->indegree);
    if (destweights != MPI_UNWEIGHTED)
        mm_answer_list(&call, destweights, "destweights", maxoutdegree, "maxoutdegree",
                       graph->distributed.destination_weights, graph->outdegree);
    return call.error;
}
MM_ALIAS(Dist_graph_neighbors);
