/* A job's folder on a slave:
 *
 *   shared/         what its tasks may read: deskgrid-checkpoint, and lib/ with the job's libraries
 *   shelf/          outputs and checkpoints, until the master has them
 *   N/              the workspace of rank N, or of a bag's Nth keeper:
 *     work/           where a task starts, with its own copy of the inputs
 *     tmp/
 *     checkpoint/     and beside it the FIFOs of <deskgrid/checkpoint.h> */
#ifndef DESKGRID_SLAVE_WORK_LAYOUT_H
#define DESKGRID_SLAVE_WORK_LAYOUT_H

#include "base/tree.h"
#include "protocol/work.h"

#define DG_SHARED_FOLDER "shared"
#define DG_LIBRARY_FOLDER DG_SHARED_FOLDER "/lib"
#define DG_SHELF_FOLDER "shelf"
#define DG_WORK_FOLDER "work"
#define DG_TEMPORARY_FOLDER "tmp"
#define DG_CHECKPOINT_FOLDER "checkpoint"

/* What a file on the shelf belongs to. Nothing there is shared, so whoever removes one file need
 * not know what a keeper is adding. */
struct dg_shelf_mark {
    struct dg_unit unit;
    unsigned checkpoint; /* its number, or 0 for an output */
};

int dg_shelf_path(char path[PATH_MAX], const char *job_folder, struct dg_shelf_mark mark,
                  const char *hash, struct dg_error *error);

int dg_workspace_folder(char path[PATH_MAX], const char *job_folder, unsigned number,
                        struct dg_error *error);

#endif
