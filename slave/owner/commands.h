/* `deskgrid-slave status`, `pause` and `resume`. */
#ifndef DESKGRID_SLAVE_OWNER_COMMANDS_H
#define DESKGRID_SLAVE_OWNER_COMMANDS_H

#include "base/options.h"

/* `words` are the operands, and end with NULL. Without `state`, the command is for every slave that
 * this user runs. Returns the status to exit with. */
int dg_owner_command(const struct dg_usage *usage, char **words, const char *state);

#endif
