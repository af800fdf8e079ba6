/* Landlock: the kernel's check on which files a process opens, and whom it traces or signals. */
#ifndef DESKGRID_SLAVE_SANDBOX_LANDLOCK_H
#define DESKGRID_SLAVE_SANDBOX_LANDLOCK_H

#include "sandbox/permits.h"

/* 0 if the kernel lacks it. */
unsigned dg_landlock_version(void);

/* Returns the descriptor of a ruleset that allows nothing yet, or -errno. */
int dg_landlock_create(unsigned version, struct dg_error *error);

/* Paths that are missing or out of this user's reach are skipped. */
int dg_landlock_allow(int ruleset, unsigned version, const struct dg_permit *permits, size_t count,
                      struct dg_error *error);

/* Puts the caller in a domain of its own. Async-signal-safe; 0 or -errno. */
int dg_landlock_enter(int ruleset);

#endif
