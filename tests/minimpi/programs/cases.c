#include "cases.h"

#include <stdio.h>

struct allocation {
    struct allocation *older;
    max_align_t bytes[];
};

int rank, ranks, next, previous, last;
__attribute__((weak)) int thread_level = MPI_THREAD_SINGLE;
static struct allocation *allocations;

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: on rank %d of %d, this is false: %s\n", file, line, rank, ranks,
            condition);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + count * size);

    CHECK(allocation);
    allocation->older = allocations;
    allocations = allocation;
    return allocation->bytes;
}

static void free_allocations(void)
{
    while (allocations) {
        struct allocation *allocation = allocations;

        allocations = allocation->older;
        free(allocation);
    }
}

/* The pattern repeats after a prime number of bytes, so that memcpy and memcmp do the work. */
enum {
    PERIOD = 4093,
};

static char pattern_at(size_t offset, int seed)
{
    return (char)((offset + 1) * (2 * (size_t)seed + 1) * 2654435761U >> 16);
}

char *make_pattern(size_t size, int seed)
{
    char *data = allocate(size, 1);

    for (size_t i = 0; i < size && i < PERIOD; i++)
        data[i] = pattern_at(i, seed);
    for (size_t at = PERIOD; at < size; at += PERIOD)
        memcpy(data + at, data, size - at < PERIOD ? size - at : PERIOD);
    return data;
}

bool is_pattern(const char *data, size_t size, int seed)
{
    for (size_t i = 0; i < size && i < PERIOD; i++)
        if (data[i] != pattern_at(i, seed))
            return false;
    return size <= PERIOD || memcmp(data, data + PERIOD, size - PERIOD) == 0;
}

int count_of(const MPI_Status *status, MPI_Datatype datatype)
{
    int count;

    MPI_Get_count(status, datatype, &count);
    return count;
}

static void run(const struct test_case *test)
{
    test->run();
    MPI_Barrier(MPI_COMM_WORLD);
    free_allocations();
    if (rank == 0)
        printf("ok %s\n", test->name);
}

int main(int argc, char **argv)
{
    int provided;

    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided == thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    last = ranks - 1;
    next = (rank + 1) % ranks;
    previous = (rank + last) % ranks;

    for (const struct test_case *test = cases; argc == 1 && test->name; test++)
        run(test);
    for (int i = 1; i < argc; i++) {
        const struct test_case *test = cases;

        while (test->name && strcmp(test->name, argv[i]) != 0)
            test++;
        CHECK(test->name);
        run(test);
    }
    return MPI_Finalize();
}
