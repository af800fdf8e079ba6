/* The hosts that the user has listed, and which rank goes to which. It does no I/O. */
#ifndef DESKGRID_MINIMPIEXEC_ROSTER_H
#define DESKGRID_MINIMPIEXEC_ROSTER_H

#include "base/arena.h"
#include "base/error.h"

enum {
    DG_ROSTER_LIMIT = 4096, /* entries, of which several may name one host */
};

struct dg_roster_entry {
    const char *name;      /* as ssh takes it */
    unsigned slots, limit; /* 0 if not given */
};

/* MPICH and Open MPI deal ranks out differently once a host is listed twice or has too many. */
enum dg_dealing {
    DG_DEAL_IN_TURN, /* MPICH: each entry's slots in turn, and round again */
    DG_DEAL_BY_SLOT, /* Open MPI: one block for each host, with a surplus shared evenly */
    DG_DEAL_BY_NODE, /* Open MPI: one rank to each host in turn, while it has slots */
};

/* Start from {0}. */
struct dg_roster {
    struct dg_roster_entry *entries;
    size_t count;
    unsigned ranks_per_host; /* replaces every entry's slots; or 0 */
    enum dg_dealing dealing;
};

/* Adds the hosts of a list or of a host file, in either's format. -EINVAL, with the line's number
 * if there are several. */
int dg_roster_read(struct dg_roster *roster, const char *text, size_t size, struct dg_arena *arena,
                   struct dg_error *error);

struct dg_host {
    const char *name;
    unsigned ranks;
};

/* Only hosts that have ranks, each once. */
struct dg_mapping {
    struct dg_host *hosts;
    size_t host_count;
    unsigned *host_of; /* by rank */
    unsigned ranks;
};

/* The roster must not be empty. With 0 `ranks`, there is one for each slot. -EINVAL over a limit.
 */
int dg_roster_map(const struct dg_roster *roster, unsigned ranks, struct dg_mapping *mapping,
                  struct dg_arena *arena, struct dg_error *error);

#endif
