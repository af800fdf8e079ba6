/* Slow work that runs on a thread of its own, and reports back on an event loop. An errand lives
 * inside its owner and starts zeroed. */
#ifndef DESKGRID_BASE_ERRAND_H
#define DESKGRID_BASE_ERRAND_H

#include <pthread.h>

#include "base/error.h"
#include "base/loop.h"

struct dg_errand {
    void (*work)(void *context);
    void (*done)(void *context);
    void *context;
    pthread_t thread;
    struct dg_watch watch; /* on a pipe, which the thread closes when it has finished */
    int finish_fd;
};

/* Unless this fails, `done` is called on the loop after `work`. It may free or restart the errand.
 */
int dg_errand_start(struct dg_errand *errand, struct dg_loop *loop, void (*work)(void *),
                    void (*done)(void *), void *context, struct dg_error *error);

bool dg_errand_is_running(const struct dg_errand *errand);

/* Waits for the work, if there is any, and does not call `done`. */
void dg_errand_abandon(struct dg_errand *errand);

#endif
