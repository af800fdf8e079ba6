/* A pairing heap. A first child's `previous` is its parent. */
#include "udpconfirm/alarms.h"

#include <stddef.h>

/* Joins two trees, of which the first may be NULL. */
static struct dg_alarm *meld(struct dg_alarm *a, struct dg_alarm *b)
{
    struct dg_alarm *top = a && a->due_ns <= b->due_ns ? a : b;
    struct dg_alarm *other = top == b ? a : b;

    if (other) {
        other->sibling = top->child;
        if (top->child)
            top->child->previous = other;
        other->previous = top;
        top->child = other;
    }
    top->sibling = top->previous = NULL;
    return top;
}

/* Pairs first and the pairs after: that is what keeps the heap shallow. */
static struct dg_alarm *meld_siblings(struct dg_alarm *next)
{
    struct dg_alarm *pairs = NULL, *top = NULL;

    while (next) {
        struct dg_alarm *first = next, *second = first->sibling;

        next = second ? second->sibling : NULL;
        first = meld(second, first);
        first->sibling = pairs;
        pairs = first;
    }
    for (; pairs; pairs = next) {
        next = pairs->sibling;
        top = meld(top, pairs);
    }
    return top;
}

static void take_out(struct dg_alarms *timers, struct dg_alarm *timer)
{
    struct dg_alarm *children = meld_siblings(timer->child), *previous = timer->previous;

    timer->child = NULL;
    if (!previous) {
        timers->first = children;
        return;
    }
    *(previous->child == timer ? &previous->child : &previous->sibling) = timer->sibling;
    if (timer->sibling)
        timer->sibling->previous = previous;
    if (children)
        timers->first = meld(timers->first, children);
}

void dg_alarms_set(struct dg_alarms *timers, struct dg_alarm *timer, uint64_t due_ns)
{
    if (timer->due_ns != DG_NEVER)
        take_out(timers, timer);
    timer->due_ns = due_ns;
    if (due_ns != DG_NEVER)
        timers->first = meld(timers->first, timer);
}

void dg_alarms_fire(struct dg_alarms *timers, uint64_t now_ns)
{
    while (dg_alarms_next_ns(timers) <= now_ns) {
        struct dg_alarm *timer = timers->first;

        dg_alarms_set(timers, timer, DG_NEVER);
        timer->fire(timer);
    }
}
