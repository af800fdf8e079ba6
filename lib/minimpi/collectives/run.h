/* A schedule being carried out. Each finished transfer advances it, on whichever thread drives the
 * engine, so it goes on while the program computes. Only a function of the program's is left to the
 * program's own threads, as a chore. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_RUN_H
#define DESKGRID_MINIMPI_COLLECTIVES_RUN_H

#include "minimpi/collectives/schedule.h"
#include "minimpi/messages/engine.h"

/* Fill in the first group of fields, and keep it in place until it is done. */
struct mm_run {
    struct mm_engine *engine;
    struct mm_schedule *schedule;
    const int *world_ranks, *remote_world_ranks; /* of the schedule's peers */
    uint64_t context;
    int tag;
    void (*finished)(struct mm_run *run); /* optional; the last use of the run */

    bool truncated; /* some data was larger than its place; the first such sizes follow */
    uint64_t place_size, data_size;

    struct mm_run_transfer *transfers; /* by their numbers in the schedule */
    struct mm_chore chore;
    size_t next_step, pending;
    bool is_busy;
};

/* Once the schedule is complete. Returns false if it is out of memory. */
bool mm_run_prepare(struct mm_run *run);

/* With the engine's lock. A run that is done may be started again. */
void mm_run_start(struct mm_run *run);

bool mm_run_is_done(const struct mm_run *run);

#endif
