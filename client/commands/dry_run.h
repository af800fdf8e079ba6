/* The option --dry-run of `deskgrid run` and `deskgrid submit`. */
#ifndef DESKGRID_COMMANDS_DRY_RUN_H
#define DESKGRID_COMMANDS_DRY_RUN_H

#include "client/submit.h"

/* Prints where the ranks of a prepared order would go. */
int dg_show_dry_run(struct dg_client *client, const struct dg_order *order, struct dg_error *error);

#endif
