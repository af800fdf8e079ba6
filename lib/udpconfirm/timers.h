/* Timers in order of time. They live inside their owners, so setting one cannot fail. */
#ifndef DESKGRID_UDPCONFIRM_TIMERS_H
#define DESKGRID_UDPCONFIRM_TIMERS_H

#include "base/clock.h"

struct dg_timer {
    void (*fire)(struct dg_timer *timer);
    uint64_t due_ns; /* DG_NEVER while it is not set */
    struct dg_timer *child, *sibling, *previous;
};

/* Start from {0}. */
struct dg_timers {
    struct dg_timer *first;
};

static inline void dg_timer_init(struct dg_timer *timer, void (*fire)(struct dg_timer *timer))
{
    *timer = (struct dg_timer){.fire = fire, .due_ns = DG_NEVER};
}

/* Sets or moves the timer; DG_NEVER cancels it. */
void dg_timers_set(struct dg_timers *timers, struct dg_timer *timer, uint64_t due_ns);

static inline uint64_t dg_timers_next_ns(const struct dg_timers *timers)
{
    return timers->first ? timers->first->due_ns : DG_NEVER;
}

/* Fires those that are due, the earliest first. Each is unset before it fires. */
void dg_timers_fire(struct dg_timers *timers, uint64_t now_ns);

#endif
