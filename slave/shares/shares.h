/* All the work that a slave has: its shares of jobs, and what becomes of them when the master or
 * the machine's owner comes and goes. */
#ifndef DESKGRID_SLAVE_SHARES_SHARES_H
#define DESKGRID_SLAVE_SHARES_SHARES_H

#include "shares/supply.h"

enum dg_owner_state {
    DG_OWNER_AWAY,
    DG_OWNER_HERE,   /* work is frozen */
    DG_OWNER_STAYED, /* beyond the grace time: work is evicted */
};

struct dg_shares {
    struct dg_loop *loop;
    struct dg_outlet master;
    struct dg_site site; /* its folder is the one above those of the jobs */
    struct dg_supplier supplier;
    const struct dg_owner *owner;
    bool is_connected;
    enum dg_owner_state presence;
    uint64_t last_batch;
    struct dg_error failure; /* why it has stopped the loop, if it has */
    struct dg_list list;
    struct dg_timer review, grace;
};

void dg_shares_init(struct dg_shares *shares, struct dg_loop *loop, struct dg_outlet master);

/* Unless the slave is private: takes over `folder`, which must outlive it, and empties that. */
int dg_shares_settle(struct dg_shares *shares, const char *folder, struct dg_cache *cache,
                     struct dg_error *error);

/* Takes any message from the master about a job. */
void dg_shares_handle(struct dg_shares *shares, struct dg_message *message);

/* After <welcome>, all that is unconfirmed is sent again. Without a master, work goes on. */
void dg_shares_connect(struct dg_shares *shares, bool is_connected);

/* For <hello>. Look at the arena's `failed` afterwards. */
struct dg_held_jobs dg_shares_list_held(const struct dg_shares *shares, struct dg_arena *arena);

/* Freezes all work, and evicts it after `grace_s`; or thaws it. */
void dg_shares_follow_owner(struct dg_shares *shares, bool is_here, unsigned grace_s);

/* Whether any task or rank runs, or is frozen. */
bool dg_shares_are_running(const struct dg_shares *shares);

/* Appends a line for each job, for its owner to read. */
void dg_shares_describe(const struct dg_shares *shares, struct dg_buffer *out);

/* The slave adopts orphans for the sake of its jobs, and so also gets the daemons that an idle
 * command starts. This reaps those that have ended. */
void dg_shares_reap_orphans(struct dg_shares *shares);

/* Has every job killed and removed, without a word to the master. */
void dg_shares_abandon(struct dg_shares *shares);

/* The same, and waits until that is done. Keepers that take too long are killed. */
void dg_shares_close(struct dg_shares *shares);

/* In a later turn: frees the shares that have left, and has the others look at what has changed. */
void dg_shares_review_soon(struct dg_shares *shares);
/* Kills what a keeper that has died has left to the slave. */
void dg_shares_kill_orphans(struct dg_shares *shares);

#endif
