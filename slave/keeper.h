/* The slave starts its own program again for other duties: as a job's keeper, as a library task's
 * worker, and as deskgrid-checkpoint. So main must begin by asking whether it is one of those. */
#ifndef DESKGRID_SLAVE_KEEPER_H
#define DESKGRID_SLAVE_KEEPER_H

#include <stdbool.h>

bool dg_is_keeper(char **argv);

/* Returns the status to exit with. */
int dg_keeper_main(char **argv);

#endif
