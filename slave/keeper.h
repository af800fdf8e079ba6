/* A keeper is the process that looks after one job on a slave. It is the ancestor and subreaper of
 * all that the job starts, and it does the slow work on the job's files. When its channel to the
 * slave ends, for whatever reason, it kills the job and removes its folder.
 *
 * It is the slave's own program, started again, so main must begin by asking whether it is one. */
#ifndef DESKGRID_SLAVE_KEEPER_H
#define DESKGRID_SLAVE_KEEPER_H

#include <stdbool.h>

bool dg_is_keeper(char **argv);

/* Returns the status to exit with. */
int dg_keeper_main(void);

#endif
