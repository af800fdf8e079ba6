/* The slave's end of one keeper: its process, the channel to it, and a watch for its getting stuck.
 */
#ifndef DESKGRID_SLAVE_SHARES_TETHER_H
#define DESKGRID_SLAVE_SHARES_TETHER_H

#include <sys/types.h>

#include "protocol/channel.h"

struct dg_tether {
    struct dg_list node;
    struct dg_share *share;
    unsigned number;
    void *user;       /* the share's */
    bool is_cut;      /* the keeper is clearing up, and is heard no more */
    size_t confirmed; /* output that the keeper has had no receipt for yet */
    pid_t pid;
    struct dg_channel channel;
    struct dg_timer timer;
    uint64_t processor_time_ns;
};

#define DG_TETHER(list_node) DG_OWNER(list_node, struct dg_tether, node)

/* Starts a keeper, gives it the share's order, and adds it to the share's list. NULL on failure. */
struct dg_tether *dg_tether_new(struct dg_share *share, struct dg_error *error);

/* Accepts NULL. */
void dg_tether_send(struct dg_tether *tether, const struct dg_message *message);

/* From now on, the keeper is killed if it does not run at all for a while, after `leeway_ns`. */
void dg_tether_expect_end(struct dg_tether *tether, uint64_t leeway_ns);
void dg_tether_relax(struct dg_tether *tether);

/* Has the keeper end. Unless it goes `alone`, it takes the job's folder with it. The tether is
 * freed when that is done. */
void dg_tether_cut(struct dg_tether *tether, bool alone);

/* Closes the channel, and waits for the keeper's end. Returns false if it has failed, or has been
 * killed at the deadline: then it, or what it kept, may be left among the slave's orphans. */
bool dg_tether_await(struct dg_tether *tether, uint64_t deadline_ns);

/* Waits a little for the keeper's end, and clears up if the keeper has not. */
void dg_tether_free(struct dg_tether *tether);

#endif
