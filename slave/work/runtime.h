/* The C library on which a job's programs run. A slave that is linked dynamically shares the
 * machine's with them (runtime.c). The static slave is linked with slave/static in its place. */
#ifndef DESKGRID_SLAVE_WORK_RUNTIME_H
#define DESKGRID_SLAVE_WORK_RUNTIME_H

#include "base/arena.h"
#include "work/process.h"

/* Where in a job's folder the program is that can load a library task. */
extern const char dg_runtime_worker[];

/* Adds to a new job's folder what the functions below need there. */
int dg_runtime_furnish(const char *job_folder, struct dg_error *error);

bool dg_runtime_is_too_old_for(const char *job_folder, const char *library);

/* May have the process started by another loader than the one that its program names. Look at the
 * arena's `failed` afterwards. */
void dg_runtime_adapt(struct dg_process *process, const char *job_folder, struct dg_arena *arena);

#endif
