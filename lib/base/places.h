/* Where an account keeps deskgrid's files, by the XDG base directory specification. */
#ifndef DESKGRID_BASE_PLACES_H
#define DESKGRID_BASE_PLACES_H

#include "base/tree.h"

/* These fail with -EINVAL if the environment names no home. */

/* ~/.config/deskgrid */
int dg_config_folder(char path[PATH_MAX], struct dg_error *error);

/* ~/.local/state/deskgrid/NAME */
int dg_state_path(char path[PATH_MAX], const char *name, struct dg_error *error);

struct dg_host_name {
    char text[HOST_NAME_MAX + 1];
};

/* Up to its first dot, and fit for a file's name. */
struct dg_host_name dg_host_name(void);

#endif
