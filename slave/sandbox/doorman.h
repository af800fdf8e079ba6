/* A filter cannot tell whose process a number names. So it puts such calls to the doorman, a thread
 * of the keeper, which lets a task act only on the processes of its own cell. */
#ifndef DESKGRID_SLAVE_SANDBOX_DOORMAN_H
#define DESKGRID_SLAVE_SANDBOX_DOORMAN_H

#include <stdbool.h>

#include "base/error.h"

/* Whether the kernel can go on with a call once it has been judged. */
bool dg_doorman_is_possible(void);

/* Call it before the filter is installed, so that the thread is free of it. Returns a pipe, to
 * which the caller writes the int that dg_filter_install gives; or -errno. The thread ends if the
 * pipe is closed without one, and otherwise with the process. */
int dg_doorman_start(struct dg_error *error);

#endif
