/* Handing an order to the master. */
#ifndef DESKGRID_CLIENT_SUBMIT_H
#define DESKGRID_CLIENT_SUBMIT_H

#include "client/client.h"
#include "order/order.h"

/* As dg_order_complete. The order's warnings become notices. */
int dg_client_prepare(const struct dg_client *client, struct dg_order *order, bool is_gang,
                      struct dg_error *error);

/* These take a prepared order, and give a reply as dg_client_ask does. */

/* Sends its files too. The reply has one job, and the master's warning becomes a notice. */
int dg_client_submit(struct dg_client *client, const struct dg_order *order,
                     struct dg_message *reply, struct dg_error *error);

/* Asks where its ranks would go. */
int dg_client_dry_run(struct dg_client *client, const struct dg_order *order,
                      struct dg_message *reply, struct dg_error *error);

#endif
