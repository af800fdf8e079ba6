/* Running one job and waiting for it: what `deskgrid run` and minimpiexec share. */
#ifndef DESKGRID_CLIENT_LAUNCH_H
#define DESKGRID_CLIENT_LAUNCH_H

#include "base/options.h"
#include "client/order.h"

struct dg_option dg_transport_option(struct dg_order *order);
struct dg_option dg_compression_option(struct dg_order *order);

/* `words` are the program and its arguments, and end with NULL. */
void dg_order_set_command(struct dg_order *order, char **words);

/* Runs the job, logs what goes wrong, and returns the status to exit with. `signal_fd` is from
 * dg_signals_open. */
int dg_launch(struct dg_client *client, const struct dg_order *order, int signal_fd);

#endif
