/* How `deskgrid up` logs its user in. */
#ifndef DESKGRID_CLIENT_LOCAL_LOGIN_H
#define DESKGRID_CLIENT_LOCAL_LOGIN_H

#include "client/local_pool.h"

/* Makes `home` the admin's, unless it is logged in elsewhere. A login that this has made, to a pool
 * that no longer runs, does not count. Returns whether the home now belongs to this pool. */
int dg_local_log_in(const struct dg_local_pool *pool, const char *home, struct dg_error *error);

#endif
