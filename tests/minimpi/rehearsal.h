/* Runs the schedules of all ranks in one process, under the harshest rules that MPI allows: ranks
 * advance in random order, and a send ends only with its receive. It fails the test on a deadlock,
 * on a message of the wrong size, and on data that changes while it is being sent. */
#ifndef DESKGRID_TESTS_MINIMPI_REHEARSAL_H
#define DESKGRID_TESTS_MINIMPI_REHEARSAL_H

#include "minimpi/schedule.h"

struct rehearsal_cost {
    int rounds;        /* the longest chain of messages that wait for each other */
    size_t most_bytes; /* that one rank sent */
    int most_peers;    /* that one rank sent to */
};

/* Frees the schedules' contents. */
struct rehearsal_cost rehearse(struct mm_schedule *schedules, int ranks, uint64_t seed);

#endif
