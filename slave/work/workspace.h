/* The folder in which a rank runs, or one task after another. It is not made anew for each task:
 * whatever the last one has touched is put right, so that an input costs one copy for a seat.
 *
 * A task can change all of it, and a library's worker may still be running, so nothing in it is
 * reached through a link. */
#ifndef DESKGRID_SLAVE_WORK_WORKSPACE_H
#define DESKGRID_SLAVE_WORK_WORKSPACE_H

#include <sys/stat.h>

#include "base/tree.h"
#include "work/records.h"

struct dg_workspace {
    const char *path;
    int fd;
    unsigned repairs; /* goes up whenever something has been made or removed */
    /* Optional: one that is ready, and whose copy of the program this may share. */
    const struct dg_workspace *twin;
    /* Its own: */
    const char *cache;
    time_t date;                 /* of all fixtures, so that make finds none newer than another */
    struct dg_fixture *fixtures; /* in order of their paths */
    size_t count, step;
    struct dg_arena arena;
};

/* Makes the bare folder. `cache` and `spec` must outlive it. Close it also after a failure. */
int dg_workspace_open(struct dg_workspace *workspace, const char *path, const char *cache,
                      const struct dg_job_spec *spec, struct dg_error *error);

/* Leaves the job's inputs in it, and nothing else. It copies for a few milliseconds in each call,
 * and returns -EINPROGRESS while there is more. */
int dg_workspace_refresh(struct dg_workspace *workspace, struct dg_error *error);

/* Then adds a task's own inputs, and its checkpoint. */
int dg_workspace_assign(struct dg_workspace *workspace, const struct dg_assignment *assignment,
                        struct dg_error *error);

/* Whether that is one of the job's inputs, and as it was put there. The path starts with "work/".
 */
bool dg_workspace_is_untouched(const struct dg_workspace *workspace, const char *path,
                               const struct stat *status);

/* Leaves the files. Accepts a zeroed workspace. */
void dg_workspace_close(struct dg_workspace *workspace);

#endif
