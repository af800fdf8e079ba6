/* A schedule being carried out. Each finished transfer advances it, on whichever thread drives the
 * engine, so it goes on while the program computes. */
#ifndef DESKGRID_MINIMPI_RUN_H
#define DESKGRID_MINIMPI_RUN_H

#include "minimpi/engine.h"
#include "minimpi/schedule.h"

/* Fill in the first five fields, zero the rest, and keep it in place until it is done. */
struct mm_run {
    struct mm_engine *engine;
    struct mm_schedule *schedule;
    const int *world_ranks; /* of the schedule's ranks */
    uint64_t context;
    int tag;

    bool truncated; /* some data was larger than its place; the first such sizes follow */
    uint64_t place_size, data_size;

    struct mm_errand *errands; /* one for each step */
    size_t next_step, pending;
    bool advancing;
};

/* With the engine's lock. Returns false, and does nothing, if the schedule is out of memory. */
bool mm_run_start(struct mm_run *run);

bool mm_run_is_done(const struct mm_run *run);

#endif
