/* Finding the MPI library to send with a job. */
#ifndef DESKGRID_CLIENT_LIBRARY_H
#define DESKGRID_CLIENT_LIBRARY_H

#include "base/tree.h"

/* Looks in ../lib from this program, since that one matches this release, then along
 * LD_LIBRARY_PATH, and then along the job's program's own RUNPATH. `program` may be NULL. It is
 * sent whether or not the program links to it, because a script may start one that does. -ENOENT
 * there is none, and no sign that it is needed -EINVAL  there is none, and the program needs it */
int dg_find_mpi_library(const char *program, char path[PATH_MAX], struct dg_error *error);

#endif
