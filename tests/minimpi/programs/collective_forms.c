/* Collectives behind requests, with derived datatypes and with the program's own operations. */
#include <pthread.h>
#include <stdatomic.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD

enum {
    HOLE = -7,
    LONG = 30000,
};

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

/* An int, and then a hole of one. */
static MPI_Datatype spaced_int(void)
{
    MPI_Datatype type;

    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type);
    return committed(type);
}

static int *holes(size_t count)
{
    int *values = allocate(count, sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = HOLE;
    return values;
}

static void several_go_on_at_once_and_outlive_their_arguments(void)
{
    MPI_Datatype spaced = spaced_int();
    MPI_Request requests[4];
    MPI_Comm copy;
    int *data = holes(2 * LONG), *all = holes(2 * (size_t)ranks), sum;

    for (int i = 0; rank == 0 && i < LONG; i++)
        data[i] = i;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Ibcast_c(data, LONG, rank == 0 ? MPI_INT : spaced, 0, copy, &requests[3]);
    MPI_Iallgather(&rank, 1, MPI_INT, all, 1, spaced, copy, &requests[2]);
    MPI_Iscan(&rank, &sum, 1, MPI_INT, MPI_SUM, copy, &requests[1]);
    MPI_Ibarrier(copy, &requests[0]);
    MPI_Type_free(&spaced);
    MPI_Comm_free(&copy);
    for (int i = 0; i < 4; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);

    CHECK(sum == rank * (rank + 1) / 2);
    for (int i = 0; i < 2 * ranks; i++)
        CHECK(all[i] == (i % 2 ? HOLE : i / 2));
    for (int i = 0; rank > 0 && i < 2 * LONG; i++)
        CHECK(data[i] == (i % 2 ? HOLE : i / 2));
}

static void persistent_ones_take_new_data_at_each_start(void)
{
    MPI_Request requests[2];
    int sum, *row = allocate(ranks, sizeof *row);

    MPI_Allreduce_init(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Alltoall_init_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, row, 1, MPI_INT, WORLD, MPI_INFO_NULL,
                        &requests[1]);
    for (int turn = 1; turn < 20; turn++) {
        sum = turn;
        for (int peer = 0; peer < ranks; peer++)
            row[peer] = turn * rank - peer;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(sum == turn * ranks);
        for (int peer = 0; peer < ranks; peer++)
            CHECK(row[peer] == turn * peer - rank);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Between ranks whose sum is odd it sends nothing, and gives no type. */
static void alltoallw_takes_a_type_for_each_block(void)
{
    MPI_Datatype spaced = spaced_int();
    MPI_Datatype *sendtypes = allocate(ranks, sizeof *sendtypes);
    MPI_Datatype *recvtypes = allocate(ranks, sizeof *recvtypes);
    MPI_Count *counts = allocate(ranks, sizeof *counts);
    MPI_Aint *starts = allocate(ranks, sizeof *starts);
    int *in = holes(4 * (size_t)ranks);

    for (int peer = 0; peer < ranks; peer++) {
        counts[peer] = (rank + peer) % 2 ? 0 : 2;
        starts[peer] = (MPI_Aint)(4 * sizeof(int)) * (last - peer);
        sendtypes[peer] = counts[peer] ? MPI_INT : MPI_DATATYPE_NULL;
        recvtypes[peer] = counts[peer] ? spaced : MPI_DATATYPE_NULL;
    }
    MPI_Alltoallw_c((int[]){rank, -rank}, counts, allocate(ranks, sizeof *starts), sendtypes, in,
                    counts, starts, recvtypes, WORLD);
    for (int peer = 0; peer < ranks; peer++) {
        const int full[] = {peer, HOLE, -peer, HOLE}, empty[] = {HOLE, HOLE, HOLE, HOLE};

        CHECK(memcmp(in + 4 * (last - peer), counts[peer] ? full : empty, sizeof full) == 0);
    }
    MPI_Type_free(&spaced);
}

/* The ranks from `first` to `last`. Only neighbouring runs can be joined, and only in order. */
struct run {
    int hole, first, other_hole, last;
};

static MPI_Datatype run_type;
static pthread_t main_thread;
static atomic_int joins;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature
static void join(void *in, void *inout, int *len, MPI_Datatype *datatype)
{
    const struct run *lower = in;
    struct run *upper = inout;
    int size;

    MPI_Type_size(*datatype, &size);
    CHECK(*datatype == run_type && size == 2 * sizeof(int));
    CHECK(pthread_equal(pthread_self(), main_thread));
    for (int i = 0; i < *len; i++) {
        CHECK(lower[i].last + 1 == upper[i].first);
        upper[i].first = lower[i].first;
    }
    joins++;
}

static MPI_Op make_join(void)
{
    MPI_Datatype fields;
    MPI_Op op;

    MPI_Type_create_indexed_block(2, 1, (int[]){1, 3}, MPI_INT, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(struct run), &run_type);
    MPI_Type_commit(&run_type);
    MPI_Type_free(&fields);
    main_thread = pthread_self();
    MPI_Op_create(join, false, &op);
    return op;
}

static struct run *runs_of(int first, int final, int count)
{
    struct run *runs = allocate(count, sizeof *runs);

    for (int i = 0; i < count; i++)
        runs[i] = (struct run){HOLE, first + i, HOLE, final + i};
    return runs;
}

static bool are_runs(const struct run *runs, int first, int final, int count)
{
    return memcmp(runs, runs_of(first, final, count), count * sizeof *runs) == 0;
}

static void an_operation_gets_its_own_layout_in_rank_order(void)
{
    MPI_Op op = make_join();
    int commutes;

    for (int count = 1; count <= LONG; count += LONG - 1) {
        const struct run *own = runs_of(rank, rank, count);
        struct run *result = runs_of(0, 0, count);

        MPI_Allreduce(own, result, count, run_type, op, WORLD);
        CHECK(are_runs(result, 0, last, count));
        MPI_Scan(own, result, count, run_type, op, WORLD);
        CHECK(are_runs(result, 0, rank, count));
        MPI_Reduce(own, result, count, run_type, op, ranks / 2, WORLD);
        CHECK(rank != ranks / 2 || are_runs(result, 0, last, count));
        MPI_Reduce_scatter_block(own, result, count / ranks, run_type, op, WORLD);
        CHECK(are_runs(result, count / ranks * rank, count / ranks * rank + last, count / ranks));
    }

    struct run *upper = runs_of(3, 4, 2);
    MPI_Reduce_local(runs_of(1, 2, 2), upper, 2, run_type, op);
    MPI_Op_commutative(op, &commutes);
    MPI_Op_free(&op);
    CHECK(are_runs(upper, 1, 4, 2) && !commutes && op == MPI_OP_NULL);
    MPI_Type_free(&run_type);
}

static void an_operation_runs_while_its_rank_waits_for_something_else(void)
{
    MPI_Op op = make_join();
    struct run *result = runs_of(0, 0, LONG);
    MPI_Request request;

    joins = 0;
    MPI_Iallreduce(runs_of(rank, rank, LONG), result, LONG, run_type, op, WORLD, &request);
    MPI_Op_free(&op);
    for (const double start = MPI_Wtime(); MPI_Wtime() < start + 0.01;)
        CHECK(joins == 0);
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank < last)
        MPI_Send(NULL, 0, MPI_INT, next, 0, WORLD);
    CHECK(are_runs(result, 0, last, LONG));
    MPI_Type_free(&run_type);
}

static void a_predefined_operation_takes_a_plain_array(void)
{
    MPI_Datatype pair;
    double sums[4];

    MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
    MPI_Type_commit(&pair);
    MPI_Allreduce((double[]){1, 2, 3, 4}, sums, 2, pair, MPI_SUM, WORLD);
    CHECK(sums[0] == ranks && sums[3] == 4 * ranks);
    MPI_Type_free(&pair);
}

const struct test_case cases[] = {
    {CASE(several_go_on_at_once_and_outlive_their_arguments)},
    {CASE(persistent_ones_take_new_data_at_each_start)},
    {CASE(alltoallw_takes_a_type_for_each_block)},
    {CASE(an_operation_gets_its_own_layout_in_rank_order)},
    {CASE(an_operation_runs_while_its_rank_waits_for_something_else)},
    {CASE(a_predefined_operation_takes_a_plain_array)},
    {0},
};
