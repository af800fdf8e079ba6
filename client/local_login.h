/* How `deskgrid up` logs its user in. */
#ifndef DESKGRID_CLIENT_LOCAL_LOGIN_H
#define DESKGRID_CLIENT_LOCAL_LOGIN_H

#include <stdbool.h>

#include "base/error.h"

/* Whether the home's login, to that card, was made by `up` for a pool that no longer runs. */
bool dg_local_login_is_down(const char *home, const char *card);

/* Makes `home` the admin's, unless it has another login that is not down. Returns whether it now
 * belongs to this pool. */
int dg_local_log_in(const char *home, const char *admin_home, const char *master_state,
                    struct dg_error *error);

#endif
