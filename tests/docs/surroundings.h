/* What the C examples in the pages take from the program around them. */
#ifndef DESKGRID_TESTS_SURROUNDINGS_H
#define DESKGRID_TESTS_SURROUNDINGS_H

#include <deskgrid/agent.h>
#include <stdlib.h>

enum {
    SMALL_TABLES
};

extern int n, rank, steps;
extern size_t row_bytes;

void relax(long kernel, double *cells, long first, long count);

#endif
