/* What a plan's text holds: all that a slave has found out and decided for its keepers. */
#ifndef DESKGRID_SLAVE_SANDBOX_POLICY_H
#define DESKGRID_SLAVE_SANDBOX_POLICY_H

#include "protocol/schema.h"

/* The first versions of Landlock that control these. */
enum {
    DG_LANDLOCK_REFER = 2,
    DG_LANDLOCK_TRUNCATE = 3,
    DG_LANDLOCK_DEVICE_IOCTL = 5,
    DG_LANDLOCK_SCOPES = 6, /* signals and abstract sockets */
    DG_LANDLOCK_SOCKET_PATHS = 9,
};

struct dg_policy {
    /* The means in use. */
    unsigned landlock;  /* its version, or 0 */
    bool has_views;     /* each cell has a mount namespace */
    bool has_filter;    /* seccomp */
    bool has_doorman;   /* calls that name another process can be judged one by one */
    const char *cgroup; /* where the cells' groups go, or NULL */

    const char *state;
    const char *home; /* the owner's, or NULL */
    const char *pool; /* of `deskgrid up`, with the master's keys beside the state; or NULL */
    const char *path; /* for finding programs */
    struct dg_texts readable, writable;
    bool allows_unix_sockets, is_dedicated;

    unsigned slave; /* its process id */
    unsigned slots, processes;
    uint64_t memory, disk;
};

extern const struct dg_schema dg_policy_schema;

const char *dg_policy_level(const struct dg_policy *policy);

/* Whether tasks must go without UNIX sockets, because they could reach the owner's with them. */
bool dg_policy_bans_unix_sockets(const struct dg_policy *policy);

#endif
