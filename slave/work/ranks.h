/* The ranks of one job on one slave: their processes and links. */
#ifndef DESKGRID_SLAVE_WORK_RANKS_H
#define DESKGRID_SLAVE_WORK_RANKS_H

#include "work/input.h"
#include "work/keeper_agent.h"
#include "work/station.h"

struct dg_rank {
    struct dg_ranks *ranks;
    struct dg_station station;
    enum dg_stage stage;
    unsigned has_said;      /* kinds of messages, as bits */
    uint64_t paid_until_ns; /* when its messages so far would be within their rate */
    bool has_flooded;
    struct dg_mishap mishap;
    struct dg_channel link;
};

struct dg_ranks {
    DG_ITEMS(struct dg_rank);
    unsigned running;
    struct dg_input_pipe input;
    struct dg_error fault; /* set once the machine has failed a rank */
    struct dg_keeper_agent agent;
    /* Its own: */
    struct dg_keeper *keeper;
    size_t prepared;
    struct dg_setup setup;
    struct dg_arena arena;
};

/* Returns 0 or -ENOMEM. */
int dg_ranks_init(struct dg_ranks *ranks, struct dg_keeper *keeper);

/* Lays out their folders. Returns -EINPROGRESS while there is more to do. */
int dg_ranks_prepare(struct dg_ranks *ranks, struct dg_error *error);

/* After a failure, those that were started keep running. */
int dg_ranks_start(struct dg_ranks *ranks, struct dg_error *error);

/* Passes <cards> or <finalized> on to every rank. */
void dg_ranks_tell(struct dg_ranks *ranks, const struct dg_message *message);

/* Signals the process group of every rank that still runs. */
void dg_ranks_signal(struct dg_ranks *ranks, int signal);

/* Reports the end of a child, if it was a rank; but not one that is the machine's fault. */
void dg_ranks_note_exit(struct dg_ranks *ranks, pid_t pid, int status);

/* Fails the job in that rank's name. */
void dg_ranks_abort(const struct dg_ranks *ranks, unsigned rank, struct dg_aborted aborted);

/* Whether any process can still write to a rank's standard output or error. */
bool dg_ranks_have_writer(const struct dg_ranks *ranks);

/* Kills whatever the ranks have left behind, and passes on the rest of their output. */
void dg_ranks_disband(struct dg_ranks *ranks);

void dg_ranks_free(struct dg_ranks *ranks);

#endif
