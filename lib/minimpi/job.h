/* This process as a rank of its job: the launcher, and the engine joined to an office. */
#ifndef DESKGRID_MINIMPI_JOB_H
#define DESKGRID_MINIMPI_JOB_H

#include "minimpi/collectives/network.h"
#include "minimpi/launchers/launcher.h"
#include "minimpi/messages/engine.h"

struct mm_job {
    const struct mm_launcher *launcher;
    const struct dg_rank_setup *setup;
    struct mm_network *network;
    const struct dg_rank_network *table; /* the master's, or NULL */
    uint64_t reported_activity;
    uint64_t joined_ns, joined_cpu_ns; /* the first is 0 outside MPI_Init and MPI_Finalize */
    unsigned decisions;                /* that its agents have made */
    struct mm_engine engine;
};

/* Returns once every rank has called it. After a failure of either, only end the job. */
int mm_job_join(struct mm_job *job, struct dg_error *error);
int mm_job_leave(struct mm_job *job, struct dg_error *error);

/* Adds the rank's times, and sends it to the slave's agent if there is one. Hold the lock. */
void mm_job_summarize(const struct mm_job *job, struct dg_summary *summary);

#endif
