/* The keeper's end of <deskgrid/checkpoint.h>, for one workspace: it takes a snapshot for each
 * request, and answers once the slave says that it is kept. */
#ifndef DESKGRID_SLAVE_WORK_COMMITS_H
#define DESKGRID_SLAVE_WORK_COMMITS_H

#include "work/keeper.h"
#include "work/workspace.h"

/* Set the first two members, and leave the rest zero. */
struct dg_commits {
    struct dg_keeper *keeper;
    const struct dg_workspace *workspace;
    bool is_saved; /* a checkpoint that was begun after the warning has been kept */
    /* Its own: */
    struct dg_unit unit;
    unsigned number, number_at_warning, repairs;
    uint32_t caller;
    bool is_warned;
    struct dg_watch requests; /* paused while a caller waits */
    int answers_fd;
};

/* For each task, once its workspace is ready. */
int dg_commits_begin(struct dg_commits *commits, const struct dg_assignment *assignment,
                     struct dg_error *error);

/* Takes any <kept>, and ignores those of others. */
void dg_commits_answer(struct dg_commits *commits, const struct dg_checkpoint *kept);

/* Raises the flag that dg_eviction_is_near looks for. */
void dg_commits_warn(struct dg_commits *commits);

/* Hears no more requests until the next task begins. */
void dg_commits_end(struct dg_commits *commits);

void dg_commits_close(struct dg_commits *commits);

#endif
