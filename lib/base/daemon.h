/* A program that runs in the background, known by its state folder. It holds a lock on STATE/pid
 * for as long as it lives, and the system names the holder, so a reused pid misleads nobody. */
#ifndef DESKGRID_BASE_DAEMON_H
#define DESKGRID_BASE_DAEMON_H

#include <sys/types.h>

#include "base/options.h"

enum {
    DG_SETUP_SIZE = 96,
};

/* The row for --background. */
struct dg_option dg_background_option(bool *flag);

/* Before any thread starts. Returns DG_OPTIONS_GO_ON in a new process, which has no terminal and
 * logs to STATE/log. The caller waits until that has announced itself or ended, shows what it has
 * logged, and gets the status to exit with.
 *
 * `setup` is a word that stands for the settings. If a process of this release runs with the same,
 * it is left alone; any other is stopped first. */
int dg_daemon_start(const char *state, const char *setup);

/* Says that the start has succeeded. Does nothing in the foreground, or a second time. */
void dg_daemon_announce(void);

/* Returns the process that runs there, or 0. -EREMOTE if it is on a machine or in a container with
 * which the folder is shared. */
pid_t dg_daemon_find(const char *state, struct dg_error *error);

/* Waits for its end, and returns 1; or 0 if there was none. */
int dg_daemon_stop(const char *state, struct dg_error *error);

/* The same as a command, which logs the outcome and returns the exit status. */
int dg_daemon_obey_stop(const char *state);

#endif
