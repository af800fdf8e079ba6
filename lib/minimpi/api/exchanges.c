/* The collectives that move data without combining it. Arguments that the standard calls
 * insignificant on a rank are not looked at there. */
#include "minimpi/api/collective.h"

/* The program's arguments for one block. */
struct block {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
};

/* The same for one block for each rank: `count` elements each and adjacent, unless they vary. */
struct layout {
    const void *buffer;
    MPI_Datatype datatype;
    MPI_Count count;
    const struct mm_names *names;
    const char *displacements_name; /* NULL unless they vary */
    const int *counts, *displacements;
};

static struct layout regular(const struct mm_names *names, const void *buffer, MPI_Count count,
                             MPI_Datatype datatype)
{
    return (struct layout){.buffer = buffer, .datatype = datatype, .count = count, .names = names};
}

static struct layout varying(const struct mm_names *names, const void *buffer, const int *counts,
                             const char *displacements_name, const int *displacements,
                             MPI_Datatype datatype)
{
    return (struct layout){buffer, datatype, 0, names, displacements_name, counts, displacements};
}

static const struct mm_names sendbuf_v_names = {"sendbuf", "an entry of sendcounts", "sendtype"};
static const struct mm_names recvbuf_v_names = {"recvbuf", "an entry of recvcounts", "recvtype"};

static bool check_arrays(struct mm_call *call, const struct layout *layout)
{
    return mm_check_pointer(call, layout->counts,
                            layout->names == &sendbuf_v_names ? "sendcounts" : "recvcounts") &&
           mm_check_pointer(call, layout->displacements, layout->displacements_name);
}

/* Returns a span for each rank, or NULL after an error. */
static const struct mm_span *check_layout(struct mm_collective *collective,
                                          const struct layout *layout)
{
    struct mm_call *call = &collective->call;
    const int ranks = collective->schedule.size;
    const bool varies = layout->displacements_name != NULL;
    struct mm_span *blocks = mm_schedule_allocate(&collective->schedule, ranks, sizeof *blocks);

    if (!mm_check_memory(call, blocks) || (varies && !check_arrays(call, layout)))
        return NULL;
    for (int rank = 0; rank < ranks; rank++) {
        const MPI_Count count = varies ? layout->counts[rank] : layout->count;

        if (!mm_check_data(call, layout->names, layout->buffer, count, layout->datatype,
                           &blocks[rank]))
            return NULL;
        if (count > 0)
            blocks[rank].base += (varies ? layout->displacements[rank] : rank * count) *
                                 (ptrdiff_t)blocks[rank].type->extent;
    }
    return blocks;
}

/* This rank's single block. Where it has all blocks, MPI_IN_PLACE means its own among them. */
static bool check_block(struct mm_collective *collective, const struct mm_names *names,
                        const struct block *block, const struct mm_span *blocks,
                        struct mm_span *data)
{
    if (blocks && block->buffer == MPI_IN_PLACE) {
        *data = blocks[collective->schedule.rank];
        return true;
    }
    return mm_check_data(&collective->call, names, block->buffer, block->count, block->datatype,
                         data);
}

/* Begins a gather or a scatter. *blocks is NULL except on the root. */
static bool begin_with_blocks(struct mm_collective *collective, MPI_Comm comm, int root,
                              const struct layout *layout, const struct mm_span **blocks)
{
    if (!mm_collective_begin_rooted(collective, comm, root))
        return false;
    *blocks = collective->schedule.rank == root ? check_layout(collective, layout) : NULL;
    return collective->call.error == MPI_SUCCESS;
}

static int gather(struct mm_collective *collective, struct block send, struct layout receive,
                  int root, MPI_Comm comm)
{
    const struct mm_span *blocks;
    struct mm_span input;

    if (begin_with_blocks(collective, comm, root, &receive, &blocks) &&
        check_block(collective, &mm_sendbuf_names, &send, blocks, &input))
        mm_plan_gather(&collective->schedule, input, blocks, root);
    return mm_collective_finish(collective);
}

static int scatter(struct mm_collective *collective, struct layout send, struct block receive,
                   int root, MPI_Comm comm)
{
    const struct mm_span *blocks;
    struct mm_span output;

    if (begin_with_blocks(collective, comm, root, &send, &blocks) &&
        check_block(collective, &mm_recvbuf_names, &receive, blocks, &output))
        mm_plan_scatter(&collective->schedule, blocks, output, root);
    return mm_collective_finish(collective);
}

static int allgather(struct mm_collective *collective, struct block send, struct layout receive,
                     MPI_Comm comm)
{
    const struct mm_span *blocks =
        mm_collective_begin(collective, comm) ? check_layout(collective, &receive) : NULL;
    struct mm_span input;

    if (blocks && check_block(collective, &mm_sendbuf_names, &send, blocks, &input))
        mm_plan_allgather(&collective->schedule, input, blocks, !receive.displacements_name);
    return mm_collective_finish(collective);
}

static int alltoall(struct mm_collective *collective, struct layout send, struct layout receive,
                    MPI_Comm comm)
{
    const struct mm_span *outputs =
        mm_collective_begin(collective, comm) ? check_layout(collective, &receive) : NULL;
    const struct mm_span *inputs =
        outputs && send.buffer != MPI_IN_PLACE ? check_layout(collective, &send) : outputs;

    if (inputs)
        mm_plan_alltoall(&collective->schedule, inputs, outputs);
    return mm_collective_finish(collective);
}

int PMPI_Barrier(MPI_Comm comm)
{
    struct mm_collective collective = MM_COLLECTIVE;

    if (mm_collective_begin(&collective, comm))
        mm_plan_barrier(&collective.schedule);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Barrier);

int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    static const struct mm_names names = {"buffer", "count", "datatype"};
    struct mm_collective collective = MM_COLLECTIVE;
    struct mm_span data;

    if (mm_collective_begin_rooted(&collective, comm, root) &&
        mm_check_data(&collective.call, &names, buffer, count, datatype, &data))
        mm_plan_broadcast(&collective.schedule, data, root);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Bcast);

int PMPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather(&MM_COLLECTIVE, (struct block){sendbuf, sendcount, sendtype},
                  regular(&mm_recvbuf_names, recvbuf, recvcount, recvtype), root, comm);
}
MM_ALIAS(Gather);

int PMPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                 MPI_Comm comm)
{
    return gather(&MM_COLLECTIVE, (struct block){sendbuf, sendcount, sendtype},
                  varying(&recvbuf_v_names, recvbuf, recvcounts, "displs", displs, recvtype), root,
                  comm);
}
MM_ALIAS(Gatherv);

int PMPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return scatter(&MM_COLLECTIVE, regular(&mm_sendbuf_names, sendbuf, sendcount, sendtype),
                   (struct block){recvbuf, recvcount, recvtype}, root, comm);
}
MM_ALIAS(Scatter);

int PMPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                  MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                  int root, MPI_Comm comm)
{
    return scatter(&MM_COLLECTIVE,
                   varying(&sendbuf_v_names, sendbuf, sendcounts, "displs", displs, sendtype),
                   (struct block){recvbuf, recvcount, recvtype}, root, comm);
}
MM_ALIAS(Scatterv);

int PMPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return allgather(&MM_COLLECTIVE, (struct block){sendbuf, sendcount, sendtype},
                     regular(&mm_recvbuf_names, recvbuf, recvcount, recvtype), comm);
}
MM_ALIAS(Allgather);

int PMPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                    const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                    MPI_Comm comm)
{
    return allgather(&MM_COLLECTIVE, (struct block){sendbuf, sendcount, sendtype},
                     varying(&recvbuf_v_names, recvbuf, recvcounts, "displs", displs, recvtype),
                     comm);
}
MM_ALIAS(Allgatherv);

int PMPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(&MM_COLLECTIVE, regular(&mm_sendbuf_names, sendbuf, sendcount, sendtype),
                    regular(&mm_recvbuf_names, recvbuf, recvcount, recvtype), comm);
}
MM_ALIAS(Alltoall);

int PMPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(&MM_COLLECTIVE,
                    varying(&sendbuf_v_names, sendbuf, sendcounts, "sdispls", sdispls, sendtype),
                    varying(&recvbuf_v_names, recvbuf, recvcounts, "rdispls", rdispls, recvtype),
                    comm);
}
MM_ALIAS(Alltoallv);
