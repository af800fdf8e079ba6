/* The library's state between MPI_Init and MPI_Finalize. */
#ifndef DESKGRID_MINIMPI_API_PROCESS_H
#define DESKGRID_MINIMPI_API_PROCESS_H

#include "minimpi/collectives/memo.h"
#include "minimpi/communicators/comm.h"
#include "minimpi/job.h"

enum mm_phase {
    MM_BEFORE_INIT,
    MM_RUNNING,
    MM_FINALIZED,
};

struct mm_process {
    _Atomic enum mm_phase phase;
    int thread_level;
    struct mm_comm *world, *self;
    struct mm_group *empty_group;
    pthread_t main_thread;
    _Atomic uint64_t ids_proposed;
    struct mm_pool requests;
    struct mm_job job;
    struct mm_memos memos;
};

extern struct mm_process mm_process;

extern struct mm_errhandler mm_errors_are_fatal;

/* Whether calls come one at a time. Only then are `requests` and `memos` used, which have no lock.
 */
static inline bool mm_calls_are_serial(void)
{
    return mm_process.thread_level != MPI_THREAD_MULTIPLE;
}

static inline struct mm_engine *mm_engine(void)
{
    return &mm_process.job.engine;
}

#endif
