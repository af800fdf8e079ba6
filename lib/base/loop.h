/* An event loop for one thread. Watches and timers live inside their owners, start zeroed, and may
 * be started or stopped at any time, also from a callback. Stop them before freeing them. */
#ifndef DESKGRID_BASE_LOOP_H
#define DESKGRID_BASE_LOOP_H

#include <poll.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/list.h"

struct dg_watch {
    int fd;
    short events; /* POLLIN and POLLOUT; change it at will, and 0 pauses the watch */
    void (*ready)(void *context);
    void *context;
    /* The loop's own: */
    struct dg_list node;
    bool is_ready;
};

struct dg_timer {
    void (*fire)(void *context);
    void *context;
    /* The loop's own: */
    struct dg_list node;
    uint64_t due_ns;
};

struct dg_loop {
    struct dg_list watches, timers;
    struct dg_buffer polled;
    bool is_stopping;
};

void dg_loop_init(struct dg_loop *loop);
void dg_loop_free(struct dg_loop *loop);

/* Returns 0 after dg_loop_stop, and can then be run again; or -errno. */
int dg_loop_run(struct dg_loop *loop);
void dg_loop_stop(struct dg_loop *loop);

/* Watches for POLLIN. `ready` is also called after an error or a hang-up. */
void dg_watch_start(struct dg_loop *loop, struct dg_watch *watch, int fd, void (*ready)(void *),
                    void *context);
bool dg_watch_is_started(const struct dg_watch *watch);
void dg_watch_stop(struct dg_watch *watch);
/* Stops a watch and, if it was started, closes its descriptor. */
void dg_watch_close(struct dg_watch *watch);

/* Fires once, in a later turn of the loop. Starting it again replaces the earlier delay. */
void dg_timer_start(struct dg_loop *loop, struct dg_timer *timer, uint64_t delay_ns,
                    void (*fire)(void *), void *context);
bool dg_timer_is_started(const struct dg_timer *timer);
void dg_timer_stop(struct dg_timer *timer);

#endif
