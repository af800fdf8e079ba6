/* A master's web page and its /metrics. docs/dashboard.md has the routes and the limits. */
#ifndef DESKGRID_DASHBOARD_DASHBOARD_H
#define DESKGRID_DASHBOARD_DASHBOARD_H

#include "master/master.h"

struct dg_dashboard;

/* `asked` is "ADDRESS:PORT", "none", or NULL for the default. Logs where it serves. */
int dg_dashboard_open(struct dg_dashboard **out, struct dg_master *master, const char *state,
                      const char *asked, struct dg_error *error);

/* Before its master. Accepts NULL. */
void dg_dashboard_close(struct dg_dashboard *dashboard);

#endif
