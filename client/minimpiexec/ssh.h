/* Starting an envoy on a host. */
#ifndef DESKGRID_MINIMPIEXEC_SSH_H
#define DESKGRID_MINIMPIEXEC_SSH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Whether the name or address is this machine's. It asks no name server. */
bool dg_is_this_host(const char *name);

/* Runs `command HOST "minimpiexec --envoy"`, or for this host the envoy itself, with its standard
 * input and output on *fd. `command` is a program's path, or words for sh. The process is ended if
 * the calling thread dies. */
int dg_ssh_start(const char *command, const char *host, pid_t *pid, int *fd,
                 struct dg_error *error);

/* Waits for the process, kills it at the deadline, and returns its status as waitpid has it. */
int dg_ssh_finish(pid_t pid, uint64_t deadline_ns);

#endif
