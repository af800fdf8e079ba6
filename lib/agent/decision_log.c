#include "agent/decision_log.h"

#include <stdio.h>

enum {
    LOOKS_AFTER = 8,
};

static double figure_for(enum dg_tier level, const struct dg_look *look)
{
    return level == DG_TIER_JOB ? look->iteration_ns : look->typical_compute_ns;
}

void dg_decision_log_add(struct dg_decision_log *log, const struct dg_tunable_view *tunable,
                         const char *from, const char *to, const char *reason, uint64_t iteration)
{
    struct dg_logged_decision *entry = &log->entries[log->count++ % DG_DECISIONS_LOGGED];
    struct dg_moments before = {0};

    for (size_t i = 0; i < DG_DECISIONS_LOGGED; i++)
        log->entries[i].is_open &= log->entries[i].view.name != tunable->name;
    for (size_t i = 0; i < DG_MIN(log->looks, DG_LOOKS_BEFORE_DECISION); i++)
        dg_moments_add(&before, figure_for(tunable->level, &log->recent[i]));
    *entry = (struct dg_logged_decision){
        .view = {.serial = log->count,
                 .level = tunable->level,
                 .name = tunable->name,
                 .from = entry->from,
                 .to = entry->to,
                 .reason = entry->reason,
                 .iteration = iteration,
                 .at_ms = log->now_ms,
                 .before_ns = (uint64_t)before.mean},
        .is_open = true,
        .changed_ms = log->now_ms,
    };
    snprintf(entry->from, sizeof entry->from, "%s", from);
    snprintf(entry->to, sizeof entry->to, "%s", to);
    snprintf(entry->reason, sizeof entry->reason, "%s", reason);
}

void dg_decision_log_observe(struct dg_decision_log *log, const struct dg_look *look,
                             uint64_t iteration)
{
    log->recent[log->looks++ % DG_LOOKS_BEFORE_DECISION] = *look;
    for (size_t i = 0; i < DG_DECISIONS_LOGGED; i++) {
        struct dg_logged_decision *entry = &log->entries[i];

        if (!entry->is_open || iteration <= entry->view.iteration)
            continue;
        dg_moments_add(&entry->after, figure_for(entry->view.level, look));
        entry->view.after_ns = (uint64_t)entry->after.mean;
        entry->is_open = entry->after.count < LOOKS_AFTER;
        entry->changed_ms = log->now_ms;
    }
}

struct dg_decisions dg_decision_log_since(struct dg_decision_log *log, uint64_t ms)
{
    struct dg_decisions decisions = {log->outgoing, 0};

    for (unsigned age = DG_MIN(log->count - log->first, DG_DECISIONS_LOGGED); age > 0; age--) {
        const struct dg_logged_decision *entry =
            &log->entries[(log->count - age) % DG_DECISIONS_LOGGED];

        if (entry->changed_ms >= ms)
            decisions.items[decisions.count++] = entry->view;
    }
    return decisions;
}
