/* Asking where a job's ranks would go. */
#ifndef DESKGRID_CLIENT_DRY_RUN_H
#define DESKGRID_CLIENT_DRY_RUN_H

#include "client/order.h"

/* For a complete order. The reply is as from dg_client_ask. */
int dg_client_dry_run(struct dg_client *client, const struct dg_order *order,
                      struct dg_message *reply, struct dg_error *error);

/* The same, printed for people. */
int dg_show_dry_run(struct dg_client *client, const struct dg_order *order, struct dg_error *error);

#endif
