/* The launcher's connections to its envoys, one on each host. Whatever goes wrong with one
 * fails the client, in words that name the host. */
#ifndef DESKGRID_MINIMPIEXEC_DELEGATION_H
#define DESKGRID_MINIMPIEXEC_DELEGATION_H

#include "client/client.h"
#include "master/master.h"
#include "minimpiexec/roster.h"

struct dg_delegation;

struct dg_delegation_options {
    const struct dg_mapping *mapping;
    const char *ssh;
    unsigned timeout_s; /* for a host to start */
    const char *folder, *search_path;
};

/* Starts the envoys. Call it before any thread is started, and close it also after a failure. */
int dg_delegation_open(struct dg_delegation **out, const struct dg_delegation_options *options,
                       struct dg_error *error);

/* Waits until every envoy has greeted. -EINTR if `signal_fd` became readable first. */
int dg_delegation_gather(struct dg_delegation *delegation, int signal_fd, struct dg_error *error);

/* Has each join the master, which must not be serving yet. */
int dg_delegation_enlist(struct dg_delegation *delegation, struct dg_master *master,
                         struct dg_error *error);

/* What the slave on that host of the mapping is called. */
const char *dg_delegation_name(const struct dg_delegation *delegation, unsigned host);

/* Goes on listening to them, on the client's loop. Close it before the client. */
void dg_delegation_watch(struct dg_delegation *delegation, struct dg_client *client);

/* Ends the envoys, and with them the ranks. Accepts NULL. */
void dg_delegation_close(struct dg_delegation *delegation);

#endif
