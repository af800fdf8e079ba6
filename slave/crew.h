/* The ranks of one job on one slave: their processes, pipes and links. */
#ifndef DESKGRID_SLAVE_CREW_H
#define DESKGRID_SLAVE_CREW_H

#include <sys/types.h>

#include "slave/streams.h"
#include "slave/workspace.h"

struct dg_crew {
    struct dg_loop *loop;
    struct dg_channel *slave;
    struct dg_output_window window;
    struct dg_input_pipe input;
    struct dg_arena arena;
    struct dg_setup setup;
    struct dg_crew_rank *ranks;
    unsigned started, exited;
};

void dg_crew_init(struct dg_crew *crew, struct dg_loop *loop, struct dg_channel *slave);

/* After a failure, those that were started keep running. */
int dg_crew_start(struct dg_crew *crew, const struct dg_assignment *assignment,
                  struct dg_error *error);

/* Passes <cards> or <finalized> on to every rank. */
void dg_crew_tell(struct dg_crew *crew, const struct dg_message *message);

/* Signals the process group of every rank that still runs. */
void dg_crew_signal(struct dg_crew *crew, int signal);

/* Collects children that have ended, and reports those that were ranks. */
void dg_crew_reap(struct dg_crew *crew);

/* Whether any process can still write to a rank's standard output or error. */
bool dg_crew_has_writer(const struct dg_crew *crew);

/* Kills whatever the ranks have left behind, passes on the rest of their output, and frees. */
void dg_crew_disband(struct dg_crew *crew);

#endif
