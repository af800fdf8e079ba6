/* The seccomp filter. It closes what Landlock and the views leave open, so it has more rules on an
 * older kernel. */
#ifndef DESKGRID_SLAVE_SANDBOX_FILTER_H
#define DESKGRID_SLAVE_SANDBOX_FILTER_H

#include "sandbox/policy.h"

/* Binds the calling thread, and all that it starts. Only with `pass` can a mark be changed. If the
 * policy has a doorman, *door_fd is set to where its questions come. */
int dg_filter_install(const struct dg_policy *policy, unsigned long pass, int *door_fd,
                      struct dg_error *error);

#endif
