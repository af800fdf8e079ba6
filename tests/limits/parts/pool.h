/* A real master on the stage, whose peers are played by the trial. */
#ifndef DESKGRID_TESTS_LIMITS_POOL_H
#define DESKGRID_TESTS_LIMITS_POOL_H

#include "master/internal.h"
#include "trial.h"

/* The user is a peer, and the slaves follow. */
enum {
    USER = 1,
    FIRST_SLAVE,
};

#define ANY_FILE               \
    "<file path='f' size='1' " \
    "hash='d161d71145abeec5ef15abcf0459cec60a27321e2f0ac0ef7ace5254f5944476'/>"

extern struct pool {
    struct dg_master *master;
    struct dg_member user;
    unsigned slaves;
    /* What the master has sent, by type. Payloads are gone. */
    size_t counts[DG_MESSAGE_TYPES];
    struct dg_message last[DG_MESSAGE_TYPES];
    void (*watch)(dg_peer to, const struct dg_message *message); /* may be NULL */
    dg_peer deaf;                                                /* takes nothing */
} pool;

/* Replaces any earlier one. */
void open_pool(void);

/* Slaves join until there are so many. Their names are as long as names can be. */
void grow_pool(unsigned slaves, unsigned slots, unsigned labels);
struct dg_pool_slave *slave_at(dg_peer peer);

void tell(dg_peer from, struct dg_message message);
void say(dg_peer from, const char *format, ...) DG_PRINTF(2, 3);

/* The user's request must get a reply, which lasts until the next. */
const struct dg_reply *ask(const char *format, ...) DG_PRINTF(1, 2);

/* The user's MPI job, once it runs. */
struct dg_job *start_gang(unsigned ranks);

#endif
