/* How much of its budget a search has used. Searches count their own work, in rough nanoseconds,
 * and plan in shares of the whole, so the same code follows a fixed budget and a caller's clock. */
#ifndef DESKGRID_PLACEMENT_EFFORT_H
#define DESKGRID_PLACEMENT_EFFORT_H

#include <stdbool.h>

#include <deskgrid/placement.h>

#include "base/macros.h"

enum {
    DG_WORK_PER_ITERATION = 30,
    DG_WORK_PER_QUESTION = 20000, /* between calls of `progress` */
};

struct dg_effort {
    const struct dg_place_options *options;
    double budget, spent, next_question;
    double used; /* from 0 to 1 */
};

static inline void dg_effort_spend(struct dg_effort *effort, double work)
{
    effort->spent += work;
    effort->used = DG_MAX(effort->used, effort->spent / effort->budget);
    if (effort->options->progress && effort->spent >= effort->next_question) {
        const double used = effort->options->progress(effort->options->context);

        effort->used = DG_MAX(used, effort->used);
        effort->next_question = effort->spent + DG_WORK_PER_QUESTION;
    }
    effort->used = DG_MIN(effort->used, 1);
}

/* Where a phase ends that may take this share of what is left before `until`. */
static inline double dg_effort_share(const struct dg_effort *effort, double share, double until)
{
    return DG_MIN(effort->used + share * (until - effort->used), until);
}

#endif
