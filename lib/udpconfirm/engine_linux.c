#include "udpconfirm/engine.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "udpconfirm/spinner.h"

enum {
    SOURCE_LIMIT = 4,
    /* Memory is looked at this often in a row by a spinner, since the clock costs more than that.
     */
    GLANCES = 16,
    /* A caller that will not wait still takes what has come, in up to so many steps. */
    CATCH_UP_STEPS = 32,
};

/* A source that has long been idle is polled seldom, since each poll is a system call. */
#define HOT_NS (20 * DG_MS)
#define COLD_POLL_NS (200 * DG_US)
#define UNUSED_POLL_NS (2 * DG_MS)
/* While the program drives, the resend thread only naps: watching the sockets too would have it
 * woken by every packet. The short nap, with the kernel's timer slack, stays under 1 ms. */
#define SHORT_NAP_NS (850 * DG_US)
#define LONG_NAP_NS (3 * DG_MS)
#define AWAY_NS (500 * DG_US)
/* A program that only sends must still read its ACKs now and then. */
#define STALE_STEP_NS (250 * DG_US)
/* Polls that follow each other so closely are a busy wait. */
#define BUSY_POLL_NS (5 * DG_US)
/* And these leave no time for any work in between. */
#define TIGHT_POLL_NS (2 * DG_US)

struct sleeper {
    int bell_fd;
    _Atomic uint64_t until_ns; /* 0 if it is awake, or soon will be */
};

struct dg_engine {
    pthread_mutex_t lock;
    atomic_uint contenders;
    pthread_cond_t changed; /* wakes the followers */

    struct dg_source *sources[SOURCE_LIMIT];
    size_t source_count;
    struct dg_alarms timers;
    struct dg_list tasks;
    bool is_stepping, is_stale;
    uint64_t step_ns;

    unsigned followers; /* callers that wait while another thread drives */
    bool has_driver;
    struct sleeper driver;
    struct dg_spinner spinner;
    uint64_t polls_idle_since_ns;
    uint64_t waited_ns, waiting_since_ns; /* the second is 0 unless the driver waits */

    pthread_t thread_id;
    struct sleeper thread;
    bool has_thread, thread_drives_alone, thread_watches;
    bool thread_needs_recall; /* it sleeps in the belief that the program is away, or waiting */
    /* What the thread looks at between naps, without the lock. */
    _Atomic uint64_t driven_ns, due_ns;
    atomic_bool is_stopping;
};

static void ring(struct sleeper *sleeper)
{
    atomic_store(&sleeper->until_ns, 0);
    eventfd_write(sleeper->bell_fd, 1);
}

static void ring_if_late(struct sleeper *sleeper, uint64_t due_ns)
{
    if (due_ns < atomic_load(&sleeper->until_ns))
        ring(sleeper);
}

/* The first of `fds` is filled in with the bell. */
static void doze(struct sleeper *sleeper, struct pollfd *fds, size_t count, uint64_t duration_ns)
{
    const struct timespec timeout = dg_timespec(duration_ns);
    eventfd_t rings;

    fds[0] = (struct pollfd){.fd = sleeper->bell_fd, .events = POLLIN};
    ppoll(fds, count, duration_ns == DG_NEVER ? NULL : &timeout, NULL);
    atomic_store(&sleeper->until_ns, 0);
    if (fds[0].revents)
        eventfd_read(sleeper->bell_fd, &rings);
}

static void run_tasks(struct dg_engine *engine)
{
    for (struct dg_list *node; (node = dg_list_pop(&engine->tasks));) {
        struct dg_task *task = DG_OWNER(node, struct dg_task, node);

        task->run(task);
    }
}

static bool poll_source(struct dg_source *source, uint64_t now_ns, unsigned glances)
{
    const bool is_readable = source->is_readable;

    if (source->has_work) {
        for (; !is_readable && !source->has_work(source); dg_spinner_pause())
            if (--glances == 0)
                return false;
    } else if (!is_readable && now_ns - source->worked_ns > HOT_NS &&
               now_ns - source->polled_ns < (source->worked_ns ? COLD_POLL_NS : UNUSED_POLL_NS)) {
        return false;
    }
    source->is_readable = false;
    source->polled_ns = now_ns;
    if (!source->poll(source, is_readable))
        return false;
    source->worked_ns = now_ns;
    return true;
}

/* Returns whether a source had work. */
static bool step(struct dg_engine *engine, unsigned glances)
{
    bool worked = false;

    engine->is_stepping = true;
    engine->is_stale = false;
    engine->step_ns = dg_now_ns();
    for (size_t i = 0; i < engine->source_count; i++)
        worked |= poll_source(engine->sources[i], engine->step_ns, glances);

    const bool is_due = dg_alarms_next_ns(&engine->timers) <= engine->step_ns;
    if (is_due)
        dg_alarms_fire(&engine->timers, engine->step_ns);
    run_tasks(engine);
    engine->is_stepping = false;

    /* A sleeping driver must also arm its sources again. */
    ring_if_late(&engine->driver, 0);
    if (engine->followers > 0 && (worked || is_due))
        pthread_cond_broadcast(&engine->changed);
    return worked;
}

static bool step_as_caller(struct dg_engine *engine, unsigned glances)
{
    const bool worked = step(engine, glances);

    atomic_store_explicit(&engine->driven_ns, engine->step_ns, memory_order_relaxed);
    engine->thread_needs_recall |= engine->thread_watches;
    engine->thread_watches = false;
    return worked;
}

/* After a step that had work. */
static void catch_up(struct dg_engine *engine)
{
    for (int i = 0; i < CATCH_UP_STEPS && step_as_caller(engine, 1); i++)
        continue;
}

/* Before the lock is released: sees to it that somebody will be awake for the next timer. */
static void hand_over(struct dg_engine *engine)
{
    const uint64_t due_ns = dg_alarms_next_ns(&engine->timers);

    if (due_ns != atomic_load_explicit(&engine->due_ns, memory_order_relaxed))
        atomic_store(&engine->due_ns, due_ns);
    if (engine->has_driver) {
        ring_if_late(&engine->driver, due_ns);
    } else if (engine->thread_needs_recall) {
        engine->thread_needs_recall = false;
        ring(&engine->thread);
    } else {
        ring_if_late(&engine->thread, due_ns);
    }
}

void dg_engine_lock(struct dg_engine *engine)
{
    if (pthread_mutex_trylock(&engine->lock) == 0)
        return;
    atomic_fetch_add(&engine->contenders, 1);
    pthread_mutex_lock(&engine->lock);
    atomic_fetch_sub(&engine->contenders, 1);
}

void dg_engine_unlock(struct dg_engine *engine)
{
    if (!dg_list_is_empty(&engine->tasks)) {
        run_tasks(engine);
        dg_engine_wake(engine);
    }
    if (engine->is_stale && !engine->has_driver && !engine->thread_drives_alone)
        step_as_caller(engine, 1);
    hand_over(engine);
    pthread_mutex_unlock(&engine->lock);
}

static void yield(struct dg_engine *engine)
{
    const uint64_t start_ns = dg_now_ns();

    pthread_mutex_unlock(&engine->lock);
    sched_yield();

    const uint64_t end_ns = dg_now_ns();
    dg_engine_lock(engine);
    dg_spinner_yielded(&engine->spinner, start_ns, end_ns);
}

/* A mutex is not fair, so a thread that never sleeps must step aside by itself. */
static void let_contenders_in(struct dg_engine *engine)
{
    const unsigned waiting = atomic_load_explicit(&engine->contenders, memory_order_relaxed);

    if (waiting == 0)
        return;
    pthread_mutex_unlock(&engine->lock);
    for (int tries = 0; tries < 100 && atomic_load(&engine->contenders) >= waiting; tries++)
        sched_yield();
    pthread_mutex_lock(&engine->lock);
}

/* Sleeps, without the lock, until a source, a timer, the deadline or the bell. */
static void watch(struct dg_engine *engine, struct sleeper *sleeper, uint64_t deadline_ns)
{
    const uint64_t until_ns = DG_MIN(deadline_ns, dg_alarms_next_ns(&engine->timers));
    const uint64_t now_ns = dg_now_ns();
    const size_t count = engine->source_count;
    struct pollfd fds[1 + SOURCE_LIMIT];

    if (until_ns <= now_ns)
        return;
    for (size_t i = 0; i < count; i++) {
        struct dg_source *source = engine->sources[i];

        /* The other side first writes and then looks, so at least one of the two sees the other. */
        if (source->arm)
            source->arm(source);
        if (source->has_work && source->has_work(source))
            return;
        fds[1 + i] = (struct pollfd){.fd = source->fd, .events = POLLIN};
    }
    atomic_store(&sleeper->until_ns, until_ns);
    pthread_mutex_unlock(&engine->lock);
    doze(sleeper, fds, 1 + count, until_ns == DG_NEVER ? DG_NEVER : until_ns - now_ns);
    dg_engine_lock(engine);
    for (size_t i = 0; i < count; i++)
        engine->sources[i]->is_readable |= fds[1 + i].revents != 0;
}

static int drive(struct dg_engine *engine, bool (*done)(void *), void *context,
                 uint64_t deadline_ns)
{
    for (uint64_t idle_since_ns = 0;; let_contenders_in(engine)) {
        const bool worked = step_as_caller(engine, engine->spinner.crowding > 0 ? 1 : GLANCES);

        if (done(context))
            return 0;
        if (engine->step_ns >= deadline_ns) {
            if (worked)
                catch_up(engine);
            return done(context) ? 0 : -ETIMEDOUT;
        }
        if (idle_since_ns == 0)
            engine->waiting_since_ns = engine->step_ns;
        if (worked || idle_since_ns == 0)
            idle_since_ns = engine->step_ns;
        if (worked)
            continue;

        const enum dg_spin spin =
            dg_spinner_choose(&engine->spinner, engine->step_ns, idle_since_ns);
        if (spin == DG_YIELD)
            yield(engine);
        else if (spin == DG_SLEEP)
            watch(engine, &engine->driver, deadline_ns);
    }
}

static int follow(struct dg_engine *engine, uint64_t deadline_ns)
{
    const struct timespec deadline = dg_timespec(deadline_ns);

    if (dg_now_ns() >= deadline_ns)
        return -ETIMEDOUT;
    hand_over(engine);
    engine->followers++;
    if (deadline_ns == DG_NEVER)
        pthread_cond_wait(&engine->changed, &engine->lock);
    else
        pthread_cond_timedwait(&engine->changed, &engine->lock, &deadline);
    engine->followers--;
    return 0;
}

int dg_engine_wait(struct dg_engine *engine, bool (*done)(void *context), void *context,
                   uint64_t deadline_ns)
{
    if (done(context))
        return 0;
    run_tasks(engine);
    while (engine->has_driver || engine->thread_drives_alone) {
        if (done(context))
            return 0;
        if (follow(engine, deadline_ns) < 0)
            return -ETIMEDOUT;
    }
    engine->has_driver = true;
    const int rc = drive(engine, done, context, deadline_ns);
    engine->has_driver = false;
    if (engine->waiting_since_ns != 0)
        engine->waited_ns += engine->step_ns - engine->waiting_since_ns;
    engine->waiting_since_ns = 0;
    dg_engine_wake(engine);
    return rc;
}

void dg_engine_poll(struct dg_engine *engine)
{
    const uint64_t previous_ns = DG_MAX(engine->step_ns, engine->spinner.yielded_ns);
    const uint64_t driven_ns = atomic_load_explicit(&engine->driven_ns, memory_order_relaxed);
    const bool worked = step_as_caller(engine, 1);

    if (!engine->has_driver &&
        engine->step_ns <= DG_MAX(driven_ns, engine->spinner.yielded_ns) + TIGHT_POLL_NS)
        engine->waited_ns += engine->step_ns - driven_ns;
    if (worked)
        catch_up(engine);
    if (worked || engine->step_ns > previous_ns + BUSY_POLL_NS)
        engine->polls_idle_since_ns = engine->step_ns;
    else if (dg_spinner_is_time_to_yield(&engine->spinner, engine->step_ns,
                                         engine->polls_idle_since_ns))
        yield(engine);
}

uint64_t dg_engine_waited_ns(const struct dg_engine *engine)
{
    return engine->waited_ns +
           (engine->waiting_since_ns != 0 ? engine->step_ns - engine->waiting_since_ns : 0);
}

void dg_engine_wake(struct dg_engine *engine)
{
    ring_if_late(&engine->driver, 0);
    if (engine->followers > 0)
        pthread_cond_broadcast(&engine->changed);
}

static bool is_program_near(const struct dg_engine *engine)
{
    return dg_now_ns() < atomic_load(&engine->driven_ns) + AWAY_NS;
}

/* Naps for as long as the program keeps driving, and looks after timers that it leaves overdue.
 * Called without the lock. */
static void stand_by(struct dg_engine *engine)
{
    struct pollfd bell;

    while (!atomic_load(&engine->is_stopping)) {
        const uint64_t long_end_ns = dg_now_ns() + LONG_NAP_NS;

        /* In this order, so that either we see a new timer or its setter sees the long nap. */
        atomic_store(&engine->thread.until_ns, long_end_ns);
        const bool is_short = atomic_load(&engine->due_ns) < long_end_ns + LONG_NAP_NS;
        if (is_short)
            atomic_store(&engine->thread.until_ns, 0);
        doze(&engine->thread, &bell, 1, is_short ? SHORT_NAP_NS : LONG_NAP_NS);
        if (!is_program_near(engine))
            return;
        if (atomic_load(&engine->due_ns) <= dg_now_ns() &&
            pthread_mutex_trylock(&engine->lock) == 0) {
            if (!engine->has_driver)
                step(engine, 1);
            dg_engine_unlock(engine);
        }
    }
}

static void *resend_thread(void *context)
{
    struct dg_engine *engine = context;
    struct pollfd bell;

    dg_engine_lock(engine);
    while (!atomic_load(&engine->is_stopping)) {
        if (engine->has_driver || is_program_near(engine)) {
            const bool parks = engine->has_driver;

            engine->thread_needs_recall = parks;
            pthread_mutex_unlock(&engine->lock);
            if (parks)
                doze(&engine->thread, &bell, 1, DG_NEVER);
            stand_by(engine);
            dg_engine_lock(engine);
        } else if (step(engine, 1)) {
            let_contenders_in(engine);
        } else {
            engine->thread_watches = true;
            watch(engine, &engine->thread, DG_NEVER);
            engine->thread_watches = false;
            let_contenders_in(engine);
        }
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

static int start_thread(struct dg_engine *engine)
{
    sigset_t all, saved;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    errno = pthread_create(&engine->thread_id, NULL, resend_thread, engine);
    engine->has_thread = errno == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return engine->has_thread ? 0 : -1;
}

int dg_engine_create(struct dg_engine **out, struct dg_error *error)
{
    struct dg_engine *engine = calloc(1, sizeof *engine);
    pthread_condattr_t monotonic;

    if (!engine)
        return dg_error_no_memory(error);
    pthread_mutex_init(&engine->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    dg_list_init(&engine->tasks);
    engine->driver.bell_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    engine->thread.bell_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

    if (engine->driver.bell_fd < 0 || engine->thread.bell_fd < 0 || start_thread(engine) < 0) {
        const int rc = dg_error_errno(error, "cannot start the resend thread");

        dg_engine_free(engine);
        return rc;
    }
    *out = engine;
    return 0;
}

void dg_engine_stop(struct dg_engine *engine)
{
    if (!engine->has_thread)
        return;
    atomic_store(&engine->is_stopping, true);
    ring(&engine->thread);
    pthread_join(engine->thread_id, NULL);
    engine->has_thread = false;
}

void dg_engine_free(struct dg_engine *engine)
{
    if (!engine)
        return;
    dg_engine_stop(engine);
    if (engine->driver.bell_fd >= 0)
        close(engine->driver.bell_fd);
    if (engine->thread.bell_fd >= 0)
        close(engine->thread.bell_fd);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

void dg_engine_add_source(struct dg_engine *engine, struct dg_source *source)
{
    engine->sources[engine->source_count++] = source;
    engine->thread_needs_recall = true;
}

void dg_engine_set_timer(struct dg_engine *engine, struct dg_alarm *timer, uint64_t due_ns)
{
    dg_alarms_set(&engine->timers, timer, DG_MAX(due_ns, engine->step_ns + 1));
}

void dg_engine_defer(struct dg_engine *engine, struct dg_task *task)
{
    if (dg_list_is_empty(&task->node))
        dg_list_append(&engine->tasks, &task->node);
}

uint64_t dg_engine_now_ns(struct dg_engine *engine)
{
    if (engine->is_stepping)
        return engine->step_ns;

    const uint64_t now_ns = dg_now_ns();
    engine->is_stale = now_ns - engine->step_ns > STALE_STEP_NS;
    return now_ns;
}

void dg_engine_update_now(struct dg_engine *engine)
{
    engine->step_ns = dg_now_ns();
}

bool dg_engine_is_stepping(const struct dg_engine *engine)
{
    return engine->is_stepping;
}

void dg_engine_leave_to_thread(struct dg_engine *engine)
{
    engine->thread_drives_alone = true;
}
