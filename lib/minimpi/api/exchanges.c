/* The collectives that move data without combining it. */
#include "minimpi/api/collective_blocks.h"

static const struct mm_span *check_for_each_peer(struct mm_collective *collective,
                                                 const struct mm_blocks *blocks)
{
    return mm_check_blocks(collective, blocks, collective->call.comm->peers->size);
}

static bool is_in_place(const struct mm_collective *collective, const struct mm_blocks *blocks)
{
    return blocks->buffer == MPI_IN_PLACE && !mm_collective_is_inter(collective);
}

/* This rank's single block. Where it has all blocks, MPI_IN_PLACE means its own among them. */
static bool check_own(struct mm_collective *collective, const struct mm_blocks *own,
                      const struct mm_span *all, struct mm_span *data)
{
    if (!all || mm_collective_is_inter(collective))
        return mm_check_block(collective, own, data);

    const struct mm_span *among = &all[collective->schedule.rank];
    if (own->buffer != MPI_IN_PLACE)
        return mm_check_block(collective, own, data) && mm_check_apart(collective, data, among);
    *data = *among;
    return true;
}

/* The arguments of a gather or a scatter, as far as they concern this rank. */
struct rooted {
    const struct mm_span *all;
    struct mm_span own;
};

/* Returns whether there is anything to do. */
static bool check_rooted(struct mm_collective *collective, const struct mm_blocks *own,
                         const struct mm_blocks *all, int root, struct rooted *data)
{
    const struct mm_duties duties = mm_check_root(collective, root);

    *data = (struct rooted){.all = duties.as_root ? check_for_each_peer(collective, all) : NULL};
    if (duties.as_root && !data->all)
        return false;
    return duties.as_member ? check_own(collective, own, data->all, &data->own) : duties.as_root;
}

static void barrier(struct mm_collective *collective)
{
    const struct mm_span nothing = mm_span_of_bytes(NULL, 0);

    if (!mm_collective_recall(collective, &nothing, NULL, 0))
        (mm_collective_is_inter(collective) ? mm_plan_inter_barrier
                                            : mm_plan_barrier)(&collective->schedule);
}

static void broadcast(struct mm_collective *collective, const struct mm_blocks *block, int root)
{
    const struct mm_duties duties = mm_check_root(collective, root);
    struct mm_span data;

    if ((duties.as_root || duties.as_member) && mm_check_block(collective, block, &data) &&
        !mm_collective_recall(collective, &data, NULL, root))
        (mm_collective_is_inter(collective) ? mm_plan_inter_broadcast
                                            : mm_plan_broadcast)(&collective->schedule, data, root);
}

static void gather(struct mm_collective *collective, const struct mm_blocks *sent,
                   const struct mm_blocks *received, int root)
{
    struct rooted data;

    if (!check_rooted(collective, sent, received, root, &data))
        return;
    if (mm_collective_is_inter(collective))
        mm_plan_inter_gather(&collective->schedule, data.own, data.all, root);
    else
        mm_plan_gather(&collective->schedule, data.own, data.all, root,
                       received->kind == MM_EQUAL_BLOCKS);
}

static void scatter(struct mm_collective *collective, const struct mm_blocks *sent,
                    const struct mm_blocks *received, int root)
{
    struct rooted data;

    if (!check_rooted(collective, received, sent, root, &data))
        return;
    if (mm_collective_is_inter(collective))
        mm_plan_inter_scatter(&collective->schedule, data.all, data.own, root);
    else
        mm_plan_scatter(&collective->schedule, data.all, data.own, root,
                        sent->kind == MM_EQUAL_BLOCKS);
}

static void allgather(struct mm_collective *collective, const struct mm_blocks *sent,
                      const struct mm_blocks *received)
{
    const struct mm_span *outputs = check_for_each_peer(collective, received);
    struct mm_span input;

    if (outputs && check_own(collective, sent, outputs, &input))
        (mm_collective_is_inter(collective) ? mm_plan_inter_allgather : mm_plan_allgather)(
            &collective->schedule, input, outputs);
}

static void alltoall(struct mm_collective *collective, const struct mm_blocks *sent,
                     const struct mm_blocks *received)
{
    const struct mm_span *outputs = check_for_each_peer(collective, received);
    const struct mm_span *inputs =
        outputs && !is_in_place(collective, sent) ? check_for_each_peer(collective, sent) : outputs;

    if (!inputs || (inputs != outputs && !mm_check_apart(collective, inputs, outputs)))
        return;
    if (mm_collective_is_inter(collective))
        mm_plan_inter_alltoall(&collective->schedule, inputs, outputs);
    else
        mm_plan_alltoall(&collective->schedule, inputs, outputs, received->kind == MM_EQUAL_BLOCKS);
}

#define BCAST(Count, Displacement) void *buffer, Count count, MPI_Datatype datatype, int root
#define ROOTED(Count, Displacement) MM_EQUAL_PARAMETERS(Count, Displacement), int root
#define GATHERV(Count, Displacement) MM_GATHERV_PARAMETERS(Count, Displacement), int root
#define SCATTERV(Count, Displacement)                                           \
    const void *sendbuf, const Count sendcounts[], const Displacement displs[], \
        MPI_Datatype sendtype, void *recvbuf, Count recvcount, MPI_Datatype recvtype, int root

MM_THREE_FORMS(Barrier, Ibarrier, Barrier_init, barrier(&collective), MPI_Comm comm);
MM_SIX_FORMS(Bcast, Ibcast, BCAST, broadcast(&collective, MM_EQUAL(buffer, count, datatype), root));
MM_SIX_FORMS(Gather, Igather, ROOTED, gather(&collective, MM_SENT_EQUAL, MM_RECEIVED_EQUAL, root));
MM_SIX_FORMS(Gatherv, Igatherv, GATHERV,
             gather(&collective, MM_SENT_EQUAL, MM_VARYING(recvbuf, recvcounts, displs, recvtype),
                    root));
MM_SIX_FORMS(Scatter, Iscatter, ROOTED,
             scatter(&collective, MM_SENT_EQUAL, MM_RECEIVED_EQUAL, root));
MM_SIX_FORMS(Scatterv, Iscatterv, SCATTERV,
             scatter(&collective, MM_VARYING(sendbuf, sendcounts, displs, sendtype),
                     MM_RECEIVED_EQUAL, root));
MM_SIX_FORMS(Allgather, Iallgather, MM_EQUAL_PARAMETERS,
             allgather(&collective, MM_SENT_EQUAL, MM_RECEIVED_EQUAL));
MM_SIX_FORMS(Allgatherv, Iallgatherv, MM_GATHERV_PARAMETERS,
             allgather(&collective, MM_SENT_EQUAL,
                       MM_VARYING(recvbuf, recvcounts, displs, recvtype)));
MM_SIX_FORMS(Alltoall, Ialltoall, MM_EQUAL_PARAMETERS,
             alltoall(&collective, MM_SENT_EQUAL, MM_RECEIVED_EQUAL));
MM_SIX_FORMS(Alltoallv, Ialltoallv, MM_ALLTOALLV_PARAMETERS,
             alltoall(&collective, MM_VARYING(sendbuf, sendcounts, sdispls, sendtype),
                      MM_VARYING(recvbuf, recvcounts, rdispls, recvtype)));
MM_SIX_FORMS(Alltoallw, Ialltoallw, MM_ALLTOALLW_PARAMETERS,
             alltoall(&collective, MM_TYPED(sendbuf, sendcounts, sdispls, sendtypes),
                      MM_TYPED(recvbuf, recvcounts, rdispls, recvtypes)));
