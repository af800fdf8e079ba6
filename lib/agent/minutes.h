/* A rank's latest decisions, and their effect as it is measured afterwards. Start from {0}. */
#ifndef DESKGRID_AGENT_MINUTES_H
#define DESKGRID_AGENT_MINUTES_H

#include "agent/tunable.h"

enum {
    DG_MINUTES_KEPT = 16,
    DG_MINUTES_LOOKS_BEFORE = 3,
};

struct dg_minute {
    struct dg_decision view;
    char from[DG_TUNING_TEXT_SIZE], to[DG_TUNING_TEXT_SIZE], reason[DG_TUNING_TEXT_SIZE];
    struct dg_moments after;
    bool is_open;
    uint64_t changed_ms;
};

struct dg_minutes {
    struct dg_minute entries[DG_MINUTES_KEPT]; /* a ring, as is the next */
    struct dg_look recent[DG_MINUTES_LOOKS_BEFORE];
    unsigned first, count; /* serials go on from those of the last agent */
    unsigned looks;
    uint64_t now_ms;
    struct dg_decision outgoing[DG_MINUTES_KEPT];
};

/* The decision holds from that iteration on. */
void dg_minutes_add(struct dg_minutes *minutes, const struct dg_tunable_view *tunable,
                    const char *from, const char *to, const char *reason, uint64_t iteration);

/* Takes a look that ended with that iteration, and in which no trial ran. */
void dg_minutes_observe(struct dg_minutes *minutes, const struct dg_look *look, uint64_t iteration);

/* Those that have changed since then. */
struct dg_decisions dg_minutes_since(struct dg_minutes *minutes, uint64_t ms);

#endif
