/* How much memory a rank takes. For optimised builds only, since sanitizers take their own. */
#include <stdio.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD

static long kib_in(const char *path, const char *field)
{
    FILE *file = fopen(path, "re");
    char line[256];
    long kib = -1;

    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtol(line + strlen(field), NULL, 10);
    fclose(file);
    CHECK(kib > 0);
    return kib;
}

static void a_rank_takes_under_4_mb(void)
{
    int sum;
    long most;

    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == ranks * last / 2);

    const long own = kib_in("/proc/self/smaps_rollup", "Pss:");
    MPI_Allreduce(&own, &most, 1, MPI_LONG, MPI_MAX, WORLD);
    if (rank == 0)
        printf("%d ranks, the largest with a PSS of %ld KiB\n", ranks, most);
    CHECK(most * KIB < 4000000);
}

static void data_with_holes_is_not_copied_whole(void)
{
    const int rows = 16 * KIB, row = 4 * KIB;
    char *data = make_pattern((size_t)rows * (row + 8), rank);
    const long before = kib_in("/proc/self/status", "VmHWM:");
    MPI_Datatype type;

    MPI_Type_vector(rows, row, row + 8, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    if (rank == 0)
        MPI_Send(data, 1, type, 1, 0, WORLD);
    if (rank == 1)
        MPI_Recv(data, 1, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    CHECK(kib_in("/proc/self/status", "VmHWM:") - before < 16L * KIB);
    CHECK(rank > 1 || is_pattern(data, row, 0));
}

const struct test_case cases[] = {
    {CASE(a_rank_takes_under_4_mb)},
    {CASE(data_with_holes_is_not_copied_whole)},
    {0},
};
