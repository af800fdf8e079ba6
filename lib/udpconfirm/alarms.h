/* The engine's timers, in order of time. Unlike a loop's, there may be thousands, and they move
 * with every packet. They live inside their owners, so setting one cannot fail. */
#ifndef DESKGRID_UDPCONFIRM_ALARMS_H
#define DESKGRID_UDPCONFIRM_ALARMS_H

#include "base/clock.h"

struct dg_alarm {
    void (*fire)(struct dg_alarm *timer);
    uint64_t due_ns; /* DG_NEVER while it is not set */
    struct dg_alarm *child, *sibling, *previous;
};

/* Start from {0}. */
struct dg_alarms {
    struct dg_alarm *first;
};

static inline void dg_alarm_init(struct dg_alarm *timer, void (*fire)(struct dg_alarm *timer))
{
    *timer = (struct dg_alarm){.fire = fire, .due_ns = DG_NEVER};
}

/* Sets or moves the timer; DG_NEVER cancels it. */
void dg_alarms_set(struct dg_alarms *timers, struct dg_alarm *timer, uint64_t due_ns);

static inline uint64_t dg_alarms_next_ns(const struct dg_alarms *timers)
{
    return timers->first ? timers->first->due_ns : DG_NEVER;
}

/* Fires those that are due, the earliest first. Each is unset before it fires. */
void dg_alarms_fire(struct dg_alarms *timers, uint64_t now_ns);

#endif
