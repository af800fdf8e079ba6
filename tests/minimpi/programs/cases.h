/* The frame of the test programs, which are plain MPI. Each defines `cases`; the frame runs those
 * named on the command line, or all, on every rank, with a barrier after each. */
#ifndef DESKGRID_TESTS_MINIMPI_CASES_H
#define DESKGRID_TESTS_MINIMPI_CASES_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(function) .run = (function), .name = #function
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* Ends with {0}. */
extern const struct test_case cases[];

/* What the frame asks for. A program may define it, and otherwise gets MPI_THREAD_SINGLE. */
extern int thread_level;

/* `next` and `previous` are the neighbours in a ring, which a single rank is itself. */
extern int rank, ranks, next, previous, last;

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
};

_Noreturn void fail(const char *file, int line, const char *condition);

/* Zeroed, and freed when the case ends. */
void *allocate(size_t count, size_t size);

/* Bytes that differ by seed and by position. */
char *make_pattern(size_t size, int seed);
bool is_pattern(const char *data, size_t size, int seed);

int count_of(const MPI_Status *status, MPI_Datatype datatype);

#endif
