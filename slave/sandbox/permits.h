/* The parts of the file system that tasks may use. */
#ifndef DESKGRID_SLAVE_SANDBOX_PERMITS_H
#define DESKGRID_SLAVE_SANDBOX_PERMITS_H

#include "sandbox/policy.h"

enum dg_access {
    DG_ACCESS_READ,  /* and run */
    DG_ACCESS_WRITE, /* anything */
    DG_ACCESS_NAMED, /* use files whose names one knows, and make more */
    DG_ACCESS_LIST,
    DG_ACCESS_LINK, /* none: the path is a symbolic link that must be there too */
};

struct dg_permit {
    const char *path; /* absolute, and through no link; it covers all that is below it */
    enum dg_access access;
};

struct dg_permits {
    DG_ITEMS(struct dg_permit);
};

/* Lists the system's folders, those on the PATH and those that the owner allows. A folder that has
 * the slave's state, its pool's secrets or the owner's home below it is replaced by its other
 * entries. Look at the arena afterwards. */
struct dg_permits dg_permits_list(const struct dg_policy *policy, struct dg_arena *arena);

/* Adds a path, if it exists, with nothing hidden below it. */
void dg_permits_add(struct dg_permits *permits, const char *path, enum dg_access access,
                    struct dg_arena *arena);

/* The policy's PATH without the folders that tasks cannot read. NULL when memory runs out. */
char *dg_permits_trim_path(const struct dg_policy *policy, struct dg_arena *arena);

/* Whether the path is the folder, or below it. False for a NULL folder. */
bool dg_path_is_within(const char *path, const char *folder);

#endif
