/* Where an account keeps deskgrid's files, by the XDG base directory specification. */
#ifndef DESKGRID_BASE_PLACES_H
#define DESKGRID_BASE_PLACES_H

#include "base/tree.h"

/* These fail with -EINVAL if the environment names no home. */

/* ~/.config/deskgrid */
int dg_config_folder(char path[PATH_MAX], struct dg_error *error);

/* ~/.local/state/deskgrid/NAME */
int dg_state_path(char path[PATH_MAX], const char *name, struct dg_error *error);

/* Makes a state folder, or says how to choose another. */
int dg_state_folder_make(const char *path, struct dg_error *error);

/* The folder of `deskgrid up`: the one whose admin is $DESKGRID_HOME, else $DESKGRID_HOME/pool, so
 * that each home has a pool of its own; else ~/.local/state/deskgrid/pool. */
int dg_default_pool(char path[PATH_MAX], struct dg_error *error);

/* The state of the master whose admin is $DESKGRID_HOME, else of the one in the default pool. */
int dg_default_master(char path[PATH_MAX], struct dg_error *error);

/* Whether the real path is a part of a pool that `deskgrid up` has made, and if so of which. */
bool dg_find_pool_of(const char *part, char pool[PATH_MAX]);

struct dg_host_name {
    char text[HOST_NAME_MAX + 1];
};

/* Up to its first dot, and fit for a file's name. */
struct dg_host_name dg_host_name(void);

#endif
