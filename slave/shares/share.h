/* A share is this slave's part in one job, or in one attempt of a gang. This is what bags and gangs
 * have in common: a folder, files, keepers, and the messages that the master has yet to confirm. */
#ifndef DESKGRID_SLAVE_SHARES_SHARE_H
#define DESKGRID_SLAVE_SHARES_SHARE_H

#include "shares/journal.h"
#include "shares/shares.h"
#include "shares/tether.h"

struct dg_share_kind {
    size_t size; /* of its struct, which starts with the share */
    /* `failure` is NULL unless the share is of no use. */
    void (*begin)(struct dg_share *share, const struct dg_error *failure);
    void (*handle)(struct dg_share *share, struct dg_message *from_master);
    void (*hear)(struct dg_share *share, struct dg_tether *tether, struct dg_message *message);
    /* A keeper has ended unasked, and its tether is gone. */
    void (*lose)(struct dg_share *share, void *tether_user, const char *problem);
    /* The master, the owner, or another share has come or gone. */
    void (*review)(struct dg_share *share);
    void (*list_held)(const struct dg_share *share, struct dg_held_job *held,
                      struct dg_arena *arena);
    unsigned (*count_running)(const struct dg_share *share);
    void (*end)(struct dg_share *share); /* frees what is its own */
};

extern const struct dg_share_kind dg_gang_kind, dg_bag_kind;

struct dg_share {
    struct dg_list node;
    struct dg_shares *shares;
    const struct dg_share_kind *kind;
    struct dg_message order; /* a <launch> or a <brief> */
    const struct dg_job_spec *spec;
    char folder[PATH_MAX]; /* "" if it has none */
    struct dg_supply supply;
    struct dg_journal journal;
    struct dg_list tethers;
    unsigned next_keeper;
    bool is_held;    /* by the master, for the owner of another slave */
    bool is_leaving; /* its keepers are clearing up, and the master hears no more of it */
};

#define DG_SHARE(list_node) DG_OWNER(list_node, struct dg_share, node)

/* Takes the order's arena. Returns 0 or -ENOMEM. */
int dg_share_open(struct dg_shares *shares, struct dg_message *order);

/* Fetches the job's files, and whatever has been added to the supply. */
void dg_share_fetch(struct dg_share *share, void (*done)(void *share, const struct dg_error *));

/* Sends a message that needs no confirmation, if there is a master. */
void dg_share_tell(const struct dg_share *share, struct dg_message *message);

/* Sends one that is kept in the journal, and takes its arena. `tether` is its origin, or NULL. */
void dg_share_post(struct dg_share *share, const struct dg_tether *tether,
                   struct dg_message *message, size_t weight);

/* Sends the journal again. */
void dg_share_replay(const struct dg_share *share, bool only_output);

/* Takes an <output> out of the journal. Then, once for many, lets the keepers send that much more.
 */
void dg_share_confirm_output(struct dg_share *share, struct dg_entry *entry);
void dg_share_send_receipts(struct dg_share *share);

/* Takes a <kept>. */
void dg_share_confirm_checkpoint(struct dg_share *share, const struct dg_message *kept);

/* While there is no master: lets tasks go on from their commits, as far as they may. */
void dg_share_answer_commits_offline(struct dg_share *share);

/* For when memory has run out, and to go on would lose something unnoticed: stops the slave, so
 * that the master runs its work again. */
void dg_share_out_of_memory(const struct dg_share *share);

/* Kills and forgets it all. The share is freed in a later turn. */
void dg_share_leave(struct dg_share *share);

/* After _leave, once its keepers have ended. */
void dg_share_free(struct dg_share *share);

#endif
