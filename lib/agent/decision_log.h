/* A rank's latest decisions, and their effect as it is measured afterwards. Start from {0}. */
#ifndef DESKGRID_AGENT_DECISION_LOG_H
#define DESKGRID_AGENT_DECISION_LOG_H

#include "agent/tunable.h"

enum {
    DG_DECISIONS_LOGGED = 16,
    DG_LOOKS_BEFORE_DECISION = 3,
};

struct dg_logged_decision {
    struct dg_decision view;
    char from[DG_TUNING_TEXT_SIZE], to[DG_TUNING_TEXT_SIZE], reason[DG_TUNING_TEXT_SIZE];
    struct dg_moments after;
    bool is_open;
    uint64_t changed_ms;
};

struct dg_decision_log {
    struct dg_logged_decision entries[DG_DECISIONS_LOGGED]; /* a ring, as is the next */
    struct dg_look recent[DG_LOOKS_BEFORE_DECISION];
    unsigned first, count; /* serials go on from those of the last agent */
    unsigned looks;
    uint64_t now_ms;
    struct dg_decision outgoing[DG_DECISIONS_LOGGED];
};

/* The decision holds from that iteration on. */
void dg_decision_log_add(struct dg_decision_log *log, const struct dg_tunable_view *tunable,
                         const char *from, const char *to, const char *reason, uint64_t iteration);

/* Takes a look that ended with that iteration, and in which no trial ran. */
void dg_decision_log_observe(struct dg_decision_log *log, const struct dg_look *look,
                             uint64_t iteration);

/* Those that have changed since then. */
struct dg_decisions dg_decision_log_since(struct dg_decision_log *log, uint64_t ms);

#endif
