/* All that a rank needs to run, or the tasks of a seat in turn: a workspace, a cell of the sandbox,
 * pipes for the output, and the way to commit a checkpoint. */
#ifndef DESKGRID_SLAVE_WORK_STATION_H
#define DESKGRID_SLAVE_WORK_STATION_H

#include "work/commits.h"
#include "work/harvest.h"
#include "work/process.h"

#define DG_FULL_DISK_TEXT "failed while the slave's disk was full"

struct dg_station {
    struct dg_keeper *keeper;
    struct dg_workspace workspace; /* unused on a private slave */
    struct dg_commits commits;
    struct dg_output_pipe output[2];
    struct dg_unit unit;
    pid_t pid; /* 0 while there is no process */
    /* Its own: */
    unsigned number;
    struct dg_cell *cell;
    int output_fds[2];
    const char *folder, *program;
    struct dg_texts settings;
    struct dg_arena arena;
};

/* What a process gets beyond the station's own. */
struct dg_start_options {
    int input_fd;
    int link_fd; /* a rank's, or -1 */
    const int *inherited_fds;
    size_t inherited_count;
    /* If set, the worker is started with these arguments, in place of the job's program. */
    const char *const *worker;
};

/* Why a process did not run its task to the end. The text continues "task 3 on slave elm". */
struct dg_mishap {
    enum dg_outcome outcome; /* DG_OUTCOME_EXITED if there is none */
    struct dg_error why;
};

/* `number` names its folder. Cannot fail. */
void dg_station_init(struct dg_station *station, struct dg_keeper *keeper, unsigned number,
                     enum dg_holdback holdback);

/* Makes all ready for the task. Returns -EINPROGRESS while there is more to do. */
int dg_station_prepare(struct dg_station *station, const struct dg_assignment *assignment,
                       struct dg_error *error);

/* Returns a failure of the machine's in mishap->why. A program that cannot be run is a mishap, and
 * still leaves a process to reap. */
int dg_station_start(struct dg_station *station, const struct dg_start_options *options,
                     struct dg_mishap *mishap);

/* Gives up the keeper's own ends of the pipes, so that it shows when no writer is left. */
void dg_station_seal(struct dg_station *station);
bool dg_station_has_writer(const struct dg_station *station);

/* Whether a failure of its task is to be put down to the slave's disk. */
bool dg_station_has_run_out_of_disk(struct dg_station *station);

/* After the process has ended with that status of waitpid: notes a limit that it broke, that it
 * never got to run, or that the machine has failed it. An earlier mishap stands. */
void dg_station_review(struct dg_station *station, int status, struct dg_mishap *mishap);

/* Adds the task's outputs. */
int dg_station_collect(struct dg_station *station, struct dg_harvest *harvest,
                       struct dg_error *error);

/* Leaves its folder. */
void dg_station_close(struct dg_station *station);

#endif
