/* Watches for signs that the machine's owner wants it, and answers `deskgrid-slave status`. */
#ifndef DESKGRID_SLAVE_OWNER_OWNER_H
#define DESKGRID_SLAVE_OWNER_OWNER_H

#include "base/error.h"
#include "base/loop.h"

struct dg_owner;

/* The texts must outlive the watcher. */
struct dg_owner_options {
    const char *idle_command; /* replaces the built-in signs */
    char *const *environment; /* for that; NULL for this process's */
    const char *schedule;     /* when the machine may be lent; NULL for always */
    unsigned idle_after_s;    /* how long a key press keeps the owner there */
    unsigned ignored;         /* built-in signs, as bits */
};

struct dg_owner_handler {
    /* dg_owner_sign has changed. Never called from dg_owner_open. */
    void (*changed)(void *context);
    /* Appends lines like "Work:     none" on the slave's master and work, for `deskgrid-slave
     * status`. */
    void (*describe)(void *context, struct dg_buffer *out);
    /* Whether there is anything to freeze. If not, it looks less often. */
    bool (*has_work)(void *context);
};

/* The caller must have claimed the folder `state`. A dedicated slave heeds only a pause and the
 * schedule. Changes are logged, with advice. */
int dg_owner_open(struct dg_owner **out, struct dg_loop *loop, const char *state, bool is_dedicated,
                  const struct dg_owner_options *options, const struct dg_owner_handler *handler,
                  void *context, struct dg_error *error);

/* Why the owner is taken to be there, or NULL; also for a NULL watcher. */
const char *dg_owner_sign(const struct dg_owner *owner);

/* Whether this child runs the idle command, and so is not the caller's to kill or reap. */
bool dg_owner_has_child(const struct dg_owner *owner, int pid);

/* Accepts NULL. */
void dg_owner_close(struct dg_owner *owner);

#endif
