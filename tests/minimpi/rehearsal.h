/* Runs the schedules of all ranks in one process, under the harshest rules that MPI allows: ranks
 * advance in random order, and a send ends only with its receive. It fails the test on a deadlock,
 * on a message of the wrong size, and on data that changes while it is being sent. */
#ifndef DESKGRID_TESTS_MINIMPI_REHEARSAL_H
#define DESKGRID_TESTS_MINIMPI_REHEARSAL_H

#include "minimpi/collectives/schedule.h"

struct rehearsal_cost {
    int rounds;         /* the longest chain of messages that wait for each other */
    size_t most_bytes;  /* that one rank sent */
    int most_peers;     /* that one rank sent to */
    bool all_heard_all; /* no rank could end before every other had begun */
    const unsigned *side_of;
    size_t bytes_across, messages_across; /* between ranks on different sides */
};

/* Frees the schedules' contents. Those of two groups follow each other. `side_of` is optional. */
struct rehearsal_cost rehearse(struct mm_schedule *schedules, int ranks, uint64_t seed,
                               const unsigned *side_of);

#endif
