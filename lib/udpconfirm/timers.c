/* A pairing heap. A first child's `previous` is its parent. */
#include "udpconfirm/timers.h"

#include <stddef.h>

/* Joins two trees, of which the first may be NULL. */
static struct dg_timer *meld(struct dg_timer *a, struct dg_timer *b)
{
    struct dg_timer *top = a && a->due_ns <= b->due_ns ? a : b;
    struct dg_timer *other = top == b ? a : b;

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
static struct dg_timer *meld_siblings(struct dg_timer *next)
{
    struct dg_timer *pairs = NULL, *top = NULL;

    while (next) {
        struct dg_timer *first = next, *second = first->sibling;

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

static void take_out(struct dg_timers *timers, struct dg_timer *timer)
{
    struct dg_timer *children = meld_siblings(timer->child), *previous = timer->previous;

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

void dg_timers_set(struct dg_timers *timers, struct dg_timer *timer, uint64_t due_ns)
{
    if (timer->due_ns != DG_NEVER)
        take_out(timers, timer);
    timer->due_ns = due_ns;
    if (due_ns != DG_NEVER)
        timers->first = meld(timers->first, timer);
}

void dg_timers_fire(struct dg_timers *timers, uint64_t now_ns)
{
    while (dg_timers_next_ns(timers) <= now_ns) {
        struct dg_timer *timer = timers->first;

        dg_timers_set(timers, timer, DG_NEVER);
        timer->fire(timer);
    }
}
