/* The slaves that the master knows: what each is, and how much of it is taken. */
#ifndef DESKGRID_SCHEDULER_POOL_H
#define DESKGRID_SCHEDULER_POOL_H

#include "base/list.h"
#include "base/map.h"
#include "protocol/membership.h"
#include "protocol/rules.h"

enum dg_presence {
    DG_LOST,
    DG_AWAITED, /* it, or the master, has only just gone, and it has had no time to come back */
    DG_PRESENT,
};

struct dg_portion {
    unsigned slots;
    uint64_t memory, disk;
    uint64_t kb_per_s;
};

/* Once it is retired, and nothing pins it, its entry and its index go to the next that comes. */
struct dg_pool_slave {
    uint64_t id;
    size_t index;
    unsigned pins;             /* of those who keep a pointer to it even after it is lost */
    struct dg_list retirement; /* on the pool's `retired` */
    enum dg_presence presence;
    uint64_t awaited_until_ns;
    dg_peer peer;                 /* while it is present */
    char name[DG_NAME_LIMIT + 1]; /* "" if only its work is on record */
    char card[DG_CARD_SIZE];
    char host[DG_NAME_LIMIT + 1];

    unsigned slots;
    bool dedicated;
    bool is_temporary; /* as in a batch job */
    bool is_described; /* it has said the rest since the master started */
    unsigned level;
    struct dg_machine machine;
    struct dg_arena facts; /* which hold the machine's texts */
    uint64_t disk;
    unsigned load;      /* the percentage of its processors that other programs use */
    uint64_t kb_per_s;  /* of its widest link, as far as the survey knows */
    uint64_t *software; /* the names' hashes, in order */
    size_t software_count;
    char owner_sign[160]; /* "" unless it is owned */

    struct dg_portion used;
    unsigned gang_slots, units;
    struct dg_list vacancy, stints;
    uint64_t vacancy_number; /* the lower, the longer it has had a free slot */

    uint64_t successes;
    unsigned strikes, benchings;
    uint64_t benched_until_ns;
};

struct dg_pool {
    struct dg_pool_slave **slaves;
    size_t count;
    struct dg_map by_id;
    struct dg_list vacant; /* those that are present and have a free slot */
    uint64_t vacancies;
    struct dg_list retired;
    struct dg_arena arena;
};

void dg_pool_init(struct dg_pool *pool);
void dg_pool_free(struct dg_pool *pool);

/* Returns the slave with that id, adding a lost one if need be. NULL when memory runs out. */
struct dg_pool_slave *dg_pool_get(struct dg_pool *pool, uint64_t id);
/* Among those that are listed. */
struct dg_pool_slave *dg_pool_find_name(const struct dg_pool *pool, const char *name);

/* For a lost slave that is not expected back. Its name stays, for the jobs that it had a part in.
 */
void dg_pool_retire(struct dg_pool *pool, struct dg_pool_slave *slave);

/* Whether users are to be shown it: it has a name, and is not retired. */
bool dg_slave_is_listed(const struct dg_pool_slave *slave);

/* After a change of the slave's presence, slots or use. */
void dg_pool_update(struct dg_pool *pool, struct dg_pool_slave *slave);

/* These copy what they keep, and return 0 or -ENOMEM. The first ends a retirement. */
int dg_slave_describe(struct dg_pool_slave *slave, const struct dg_hello *hello);
int dg_slave_set_condition(struct dg_pool_slave *slave, const struct dg_condition *condition);

bool dg_slave_has_software(const struct dg_pool_slave *slave, const char *name);

/* Present, not owned and not benched. */
bool dg_slave_takes_work(const struct dg_pool_slave *slave, uint64_t now_ns);

/* A task that failed here has succeeded elsewhere. Enough of that in a row benches the slave, for
 * longer each time; this returns whether it has. */
bool dg_slave_strike(struct dg_pool_slave *slave, uint64_t now_ns);
/* A task has succeeded here, which clears it of all that. */
void dg_slave_acquit(struct dg_pool_slave *slave);

#endif
