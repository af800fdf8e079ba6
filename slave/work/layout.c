#include "work/layout.h"

#include <stdio.h>

int dg_shelf_path(char path[PATH_MAX], const char *job_folder, struct dg_shelf_mark mark,
                  const char *hash, struct dg_error *error)
{
    char name[128];

    snprintf(name, sizeof name, DG_SHELF_FOLDER "/%u.%u.%u.%s", mark.unit.task, mark.unit.attempt,
             mark.checkpoint, hash);
    return dg_path_join(path, job_folder, name, error);
}

int dg_workspace_folder(char path[PATH_MAX], const char *job_folder, unsigned number,
                        struct dg_error *error)
{
    char name[16];

    snprintf(name, sizeof name, "%u", number);
    return dg_path_join(path, job_folder, name, error);
}
