/* The slaves that the master knows, and who gets their slots. It does no I/O. */
#ifndef DESKGRID_MASTER_POOL_H
#define DESKGRID_MASTER_POOL_H

#include "base/map.h"
#include "protocol/rules.h"

enum dg_presence {
    DG_LOST,
    DG_AWAITED, /* it, or the master, has only just gone, and it has had no time to come back */
    DG_PRESENT,
};

/* Lives as long as the pool. */
struct dg_pool_slave {
    uint64_t id;
    size_t index;
    enum dg_presence presence;
    uint64_t awaited_until_ns;
    dg_peer peer; /* while it is present */
    unsigned slots, used;
    bool dedicated;
    char name[DG_NAME_LIMIT + 1]; /* "" once another slave has taken it over */
    char card[DG_CARD_SIZE];
};

/* Start from {0}. */
struct dg_pool {
    struct dg_pool_slave **slaves;
    size_t count;
    struct dg_map by_id;
    struct dg_arena arena;
};

/* Returns the slave with that id, adding a lost one if need be. NULL when memory runs out. */
struct dg_pool_slave *dg_pool_get(struct dg_pool *pool, uint64_t id);
struct dg_pool_slave *dg_pool_find_name(const struct dg_pool *pool, const char *name);
void dg_pool_free(struct dg_pool *pool);

unsigned dg_slave_free_slots(const struct dg_pool_slave *slave);

/* One pass over the queue, oldest job first. */
struct dg_round {
    uint64_t total, free;
    bool is_blocked;
};

enum dg_verdict {
    DG_START,
    DG_WAIT,
    DG_TOO_LARGE,
};

struct dg_round dg_round_begin(const struct dg_pool *pool);

/* A job takes all its slots or none, and none overtakes one that waits for slots, so that large
 * jobs do not starve. A job that is not ready, because its files are still coming, holds up nobody.
 */
enum dg_verdict dg_round_judge(struct dg_round *round, unsigned ranks, bool is_ready);

#endif
