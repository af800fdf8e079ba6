/* Running one job and waiting for it: what `deskgrid run` and minimpiexec share. */
#ifndef DESKGRID_LAUNCH_LAUNCH_H
#define DESKGRID_LAUNCH_LAUNCH_H

#include "client/client.h"
#include "launch/sentinel.h"
#include "order/order.h"

enum {
    DG_KILLED_BY_SIGNAL = 128, /* plus the signal's number, it is an exit status */
};

/* Runs the job, logs what goes wrong, and returns the status to exit with. The sentinel is told the
 * job's number. `signal_fd` is from dg_signals_open. */
int dg_launch(struct dg_client *client, const struct dg_order *order,
              const struct dg_sentinel *sentinel, int signal_fd);

#endif
