/* The progress engine: one lock, one wait set, one step. A step polls the sources, fires the timers
 * and runs the deferred tasks; upper layers hang their work on it as these three.
 *
 * The caller drives: a thread inside dg_engine_wait or dg_engine_poll runs the step itself. The
 * resend thread runs the same step once the program has stayed away for 0.5 to 3.5 ms.
 *
 * Every function but _create, _stop, _free and _lock needs the lock, and every callback has it.
 * Callbacks may not wait or poll. */
#ifndef DESKGRID_UDPCONFIRM_ENGINE_H
#define DESKGRID_UDPCONFIRM_ENGINE_H

#include <deskgrid/error.h>

#include "base/list.h"
#include "udpconfirm/alarms.h"

struct dg_engine;

struct dg_source {
    int fd; /* may change during a step; -1 for none */
    /* Returns whether there was work. `is_readable` says that the descriptor woke a sleeper. */
    bool (*poll)(struct dg_source *source, bool is_readable);
    /* Only for a source in memory: a look that costs next to nothing, and arranging for the
     * descriptor to become readable when there is work. */
    bool (*has_work)(struct dg_source *source);
    void (*arm)(struct dg_source *source);
    /* The engine's own. */
    bool is_readable;
    uint64_t worked_ns, polled_ns;
};

struct dg_task {
    struct dg_list node;
    void (*run)(struct dg_task *task);
};

static inline void dg_task_init(struct dg_task *task, void (*run)(struct dg_task *task))
{
    dg_list_init(&task->node);
    task->run = run;
}

static inline void dg_task_cancel(struct dg_task *task)
{
    dg_list_remove(&task->node);
}

/* Starts the resend thread, with all signals blocked. */
int dg_engine_create(struct dg_engine **out, struct dg_error *error);

/* Ends the resend thread. The engine can still be locked. */
void dg_engine_stop(struct dg_engine *engine);

/* Accepts NULL. */
void dg_engine_free(struct dg_engine *engine);

void dg_engine_lock(struct dg_engine *engine);

/* Runs the deferred tasks first. */
void dg_engine_unlock(struct dg_engine *engine);

/* At most four. */
void dg_engine_add_source(struct dg_engine *engine, struct dg_source *source);

/* DG_NEVER cancels. A time that has passed means the next step, which is at most 1 ms away. */
void dg_engine_set_timer(struct dg_engine *engine, struct dg_alarm *timer, uint64_t due_ns);

/* Runs the task once, at the end of this step or before the lock is released. */
void dg_engine_defer(struct dg_engine *engine, struct dg_task *task);

/* In a step: when it began. Otherwise it reads the clock. */
uint64_t dg_engine_now_ns(struct dg_engine *engine);

/* In a step: reads the clock again, so that what a source has just taken in is not dated before it
 * came. */
void dg_engine_update_now(struct dg_engine *engine);

bool dg_engine_is_stepping(const struct dg_engine *engine);

/* Drives until done(context), which is asked first. Returns 0, or -ETIMEDOUT after at least one
 * step. The lock is released while it sleeps, and several threads may wait. */
int dg_engine_wait(struct dg_engine *engine, bool (*done)(void *context), void *context,
                   uint64_t deadline_ns);

void dg_engine_poll(struct dg_engine *engine);

/* For how long callers have waited so far, or polled in a tight loop for nothing. It goes by the
 * steps' own times, so it costs them no clock. */
uint64_t dg_engine_waited_ns(const struct dg_engine *engine);

/* Has the waiting threads ask `done` again. A step does this by itself. */
void dg_engine_wake(struct dg_engine *engine);

/* For a program that waits elsewhere: from now on only the resend thread drives. */
void dg_engine_leave_to_thread(struct dg_engine *engine);

#endif
