/* A job that a client waits for, with its files; for runs.c and queue.c. */
#ifndef DESKGRID_MASTER_RUN_H
#define DESKGRID_MASTER_RUN_H

#include "master/internal.h"

/* The outputs of one share, on their way. */
struct dg_collection {
    struct dg_master *master;
    dg_peer slave;
    struct dg_download *download;
    struct dg_holding holding;
    struct dg_files files;
    struct dg_arena arena;
};

struct dg_live_run {
    struct dg_list node;
    struct dg_master *master;
    dg_peer client; /* DG_ANYONE once it has gone */
    struct dg_job job;
    struct dg_job_spec spec;
    struct dg_arena arena;
    char user[DG_NAME_LIMIT + 1];
    bool knows_it_waits, is_reported;

    struct dg_timer check_timer; /* while the cached inputs are being checked */
    size_t check_step;
    struct dg_holding inputs;
    struct dg_download *upload;        /* until the inputs are all here */
    struct dg_collection *collections; /* by share */
    struct dg_holding kept_outputs;
    struct dg_files outputs;
};

/* After each event of the job: reports its end, and frees the run once its client has gone too. */
void dg_run_follow_up(struct dg_live_run *run);

#endif
