/* An MPI program whose even ranks talk among themselves, and so do the odd. All meet only at the
 * end.
 *
 *     groups STEPS [ring | collective | cart | graph]
 *
 * Each step is an exchange round the group's ring or, with `collective`, a reduction in the group.
 * With `cart` and `graph`, the two rings are a topology that MPI may reorder. Rank 0 prints the
 * seconds of the steps, and then each rank's processor in the order of the ranks that talk. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MPI_Comm make_talkers(const char *how, int rank, int size)
{
    const int before = (rank + size - 2) % size, after = (rank + 2) % size, weight = 1;
    MPI_Comm talkers;

    if (strcmp(how, "cart") == 0) /* the short dimension is a link too, but not a ring */
        MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){size / 2, 2}, (int[]){1, 0}, 1, &talkers);
    else if (strcmp(how, "graph") == 0)
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &before, &weight, 1, &after, &weight,
                                       MPI_INFO_NULL, 1, &talkers);
    else
        MPI_Comm_dup(MPI_COMM_WORLD, &talkers);
    return talkers;
}

/* Whether the topology agrees with the rank's number. */
static int has_right_neighbours(MPI_Comm talkers, int before, int after)
{
    int kind, source = before, destination = after, weights[2];

    MPI_Topo_test(talkers, &kind);
    if (kind == MPI_CART)
        MPI_Cart_shift(talkers, 0, 1, &source, &destination);
    else if (kind == MPI_DIST_GRAPH)
        MPI_Dist_graph_neighbors(talkers, 1, &source, &weights[0], 1, &destination, &weights[1]);
    return source == before && destination == after;
}

static double talk(MPI_Comm talkers, long steps, int is_collective, int rank, int size)
{
    const int before = (rank + size - 2) % size, after = (rank + 2) % size;
    double start = 0, value = rank;
    MPI_Comm group;

    if (!has_right_neighbours(talkers, before, after))
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Comm_split(talkers, rank % 2, rank, &group);
    for (long step = -1; step < steps; step++) { /* the first makes the connections */
        if (is_collective)
            MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, group);
        else
            MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, after, 0, before, 0, talkers,
                                 MPI_STATUS_IGNORE);
        if (step < 0) {
            MPI_Barrier(talkers);
            start = MPI_Wtime();
        }
    }
    MPI_Barrier(talkers);
    MPI_Comm_free(&group);
    return MPI_Wtime() - start;
}

static void report(MPI_Comm talkers, double seconds, int rank, int size)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    char(*names)[MPI_MAX_PROCESSOR_NAME] = calloc(size, sizeof own);
    int length;

    MPI_Get_processor_name(own, &length);
    MPI_Gather(own, sizeof own, MPI_CHAR, names, sizeof own, MPI_CHAR, 0, talkers);
    if (rank == 0)
        printf("%.3f", seconds);
    for (int i = 0; rank == 0 && i < size; i++)
        printf(" %s%s", names[i], i + 1 == size ? "\n" : "");
    free(names);
}

int main(int argc, char **argv)
{
    const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    const char *how = argc > 2 ? argv[2] : "ring";
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size % 2 != 0)
        MPI_Abort(MPI_COMM_WORLD, 2);

    MPI_Comm talkers = make_talkers(how, rank, size);
    MPI_Comm_rank(talkers, &rank);
    report(talkers, talk(talkers, steps, strcmp(how, "collective") == 0, rank, size), rank, size);
    MPI_Comm_free(&talkers);
    MPI_Finalize();
    return 0;
}
