/* Making work yield to the owner's programs. */
#ifndef DESKGRID_SLAVE_SANDBOX_PRIORITY_H
#define DESKGRID_SLAVE_SANDBOX_PRIORITY_H

#include <stdbool.h>
#include <sys/types.h>

/* Of ioprio_set(2), which the C library does not declare. */
enum {
    DG_IO_OF_PROCESS = 1,
    DG_IO_CLASS_SHIFT = 13,
    DG_IO_IDLE_CLASS = 3,
};

/* For a keeper: lowers all that it can bear itself, and takes away the right to raise it again. It
 * keeps its claim on the processor over its tasks, so that it can freeze them in time. */
void dg_priority_lower_keeper(void);

/* For a task. Async-signal-safe. */
void dg_priority_lower_task(void);

/* The scheduler shares the processor between sessions first, whatever the priorities within them.
 * False if it has to be tried again: the kernel takes ten such requests a second. */
bool dg_priority_lower_session(pid_t member);

#endif
