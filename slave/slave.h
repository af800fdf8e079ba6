/* A slave: it stays in touch with its master, and runs what that sends. */
#ifndef DESKGRID_SLAVE_SLAVE_H
#define DESKGRID_SLAVE_SLAVE_H

#include "base/loop.h"
#include "machine/machine.h"
#include "owner/owner.h"
#include "protocol/token.h"
#include "sandbox/sandbox.h"

struct dg_slave;

/* The texts must outlive the slave. */
struct dg_slave_options {
    /* NULL for a private slave, which writes no file, logs nothing, and runs ranks in this
     * process's own folder and environment. */
    const char *state;
    const struct dg_token *token; /* needed if it has not joined yet */
    const char *name;             /* NULL leaves it to the master */
    const char *listen;           /* "ADDRESS:0", or NULL */
    unsigned slots, cache_mib;
    unsigned first_port, last_port;
    bool dedicated;
    bool spans_hosts; /* for a private slave: as in dg_master_options */
    unsigned grace_s; /* how long frozen work waits for the owner to leave; may be 0 */
    /* Unless 0, it stops its loop after so long without work, and its master then forgets it. */
    unsigned leave_after_s;
    /* Called once it is welcome or, being a member, has waited in vain. May be NULL. */
    void (*has_started)(void);
    struct dg_machine_options machine;
    struct dg_owner_options owner;
    struct dg_sandbox_options sandbox;
};

int dg_slave_open(struct dg_slave **out, struct dg_loop *loop,
                  const struct dg_slave_options *options, struct dg_error *error);

/* Whether it is connected to its master now. */
bool dg_slave_is_welcome(const struct dg_slave *slave);

/* Why the slave has given up and stopped its loop, or NULL. */
const struct dg_error *dg_slave_failure(const struct dg_slave *slave);

/* Kills its jobs first. Accepts NULL. */
void dg_slave_close(struct dg_slave *slave);

#endif
