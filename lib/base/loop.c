#include "base/loop.h"

#include <errno.h>
#include <unistd.h>

static bool is_linked(const struct dg_list *node)
{
    return node->next && !dg_list_is_empty(node);
}

void dg_loop_init(struct dg_loop *loop)
{
    *loop = (struct dg_loop){0};
    dg_list_init(&loop->watches);
    dg_list_init(&loop->timers);
}

void dg_loop_free(struct dg_loop *loop)
{
    dg_buffer_free(&loop->polled);
}

void dg_loop_stop(struct dg_loop *loop)
{
    loop->is_stopping = true;
}

void dg_watch_start(struct dg_loop *loop, struct dg_watch *watch, int fd, void (*ready)(void *),
                    void *context)
{
    dg_watch_stop(watch);
    *watch = (struct dg_watch){.fd = fd, .events = POLLIN, .ready = ready, .context = context};
    dg_list_append(&loop->watches, &watch->node);
}

bool dg_watch_is_started(const struct dg_watch *watch)
{
    return is_linked(&watch->node);
}

void dg_watch_stop(struct dg_watch *watch)
{
    if (is_linked(&watch->node))
        dg_list_remove(&watch->node);
}

void dg_watch_close(struct dg_watch *watch)
{
    if (is_linked(&watch->node))
        close(watch->fd);
    dg_watch_stop(watch);
}

void dg_timer_start(struct dg_loop *loop, struct dg_timer *timer, uint64_t delay_ns,
                    void (*fire)(void *), void *context)
{
    dg_timer_stop(timer);
    *timer = (struct dg_timer){.fire = fire, .context = context, .due_ns = dg_now_ns() + delay_ns};

    /* The list is in order of time, and a new timer is usually among the last. */
    struct dg_list *before = loop->timers.previous;
    while (before != &loop->timers &&
           DG_OWNER(before, struct dg_timer, node)->due_ns > timer->due_ns)
        before = before->previous;
    dg_list_append(before->next, &timer->node);
}

bool dg_timer_is_started(const struct dg_timer *timer)
{
    return is_linked(&timer->node);
}

void dg_timer_stop(struct dg_timer *timer)
{
    if (is_linked(&timer->node))
        dg_list_remove(&timer->node);
}

static uint64_t next_due_ns(const struct dg_loop *loop)
{
    if (dg_list_is_empty(&loop->timers))
        return DG_NEVER;
    return DG_OWNER(loop->timers.next, struct dg_timer, node)->due_ns;
}

static int mark_ready_watches(struct dg_loop *loop)
{
    const uint64_t due_ns = next_due_ns(loop);
    const uint64_t now_ns = dg_now_ns();
    const struct timespec timeout = dg_timespec(due_ns - DG_MIN(due_ns, now_ns));

    dg_buffer_consume(&loop->polled, loop->polled.size);
    DG_LIST_EACH (node, &loop->watches) {
        const struct dg_watch *watch = DG_OWNER(node, struct dg_watch, node);
        const struct pollfd entry = {.fd = watch->events ? watch->fd : -1, .events = watch->events};

        dg_buffer_append(&loop->polled, &entry, sizeof entry);
    }
    if (loop->polled.failed)
        return -ENOMEM;

    struct pollfd *entry = (void *)loop->polled.data;
    if (ppoll(entry, loop->polled.size / sizeof *entry, due_ns == DG_NEVER ? NULL : &timeout,
              NULL) < 0 &&
        errno != EINTR)
        return -errno;
    DG_LIST_EACH (node, &loop->watches)
        DG_OWNER(node, struct dg_watch, node)->is_ready = entry++->revents != 0;
    return 0;
}

/* A callback may remove any watch, so each goes to the back of the list before its turn, and a
 * marker shows where the round ends. */
static void serve_ready_watches(struct dg_loop *loop)
{
    struct dg_list marker;
    struct dg_list *node;

    dg_list_append(&loop->watches, &marker);
    while ((node = dg_list_pop(&loop->watches)) != &marker) {
        struct dg_watch *watch = DG_OWNER(node, struct dg_watch, node);

        dg_list_append(&loop->watches, node);
        if (watch->is_ready && watch->events && !loop->is_stopping)
            watch->ready(watch->context);
    }
}

static void fire_due_timers(struct dg_loop *loop)
{
    const uint64_t now_ns = dg_now_ns();

    while (next_due_ns(loop) < now_ns && !loop->is_stopping) {
        struct dg_timer *timer = DG_OWNER(dg_list_pop(&loop->timers), struct dg_timer, node);

        timer->fire(timer->context);
    }
}

int dg_loop_run(struct dg_loop *loop)
{
    while (!loop->is_stopping) {
        const int rc = mark_ready_watches(loop);

        if (rc < 0)
            return rc;
        serve_ready_watches(loop);
        fire_due_timers(loop);
    }
    loop->is_stopping = false;
    return 0;
}
