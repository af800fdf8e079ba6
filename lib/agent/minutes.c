#include "agent/minutes.h"

#include <stdio.h>

enum {
    LOOKS_AFTER = 8,
};

static double figure_for(enum dg_tier level, const struct dg_look *look)
{
    return level == DG_TIER_JOB ? look->iteration_ns : look->typical_compute_ns;
}

void dg_minutes_add(struct dg_minutes *minutes, const struct dg_tunable_view *tunable,
                    const char *from, const char *to, const char *reason, uint64_t iteration)
{
    struct dg_minute *minute = &minutes->entries[minutes->count++ % DG_MINUTES_KEPT];
    struct dg_moments before = {0};

    for (size_t i = 0; i < DG_MINUTES_KEPT; i++)
        minutes->entries[i].is_open &= minutes->entries[i].view.name != tunable->name;
    for (size_t i = 0; i < DG_MIN(minutes->looks, DG_MINUTES_LOOKS_BEFORE); i++)
        dg_moments_add(&before, figure_for(tunable->level, &minutes->recent[i]));
    *minute = (struct dg_minute){
        .view = {.serial = minutes->count,
                 .level = tunable->level,
                 .name = tunable->name,
                 .from = minute->from,
                 .to = minute->to,
                 .reason = minute->reason,
                 .iteration = iteration,
                 .at_ms = minutes->now_ms,
                 .before_ns = (uint64_t)before.mean},
        .is_open = true,
        .changed_ms = minutes->now_ms,
    };
    snprintf(minute->from, sizeof minute->from, "%s", from);
    snprintf(minute->to, sizeof minute->to, "%s", to);
    snprintf(minute->reason, sizeof minute->reason, "%s", reason);
}

void dg_minutes_observe(struct dg_minutes *minutes, const struct dg_look *look, uint64_t iteration)
{
    minutes->recent[minutes->looks++ % DG_MINUTES_LOOKS_BEFORE] = *look;
    for (size_t i = 0; i < DG_MINUTES_KEPT; i++) {
        struct dg_minute *minute = &minutes->entries[i];

        if (!minute->is_open || iteration <= minute->view.iteration)
            continue;
        dg_moments_add(&minute->after, figure_for(minute->view.level, look));
        minute->view.after_ns = (uint64_t)minute->after.mean;
        minute->is_open = minute->after.count < LOOKS_AFTER;
        minute->changed_ms = minutes->now_ms;
    }
}

struct dg_decisions dg_minutes_since(struct dg_minutes *minutes, uint64_t ms)
{
    struct dg_decisions decisions = {minutes->outgoing, 0};

    for (unsigned age = DG_MIN(minutes->count - minutes->first, DG_MINUTES_KEPT); age > 0; age--) {
        const struct dg_minute *minute =
            &minutes->entries[(minutes->count - age) % DG_MINUTES_KEPT];

        if (minute->changed_ms >= ms)
            decisions.items[decisions.count++] = minute->view;
    }
    return decisions;
}
