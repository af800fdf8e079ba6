/* What a program needs of a slave, and the shared libraries to send with it. */
#ifndef DESKGRID_ORDER_SHARED_LIBRARIES_H
#define DESKGRID_ORDER_SHARED_LIBRARIES_H

#include "base/arena.h"
#include "base/tree.h"

struct dg_shared_library {
    const char *name; /* by which the loader asks for it */
    const char *path; /* NULL if this machine lacks it, so that only a slave's own can serve */
};

struct dg_program_needs {
    const char *os, *arch; /* NULL for any, as for a script */
    struct dg_shared_library *libraries;
    size_t library_count;
};

/* Finds the libraries of a program or task library where the loader would, and theirs in turn,
 * except those that belong to the machine: the C library's parts, and graphics drivers.
 *
 * The MPI library is the one that came with this program, since that matches this release, if it
 * is there. It is listed whether or not the program links to it, because a script may start one
 * that does. `program` is NULL for one that is on the slave. The result lives in the arena.
 *   -EINVAL  the program needs the MPI library, and there is none */
int dg_program_inspect(struct dg_program_needs *needs, const char *program, struct dg_arena *arena,
                       struct dg_error *error);

/* If the program links to the MPI library and the loader would not find it, as after deskgrid has
 * been moved: the folder of the one that came with this program. Otherwise NULL. */
const char *dg_program_lost_mpi_folder(const char *program, struct dg_arena *arena);

#endif
