/* The collectives that combine data. */
#include "minimpi/api/collective_blocks.h"
#include "minimpi/api/operations.h"

/* The program's arguments, and what they come to. */
struct reduction {
    const void *sendbuf;
    void *recvbuf;
    MPI_Count count;
    const char *count_name;
    MPI_Datatype datatype;
    MPI_Op op;
    struct mm_span input, output;
};

#define REDUCTION(elements, name) \
    (&(struct reduction){sendbuf, recvbuf, elements, name, datatype, .op = op})

static bool check_buffer(struct mm_collective *collective, const struct reduction *reduction,
                         bool is_recvbuf, MPI_Count count, struct mm_span *data)
{
    struct mm_operation *operation = &collective->schedule.operation;
    const struct mm_names names = {is_recvbuf ? "recvbuf" : "sendbuf", reduction->count_name,
                                   "datatype"};

    if (!mm_check_data(&collective->call, &names,
                       is_recvbuf ? reduction->recvbuf : reduction->sendbuf, count,
                       reduction->datatype, data) ||
        (!operation->kernel &&
         !mm_check_op(&collective->call, reduction->op, data->type, operation)))
        return false;
    *data = mm_operand(operation, *data);
    return true;
}

static bool is_in_place(const struct mm_collective *collective, const struct reduction *reduction)
{
    return reduction->sendbuf == MPI_IN_PLACE && !mm_collective_is_inter(collective);
}

static bool check_apart(struct mm_collective *collective, const struct reduction *reduction)
{
    return reduction->sendbuf != reduction->recvbuf ||
           mm_check_apart(collective, &reduction->input, &reduction->output);
}

static bool check_reduction(struct mm_collective *collective, struct reduction *reduction,
                            bool has_input, bool has_output)
{
    const bool in_place = has_output && is_in_place(collective, reduction);

    return (!has_input ||
            check_buffer(collective, reduction, in_place, reduction->count, &reduction->input)) &&
           (!has_output ||
            (check_buffer(collective, reduction, true, reduction->count, &reduction->output) &&
             check_apart(collective, reduction)));
}

static bool needs_plan(struct mm_collective *collective, const struct reduction *reduction,
                       int root)
{
    return !mm_collective_recall(collective, &reduction->input, reduction->output.base, root);
}

static void reduce(struct mm_collective *collective, struct reduction *reduction, int root)
{
    const struct mm_duties duties = mm_check_root(collective, root);

    if ((duties.as_root || duties.as_member) &&
        check_reduction(collective, reduction, duties.as_member, duties.as_root) &&
        needs_plan(collective, reduction, root))
        (mm_collective_is_inter(collective) ? mm_plan_inter_reduce : mm_plan_reduce)(
            &collective->schedule, reduction->input, reduction->output, root);
}

static void allreduce(struct mm_collective *collective, struct reduction *reduction)
{
    if (check_reduction(collective, reduction, true, true) && needs_plan(collective, reduction, 0))
        (mm_collective_is_inter(collective) ? mm_plan_inter_allreduce : mm_plan_allreduce)(
            &collective->schedule, reduction->input, reduction->output);
}

static void scan(struct mm_collective *collective, struct reduction *reduction, bool exclusive)
{
    /* Rank 0 of an exclusive scan gets nothing, but refuses overlapping buffers as the others do.
     */
    const bool has_output = !exclusive || collective->schedule.rank > 0 ||
                            is_in_place(collective, reduction) ||
                            reduction->sendbuf == reduction->recvbuf;

    if (mm_check_intra(&collective->call) &&
        check_reduction(collective, reduction, true, has_output) &&
        needs_plan(collective, reduction, 0))
        mm_plan_scan(&collective->schedule, reduction->input, reduction->output, exclusive);
}

static MPI_Count share_of(const struct reduction *reduction, const struct mm_numbers *counts,
                          int rank)
{
    return counts ? mm_number_at(counts, rank) : reduction->count;
}

static bool check_shares(struct mm_collective *collective, const struct reduction *reduction,
                         const struct mm_numbers *counts, MPI_Count *total)
{
    struct mm_call *call = &collective->call;
    bool valid = !counts || mm_check_pointer(call, counts->values, counts->name);

    *total = 0;
    for (int rank = 0; valid && rank < collective->schedule.size; rank++) {
        const MPI_Count count = share_of(reduction, counts, rank);

        valid = MM_REQUIRE(call, count >= 0 && !__builtin_add_overflow(*total, count, total),
                           MPI_ERR_COUNT, "%s is %" PRId64 ", which is %s", reduction->count_name,
                           count, count < 0 ? "negative" : "too large");
    }
    return valid;
}

/* Without `counts`, each rank gets reduction->count elements. */
static void reduce_scatter(struct mm_collective *collective, struct reduction *reduction,
                           const struct mm_numbers *counts)
{
    struct mm_schedule *schedule = &collective->schedule;
    struct mm_span *blocks = mm_schedule_allocate(schedule, schedule->size, sizeof *blocks);
    MPI_Count total;

    if (!mm_check_memory(&collective->call, blocks) ||
        !check_shares(collective, reduction, counts, &total) ||
        !check_buffer(collective, reduction, is_in_place(collective, reduction), total,
                      &reduction->input) ||
        !check_buffer(collective, reduction, true, share_of(reduction, counts, schedule->rank),
                      &reduction->output) ||
        !check_apart(collective, reduction))
        return;

    const size_t element_size = total > 0 ? reduction->input.size / total : 0;
    for (size_t rank = 0, offset = 0; rank < (size_t)schedule->size; offset += blocks[rank++].size)
        blocks[rank] = mm_span_cut(reduction->input, offset,
                                   share_of(reduction, counts, (int)rank) * element_size);
    (mm_collective_is_inter(collective) ? mm_plan_inter_reduce_scatter : mm_plan_reduce_scatter)(
        schedule, blocks, reduction->output);
}

#define ALLREDUCE(Count, Displacement) \
    const void *sendbuf, void *recvbuf, Count count, MPI_Datatype datatype, MPI_Op op
#define REDUCE(Count, Displacement) ALLREDUCE(Count, Displacement), int root
#define REDUCE_SCATTER(Count, Displacement) \
    const void *sendbuf, void *recvbuf, const Count recvcounts[], MPI_Datatype datatype, MPI_Op op
#define REDUCE_SCATTER_BLOCK(Count, Displacement) \
    const void *sendbuf, void *recvbuf, Count recvcount, MPI_Datatype datatype, MPI_Op op

MM_SIX_FORMS(Reduce, Ireduce, REDUCE, reduce(&collective, REDUCTION(count, "count"), root));
MM_SIX_FORMS(Allreduce, Iallreduce, ALLREDUCE, allreduce(&collective, REDUCTION(count, "count")));
MM_SIX_FORMS(Scan, Iscan, ALLREDUCE, scan(&collective, REDUCTION(count, "count"), false));
MM_SIX_FORMS(Exscan, Iexscan, ALLREDUCE, scan(&collective, REDUCTION(count, "count"), true));
MM_SIX_FORMS(Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER,
             reduce_scatter(&collective, REDUCTION(0, "an entry of recvcounts"),
                            &MM_NUMBERS(recvcounts)));
MM_SIX_FORMS(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER_BLOCK,
             reduce_scatter(&collective, REDUCTION(recvcount, "recvcount"), NULL));
