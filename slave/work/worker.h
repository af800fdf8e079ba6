/* The process that loads a library task and calls it for one unit after another, and the keeper's
 * ends of the pipes to it. Both are the same program, so their records need no version. */
#ifndef DESKGRID_SLAVE_WORK_WORKER_H
#define DESKGRID_SLAVE_WORK_WORKER_H

#include "work/station.h"

/* It is followed by `size` bytes: the arguments, each with its NUL. */
struct dg_worker_call {
    struct dg_unit unit;
    uint32_t count, size;
};

/* Tells a return from what a task has written to the wrong descriptor. */
#define DG_WORKER_SIGNATURE UINT32_C(0xfe7267fd)

/* If the library cannot be loaded, the reason follows. */
struct dg_worker_return {
    uint64_t cpu_ns; /* in all so far */
    uint32_t signature;
    uint8_t status;
    uint8_t has_children;
};

/* The worker itself. Its arguments are the descriptors for calls and returns, and the library. */
_Noreturn void dg_worker_run(char **argv);

/* Set the first three members, and leave the rest zero. */
struct dg_worker {
    struct dg_station *station;
    /* `problem` is NULL unless the library cannot be loaded. `result` is NULL if what came was no
     * answer to the call. The worker's end is heard of as any child's. */
    void (*returned)(void *context, const struct dg_worker_return *result, const char *problem);
    void *context;
    struct dg_watch calls, returns;
    struct dg_buffer out;
};

/* Has the station's unit run, by a new process if it has none. Returns as dg_station_start. */
int dg_worker_call(struct dg_worker *worker, int input_fd, struct dg_mishap *mishap);

/* Whether it can be called without being started again. */
bool dg_worker_is_there(const struct dg_worker *worker);

void dg_worker_close(struct dg_worker *worker);

#endif
