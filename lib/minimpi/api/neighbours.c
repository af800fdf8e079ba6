/* The collectives between the neighbours of a topology. */
#include "minimpi/api/collective_blocks.h"

static bool check_topology(struct mm_collective *collective, struct mm_neighbourhood *around)
{
    const struct mm_topology *topology = collective->call.comm->topology;

    if (!MM_REQUIRE(&collective->call, topology, MPI_ERR_TOPOLOGY,
                    "comm has no topology; make one by MPI_Cart_create or MPI_Dist_graph_create"))
        return false;
    *around =
        (struct mm_neighbourhood){topology->sources, topology->destinations, topology->indegree,
                                  topology->outdegree, topology->kind == MPI_CART};
    return true;
}

/* The one block, as often as there are destinations. */
static const struct mm_span *check_repeated(struct mm_collective *collective,
                                            const struct mm_blocks *block, int count)
{
    struct mm_span *spans = mm_schedule_allocate(&collective->schedule, count, sizeof *spans);

    if (!mm_check_memory(&collective->call, spans) ||
        (count > 0 && !mm_check_block(collective, block, spans)))
        return NULL;
    for (int i = 1; i < count; i++)
        spans[i] = spans[0];
    return spans;
}

typedef const struct mm_span *input_check(struct mm_collective *collective,
                                          const struct mm_blocks *blocks, int count);

static void exchange(struct mm_collective *collective, input_check *check_inputs,
                     const struct mm_blocks *sent, const struct mm_blocks *received)
{
    struct mm_neighbourhood around;

    if (!check_topology(collective, &around))
        return;

    const struct mm_span *inputs = check_inputs(collective, sent, around.destination_count);
    const struct mm_span *outputs =
        inputs ? mm_check_blocks(collective, received, around.source_count) : NULL;
    if (outputs)
        mm_plan_neighbours(&collective->schedule, &around, inputs, outputs);
}

#define ALLTOALLW(Count, Displacement) MM_ALLTOALLW_PARAMETERS(Count, MPI_Aint)

MM_SIX_FORMS(Neighbor_allgather, Ineighbor_allgather, MM_EQUAL_PARAMETERS,
             exchange(&collective, check_repeated, MM_SENT_EQUAL, MM_RECEIVED_EQUAL));
MM_SIX_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv, MM_GATHERV_PARAMETERS,
             exchange(&collective, check_repeated, MM_SENT_EQUAL,
                      MM_VARYING(recvbuf, recvcounts, displs, recvtype)));
MM_SIX_FORMS(Neighbor_alltoall, Ineighbor_alltoall, MM_EQUAL_PARAMETERS,
             exchange(&collective, mm_check_blocks, MM_SENT_EQUAL, MM_RECEIVED_EQUAL));
MM_SIX_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv, MM_ALLTOALLV_PARAMETERS,
             exchange(&collective, mm_check_blocks,
                      MM_VARYING(sendbuf, sendcounts, sdispls, sendtype),
                      MM_VARYING(recvbuf, recvcounts, rdispls, recvtype)));
MM_SIX_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw, ALLTOALLW,
             exchange(&collective, mm_check_blocks,
                      MM_TYPED(sendbuf, sendcounts, sdispls, sendtypes),
                      MM_TYPED(recvbuf, recvcounts, rdispls, recvtypes)));
