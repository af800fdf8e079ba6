/* For an office that is open to the world, as a master's is. It sorts its guests into parties: one
 * for each member's key, one for those with a pass for its relay, and one for strangers. Each party
 * has limits of its own and takes turns with the others, so that none can crowd another out.
 * docs/limits.md lists the limits.
 *
 * A guarded office delivers each peer's letters in order, but not the oldest of all first. */
#ifndef DESKGRID_POSTOFFICE_GUARD_H
#define DESKGRID_POSTOFFICE_GUARD_H

#include <deskgrid/postoffice.h>

/* From now on, it accepts guests. Only for an office that was opened without accept_guests. */
void dg_office_guard(struct dg_office *office);

/* `key` is as in a card. The connections that it has already become a member's too. Returns 0,
 * -EINVAL or -ENOMEM. */
int dg_office_add_member(struct dg_office *office, const char *key);
/* Its further connections are a stranger's. */
void dg_office_remove_member(struct dg_office *office, const char *key);

#endif
