/* A job's folder on a slave:
 *
 *   lib/            the libraries that came with the job
 *   N/work/         where rank N starts, with its own copy of the inputs
 *   N/tmp/, N/checkpoint/
 *   out/HASH        the outputs, once collected */
#ifndef DESKGRID_SLAVE_WORKSPACE_H
#define DESKGRID_SLAVE_WORKSPACE_H

#include "protocol/channel.h"

#define DG_OUTPUT_FOLDER "out"

/* One slave's part in a job. */
struct dg_assignment {
    const struct dg_site *site;
    const struct dg_launch *launch;
    uint64_t job;
    unsigned attempt;
};

/* How to start one rank. Its lists end with NULL. */
struct dg_invocation {
    const char **arguments, **environment;
    const char *folder;
};

/* Lays out the folder, one file for each call, so that the caller stays responsive. *step starts at
 * 0. Returns -EINPROGRESS while there is more to do. */
int dg_workspace_prepare(const struct dg_assignment *assignment, size_t *step,
                         struct dg_error *error);

/* Moves the files that the job's globs name to out/, and lists them. It follows no link.
 * What cannot be brought back is left out, with a <skipped> to the slave. After a failure, the
 * files that are listed are still good. */
int dg_workspace_collect(const struct dg_assignment *assignment, struct dg_channel *slave,
                         struct dg_arena *arena, struct dg_files *outputs, struct dg_error *error);

/* Returns 0 or -ENOMEM. */
int dg_invocation_build(const struct dg_assignment *assignment, unsigned rank, int link_fd,
                        struct dg_arena *arena, struct dg_invocation *invocation);

/* The path of "work", "tmp" or "checkpoint" for a rank. NULL when memory runs out. */
char *dg_workspace_path(const struct dg_assignment *assignment, unsigned rank, const char *part,
                        struct dg_arena *arena);

#endif
