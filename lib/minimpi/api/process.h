/* The library's state between MPI_Init and MPI_Finalize. Apart from the job's engine, only the
 * program's threads touch it, and one at a time. */
#ifndef DESKGRID_MINIMPI_API_PROCESS_H
#define DESKGRID_MINIMPI_API_PROCESS_H

#include "minimpi/comm.h"
#include "minimpi/job.h"

enum mm_phase {
    MM_BEFORE_INIT,
    MM_RUNNING,
    MM_FINALIZED,
};

enum {
    MM_WORLD_ID,
    MM_SELF_ID,
    MM_FIRST_NEW_ID,
    /* The ABI keeps smaller values for predefined handles. */
    MM_FIRST_HANDLE = 4096,
};

struct mm_process {
    _Atomic enum mm_phase phase;
    int thread_level;
    struct mm_comm *world, *self;
    struct mm_group *empty_group;
    bool self_has_errhandler;
    /* The program's communicators and groups by handle. Handles are numbers that are never used
     * twice, so a stale one is always noticed. */
    struct dg_map comms, groups;
    uintptr_t handles_made;
    uint64_t ids_proposed;
    struct mm_pool requests;
    struct mm_job job;
};

extern struct mm_process mm_process;

static inline struct mm_engine *mm_engine(void)
{
    return &mm_process.job.engine;
}

#endif
