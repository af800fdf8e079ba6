/* The machine's processes, and which of them are the grid's. */
#ifndef DESKGRID_SLAVE_MACHINE_PROCESSES_H
#define DESKGRID_SLAVE_MACHINE_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    DG_MARK_CELL_LIMIT = 4095,
};

/* Whose work a process is. Descendants inherit it, whatever session or parent they end up with. */
struct dg_mark {
    pid_t slave, keeper;
    unsigned cell; /* from 1; 0 for the keeper itself */
};

/* Marks the caller. A keeper's mark can be replaced only by that of one of its cells. `pass` is for
 * the seccomp filter, which finds it in the call's fifth argument. Async-signal-safe; 0 or -errno.
 */
int dg_mark_self(struct dg_mark mark, unsigned long pass);

/* False for any process or thread that is not this user's work. */
bool dg_mark_read(pid_t pid, struct dg_mark *mark);

/* Visits each process that is listed in `proc`, which is "/proc" but for tests. */
void dg_processes_each(const char *proc, void (*visit)(void *context, pid_t pid), void *context);

/* Kills work whose keeper is gone, as when that was killed together with its slave. */
void dg_kill_strays(void);

struct dg_process_status {
    bool is_zombie;
    bool is_busy;     /* it waits for nothing but a processor or a disk */
    bool is_starting; /* it has been forked, and has not called exec */
    pid_t parent, session;
    uint64_t caught; /* the signals that it has a handler for, as bits */
    unsigned threads;
    uint64_t ticks; /* of processor time, with that of the children that it has reaped */
    uint64_t resident;
};

bool dg_process_status(const char *proc, pid_t pid, struct dg_process_status *status);

#endif
