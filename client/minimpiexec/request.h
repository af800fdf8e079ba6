/* minimpiexec's command line, in the spellings of MPICH and of Open MPI. */
#ifndef DESKGRID_MINIMPIEXEC_REQUEST_H
#define DESKGRID_MINIMPIEXEC_REQUEST_H

#include "base/options.h"
#include "minimpiexec/roster.h"
#include "order/order.h"

/* Start from {0}. What was not given stays 0 or NULL. */
struct dg_launch_request {
    struct dg_order order;
    struct dg_arena arena;
    struct dg_roster roster;
    const char *folder;
    const char *ssh;
    const char *listen;
    unsigned ssh_timeout_s;
};

/* `words` end with NULL, and must outlive the request. Returns as dg_options_parse does. */
int dg_launch_request_parse(struct dg_launch_request *request, char **words);

/* Adds "NAME=VALUE" to the ranks' environment. NULL stands for running out of memory. */
int dg_launch_request_export(struct dg_launch_request *request, const char *setting,
                             struct dg_error *error);

#endif
