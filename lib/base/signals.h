/* Signals as events of a loop. */
#ifndef DESKGRID_BASE_SIGNALS_H
#define DESKGRID_BASE_SIGNALS_H

#include "base/error.h"
#include "base/loop.h"

/* For the start of main: has writes to a closed pipe or past a size limit fail rather than kill,
 * lets children be waited for, and fills closed standard descriptors, so that no socket is mistaken
 * for one. */
void dg_process_prepare(void);

/* Returns a descriptor that is readable while SIGINT, SIGTERM, SIGHUP (unless that is ignored, as
 * under nohup) or `extra` (unless 0) is pending; or -errno. Call it before starting a thread. */
int dg_signals_open(int extra, struct dg_error *error);

/* Takes a pending signal and returns its number, or 0. */
int dg_signals_take(int fd);

/* Runs the loop until it is stopped or `fd` becomes readable. */
int dg_loop_run_until(struct dg_loop *loop, int fd, struct dg_error *error);

#endif
