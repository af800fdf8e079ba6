/* The pool that `deskgrid up` keeps in one folder: a master and a slave, which run in the
 * background, each with a state folder and a config file. */
#ifndef DESKGRID_COMMANDS_LOCAL_POOL_H
#define DESKGRID_COMMANDS_LOCAL_POOL_H

#include "base/buffer.h"
#include "base/tree.h"

struct dg_local_part {
    const char *role; /* "master" or "slave" */
    char state[PATH_MAX], config[PATH_MAX];
};

struct dg_local_pool {
    char folder[PATH_MAX], admin_home[PATH_MAX];
    struct dg_local_part master, slave;
};

/* Works out the paths, and makes nothing. -ENOENT if the folder is not there. */
int dg_local_pool_locate(struct dg_local_pool *pool, const char *folder, struct dg_error *error);

/* Has the part run with its config file and these further words, which end with NULL. Returns 1 if
 * it was started, and 0 if it ran so already. After a failure its own words have been shown. */
int dg_local_part_start(const struct dg_local_part *part, const char *const *words,
                        struct dg_error *error);

/* Becomes deskgrid-master with these words, which end with NULL. Returns only after a failure. */
int dg_local_master_exec(const char *const *words, struct dg_error *error);

/* Appends what starts a slave in a shell: its name, or its path if it is not on the PATH. */
void dg_local_slave_command(struct dg_buffer *out);

#endif
