/* A shell command that is asked a question now and then, and that may hang. It lives inside its
 * owner, which fills in the first members and zeroes the rest. */
#ifndef DESKGRID_SLAVE_OWNER_INQUIRY_H
#define DESKGRID_SLAVE_OWNER_INQUIRY_H

#include <sys/types.h>

#include "base/loop.h"

enum {
    DG_INQUIRY_PATIENCE_S = 5,
    DG_INQUIRY_NO_ANSWER = -1,
};

struct dg_inquiry {
    struct dg_loop *loop;
    const char *command;
    char *const *environment; /* NULL for this process's */
    /* `status` is as a shell gives it, or DG_INQUIRY_NO_ANSWER; `output` is only its start. */
    void (*answered)(void *context, int status, const char *output);
    void *context;

    pid_t pid; /* 0 unless it runs */
    uint64_t started_ns;
    struct dg_timer timer;
    struct dg_watch pipe;
    char output[256];
    size_t output_size;
};

/* Does nothing while the last run goes on. `argument` becomes $1, unless it is NULL. */
void dg_inquiry_start(struct dg_inquiry *inquiry, const char *argument);

void dg_inquiry_cancel(struct dg_inquiry *inquiry);

#endif
