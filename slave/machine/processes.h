/* The machine's processes, and which of them are the grid's. */
#ifndef DESKGRID_SLAVE_MACHINE_PROCESSES_H
#define DESKGRID_SLAVE_MACHINE_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/macros.h"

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
    pid_t session;
    unsigned threads;
    uint64_t ticks; /* of processor time, with that of the children that it has reaped */
    uint64_t resident;
};

bool dg_process_status(const char *proc, pid_t pid, struct dg_process_status *status);

/* Reads as much of a small file as fits, as a text. False if it cannot be read. */
bool dg_kernel_read(char *text, size_t capacity, const char *path_format, ...) DG_PRINTF(3, 4);

/* Writes to an existing file of the kernel's. Returns 0 or -errno. */
int dg_kernel_write(const char *text, const char *path_format, ...) DG_PRINTF(2, 3);

/* The number after `key` on the first line that starts with it, or 0. */
uint64_t dg_number_after(const char *text, const char *key);

#endif
