/* Sizes and displacements beyond 32 bits, on two ranks and in little memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

#define CHUNK ((size_t)4 * MIB)
#define SIZE (1025 * CHUNK)
#define DOUBLES ((int)(SIZE / sizeof(double)))

/* All chunks but the first and the last are the same memory. */
static double *map_huge(void)
{
    const int access = PROT_READ | PROT_WRITE, fd = memfd_create("chunk", 0);
    char *memory = mmap(NULL, SIZE, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    CHECK(memory != MAP_FAILED && ftruncate(fd, CHUNK) == 0);
    for (size_t at = CHUNK; at < SIZE - CHUNK; at += CHUNK)
        CHECK(mmap(memory + at, CHUNK, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) !=
              MAP_FAILED);
    close(fd);
    return (void *)memory;
}

static void a_message_may_exceed_4_gib(void)
{
    double *data = map_huge();
    MPI_Status status;

    if (rank == 0) {
        data[0] = 1;
        data[DOUBLES - 1] = 2;
        MPI_Send(data, DOUBLES, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, DOUBLES, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &status);
        CHECK(count_of(&status, MPI_DOUBLE) == DOUBLES &&
              count_of(&status, MPI_BYTE) == MPI_UNDEFINED);
        CHECK(data[0] == 1 && data[DOUBLES - 1] == 2);
    }

    const double own = rank + 10;
    MPI_Allgatherv(&own, 1, MPI_DOUBLE, data, (int[]){1, 1}, (int[]){DOUBLES - 1, 0}, MPI_DOUBLE,
                   MPI_COMM_WORLD);
    CHECK(data[DOUBLES - 1] == 10 && data[0] == 11);
    munmap(data, SIZE);
}

const struct test_case cases[] = {
    {CASE(a_message_may_exceed_4_gib)},
    {0},
};
