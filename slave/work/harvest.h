/* Taking outputs and checkpoints from a workspace to the job's shelf. It follows no link, even one
 * that appears meanwhile. */
#ifndef DESKGRID_SLAVE_WORK_HARVEST_H
#define DESKGRID_SLAVE_WORK_HARVEST_H

#include "work/layout.h"
#include "work/workspace.h"

/* What has been taken, from one workspace or several. Start from {0}, and free the arena. */
struct dg_harvest {
    struct dg_files files;
    size_t weight;
    struct dg_arena arena;
    /* Optional: hears of a file that cannot be taken, which then is no failure. */
    void (*skip)(void *context, unsigned task, const struct dg_error *why);
    void *context;
};

struct dg_harvest_plan {
    const struct dg_workspace *workspace;
    const char *job_folder;
    const char *folder; /* in the workspace */
    struct dg_texts globs;
    struct dg_shelf_mark mark;
    bool is_in_use; /* its files are copied, where they would otherwise be moved */
};

/* Adds the regular files that the globs name, but for untouched inputs. After a failure, those that
 * are listed are still good. -E2BIG if they are too many for a message. */
int dg_harvest(struct dg_harvest *harvest, const struct dg_harvest_plan *plan,
               struct dg_error *error);

#endif
