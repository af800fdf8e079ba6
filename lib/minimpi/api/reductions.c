/* The collectives that combine data. */
#include "minimpi/api/collective.h"

/* The program's arguments, and what they come to. */
struct reduction {
    const void *sendbuf;
    void *recvbuf;
    MPI_Count count;
    MPI_Datatype datatype;
    MPI_Op op;
    struct mm_span input, output;
};

#define REDUCTION(elements)                   \
    ((struct reduction){.sendbuf = sendbuf,   \
                        .recvbuf = recvbuf,   \
                        .count = (elements),  \
                        .datatype = datatype, \
                        .op = op})

static const struct mm_names input_names = {"sendbuf", "count", "datatype"};
static const struct mm_names output_names = {"recvbuf", "count", "datatype"};

static bool check_op(struct mm_collective *collective, MPI_Op handle, const struct mm_type *type)
{
    const struct mm_op *op = mm_op_find(handle);

    if (!MM_REQUIRE(&collective->call, op, MPI_ERR_OP, "op is %s",
                    handle == MPI_OP_NULL ? "MPI_OP_NULL"
                                          : "none of the predefined operations for reductions"))
        return false;
    collective->schedule.kernel = op->kernels[type->number];
    return MM_REQUIRE(&collective->call, collective->schedule.kernel, MPI_ERR_OP,
                      "op is %s, which is not defined for the datatype %s", op->name, type->name);
}

static bool check_input(struct mm_collective *collective, struct reduction *reduction,
                        bool in_place)
{
    return mm_check_data(&collective->call, in_place ? &output_names : &input_names,
                         in_place ? reduction->recvbuf : reduction->sendbuf, reduction->count,
                         reduction->datatype, &reduction->input) &&
           check_op(collective, reduction->op, reduction->input.type);
}

static bool check_reduction(struct mm_collective *collective, struct reduction *reduction,
                            bool has_output)
{
    if (!check_input(collective, reduction, has_output && reduction->sendbuf == MPI_IN_PLACE))
        return false;
    reduction->output = reduction->input;
    reduction->output.base = NULL;
    return !has_output || mm_check_data(&collective->call, &output_names, reduction->recvbuf,
                                        reduction->count, reduction->datatype, &reduction->output);
}

int PMPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                int root, MPI_Comm comm)
{
    struct mm_collective collective = MM_COLLECTIVE;
    struct reduction reduction = REDUCTION(count);

    if (mm_collective_begin_rooted(&collective, comm, root) &&
        check_reduction(&collective, &reduction, collective.schedule.rank == root))
        mm_plan_reduce(&collective.schedule, reduction.input, reduction.output, root);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Reduce);

int PMPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm)
{
    struct mm_collective collective = MM_COLLECTIVE;
    struct reduction reduction = REDUCTION(count);

    if (mm_collective_begin(&collective, comm) && check_reduction(&collective, &reduction, true))
        mm_plan_allreduce(&collective.schedule, reduction.input, reduction.output);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Allreduce);

static int scan(struct mm_collective *collective, struct reduction *reduction, MPI_Comm comm,
                bool exclusive)
{
    if (!mm_collective_begin(collective, comm))
        return collective->call.error;

    const bool has_output =
        !exclusive || collective->schedule.rank > 0 || reduction->sendbuf == MPI_IN_PLACE;
    if (check_reduction(collective, reduction, has_output))
        mm_plan_scan(&collective->schedule, reduction->input, reduction->output, exclusive);
    return mm_collective_finish(collective);
}

int PMPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
              MPI_Comm comm)
{
    return scan(&MM_COLLECTIVE, &REDUCTION(count), comm, false);
}
MM_ALIAS(Scan);

int PMPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                MPI_Comm comm)
{
    return scan(&MM_COLLECTIVE, &REDUCTION(count), comm, true);
}
MM_ALIAS(Exscan);

/* Without `counts`, each rank gets reduction->count elements. */
static void plan_reduce_scatter(struct mm_collective *collective, struct reduction *reduction,
                                const int *counts)
{
    struct mm_schedule *schedule = &collective->schedule;
    struct mm_call *call = &collective->call;
    struct mm_span *blocks = mm_schedule_allocate(schedule, schedule->size, sizeof *blocks);
    const struct mm_names names = {"recvbuf", counts ? "an entry of recvcounts" : "recvcount",
                                   "datatype"};
    const MPI_Count own = counts ? counts[schedule->rank] : reduction->count;

    if (!mm_check_memory(call, blocks) || !mm_check_data(call, &names, reduction->recvbuf, own,
                                                         reduction->datatype, &reduction->output))
        return;

    reduction->count = 0;
    for (int rank = 0; rank < schedule->size; rank++) {
        const MPI_Count count = counts ? counts[rank] : own;

        if (!MM_REQUIRE(call, count >= 0, MPI_ERR_COUNT, "%s is negative", names.count))
            return;
        reduction->count += count;
        blocks[rank].size = count * reduction->output.type->size;
    }
    if (!check_input(collective, reduction, reduction->sendbuf == MPI_IN_PLACE))
        return;
    for (size_t rank = 0, offset = 0; rank < (size_t)schedule->size; offset += blocks[rank++].size)
        blocks[rank] = mm_span_cut(reduction->input, offset, blocks[rank].size);
    mm_plan_reduce_scatter(schedule, blocks, reduction->output);
}

int PMPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct mm_collective collective = MM_COLLECTIVE;

    if (mm_collective_begin(&collective, comm) &&
        mm_check_pointer(&collective.call, recvcounts, "recvcounts"))
        plan_reduce_scatter(&collective, &REDUCTION(0), recvcounts);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Reduce_scatter);

int PMPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                              MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct mm_collective collective = MM_COLLECTIVE;

    if (mm_collective_begin(&collective, comm))
        plan_reduce_scatter(&collective, &REDUCTION(recvcount), NULL);
    return mm_collective_finish(&collective);
}
MM_ALIAS(Reduce_scatter_block);
