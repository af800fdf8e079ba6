/* Collectives among neighbours and between two groups, and those that are refused. It takes two
 * ranks or more. */
#include "cases.h"

#define WORLD MPI_COMM_WORLD
#define REFUSED(call, class, words) CHECK(is_refusal(call, class, #call, words))

/* In the first dimension a rank is both its own neighbours, and in the second it has none. */
static void neighbours_in_a_grid_get_what_was_sent_their_way(void)
{
    int out[6], in[6] = {0, 0, -1, -1}, gathered[6];
    MPI_Request request;
    MPI_Comm grid;

    MPI_Cart_create(WORLD, 3, (int[]){1, 1, ranks}, (int[]){true, false, true}, false, &grid);
    for (int i = 0; i < 6; i++)
        out[i] = 10 * rank + i;
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, gathered, 1, MPI_INT, grid, &request);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    const int expected[] = {out[1], out[0], -1, -1, 10 * previous + 5, 10 * next + 4};
    CHECK(memcmp(in, expected, sizeof in) == 0);
    CHECK(gathered[0] == rank && gathered[4] == previous && gathered[5] == next);
    MPI_Comm_free(&grid);
}

/* Rank 0 has two edges to the last, and the others have none and pass no arrays. */
static void repeated_edges_keep_their_order(void)
{
    const int sent = rank == 0 ? 2 : 0, received = rank == last ? 2 : 0;
    const int counts[] = {1, 2}, starts[] = {2, 0};
    int data[3] = {rank, rank + 1, rank + 2};
    MPI_Comm graph;

    MPI_Dist_graph_create_adjacent(WORLD, received, (int[]){0, 0}, MPI_UNWEIGHTED, sent,
                                   (int[]){last, last}, MPI_UNWEIGHTED, MPI_INFO_NULL, false,
                                   &graph);
    MPI_Neighbor_alltoallv(sent ? data : NULL, sent ? counts : NULL, sent ? starts : NULL, MPI_INT,
                           received ? data : NULL, received ? counts : NULL,
                           received ? starts : NULL, MPI_INT, graph);
    CHECK(!received || (data[0] == 0 && data[1] == 1 && data[2] == 2));
    MPI_Comm_free(&graph);
}

/* The first third of the ranks, and the rest. */
struct sides {
    MPI_Comm comm;
    bool is_first;
    int rank, size, remote_size, remote_start;
    int root; /* as this rank names the last one of the second side */
};

static struct sides take_sides(void)
{
    const int split = 1 + ranks / 3;
    struct sides sides = {.is_first = rank < split, .remote_start = rank < split ? split : 0};
    MPI_Comm own;

    MPI_Comm_split(WORLD, sides.is_first, 0, &own);
    MPI_Intercomm_create(own, 0, WORLD, sides.remote_start, 0, &sides.comm);
    MPI_Comm_free(&own);
    MPI_Comm_rank(sides.comm, &sides.rank);
    MPI_Comm_size(sides.comm, &sides.size);
    sides.remote_size = ranks - sides.size;
    sides.root = rank == last ? MPI_ROOT : MPI_PROC_NULL;
    if (sides.is_first)
        sides.root = sides.remote_size - 1;
    return sides;
}

static int remote_sum(const struct sides *sides)
{
    return sides->remote_size * (2 * sides->remote_start + sides->remote_size - 1) / 2;
}

static void a_root_serves_the_other_group(void)
{
    struct sides sides = take_sides();
    int value = rank, sum = -1, *all = allocate(ranks, sizeof *all);

    MPI_Bcast(&value, 1, MPI_INT, sides.root, sides.comm);
    CHECK(value == (sides.is_first ? last : rank));
    MPI_Reduce(sides.is_first ? &rank : NULL, rank == last ? &sum : NULL, 1, MPI_INT, MPI_SUM,
               sides.root, sides.comm);
    CHECK(rank != last || sum == remote_sum(&sides));
    MPI_Gather(&next, 1, MPI_INT, all, 1, MPI_INT, sides.root, sides.comm);
    MPI_Scatter(all, 1, MPI_INT, &value, 1, MPI_INT, sides.root, sides.comm);
    CHECK(value == (sides.is_first ? next : rank));
    MPI_Comm_free(&sides.comm);
}

static void each_group_gets_the_data_of_the_other(void)
{
    struct sides sides = take_sides();
    const int total = sides.size * sides.remote_size;
    int sum, *out = allocate(total, sizeof *out), *in = allocate(total, sizeof *in);

    for (int i = 0; i < total; i++)
        out[i] = rank + 100 * i;
    MPI_Barrier(sides.comm);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, sides.comm);
    CHECK(sum == remote_sum(&sides));
    MPI_Allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, sides.comm);
    for (int i = 0; i < sides.remote_size; i++)
        CHECK(in[i] == sides.remote_start + i);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, sides.comm);
    for (int i = 0; i < sides.remote_size; i++)
        CHECK(in[i] == sides.remote_start + i + 100 * sides.rank);
    MPI_Reduce_scatter_block(out, in, sides.remote_size, MPI_INT, MPI_SUM, sides.comm);
    for (int i = 0; i < sides.remote_size; i++)
        CHECK(in[i] == sum + 100 * sides.remote_size * (sides.rank * sides.remote_size + i));
    MPI_Comm_free(&sides.comm);
}

static bool is_refusal(int code, int expected_class, const char *call, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;

    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    return class == expected_class && strncmp(text, call, strcspn(call, "(")) == 0 &&
           strstr(text, words);
}

static void wrong_arguments_are_named(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);

    struct sides sides = take_sides();
    int n = 0, *zeros = allocate(ranks, sizeof *zeros), *ones = allocate(ranks, sizeof *ones);
    MPI_Datatype *types = allocate(ranks, sizeof *types);
    MPI_Op op = MPI_SUM;
    MPI_Request request;

    ones[last] = 1;
    REFUSED(MPI_Ibcast(&n, 1, MPI_INT, MPI_ROOT, WORLD, &request), MPI_ERR_ROOT, "root is");
    CHECK(request == MPI_REQUEST_NULL);
    REFUSED(MPI_Ibarrier(WORLD, NULL), MPI_ERR_ARG, "request");
    REFUSED(MPI_Allgather_c(&n, 1, MPI_INT, zeros, INT64_MAX / 4, MPI_INT, WORLD), MPI_ERR_COUNT,
            "recvcount");
    REFUSED(MPI_Alltoallw(&n, zeros, zeros, types, &n, ones, zeros, types, WORLD), MPI_ERR_TYPE,
            "an entry of recvtypes");
    REFUSED(MPI_Alltoallv(&n, zeros, NULL, MPI_INT, &n, zeros, zeros, MPI_INT, WORLD), MPI_ERR_ARG,
            "sdispls");
    REFUSED(MPI_Neighbor_allgather(&n, 1, MPI_INT, &n, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY,
            "comm");
    REFUSED(MPI_Allreduce(&n, zeros, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP, "op is");
    REFUSED(MPI_Scan(&n, zeros, 1, MPI_INT, MPI_SUM, sides.comm), MPI_ERR_COMM, "comm");
    REFUSED(MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, sides.comm), MPI_ERR_BUFFER,
            "sendbuf is MPI_IN_PLACE");
    REFUSED(MPI_Alltoall(zeros, 1, MPI_INT, zeros, 1, MPI_INT, WORLD), MPI_ERR_BUFFER, "overlaps");
    REFUSED(MPI_Op_free(&op), MPI_ERR_OP, "MPI_SUM");
    REFUSED(MPI_Op_create(NULL, true, &op), MPI_ERR_ARG, "user_fn");
    MPI_Comm_free(&sides.comm);
}

const struct test_case cases[] = {
    {CASE(neighbours_in_a_grid_get_what_was_sent_their_way)},
    {CASE(repeated_edges_keep_their_order)},
    {CASE(a_root_serves_the_other_group)},
    {CASE(each_group_gets_the_data_of_the_other)},
    {CASE(wrong_arguments_are_named)},
    {0},
};
