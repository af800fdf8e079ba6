/* What the agents inside a program work on: its tunables, and what a rank has seen of itself. */
#ifndef DESKGRID_AGENT_TUNABLE_H
#define DESKGRID_AGENT_TUNABLE_H

#include <deskgrid/agent.h>

#include "agent/explorer.h"
#include "agent/pin.h"
#include "agent/split.h"

struct dg_tunable {
    struct dg_tunable_view view; /* with the value that is settled */
    int in_use;                  /* which differs during a trial */
    struct dg_pin pin;
    struct dg_explorer explorer;
    dg_consultant *consultant; /* the program's own, or NULL */
    void *context;
    /* Of a partition: */
    int64_t *split, *old_split, *pinned_split;
    size_t item_bytes;
};

/* One rank's figures for the few iterations of one look. Times are for one iteration. */
struct dg_look {
    double iteration_ns, compute_ns;
    double typical_iteration_ns, typical_compute_ns; /* as if nothing had interrupted it */
    double busy_ns; /* how long its work takes with the share of a core that it gets */
    double move_ns; /* what a move just before the look has cost in all */
    double held_ns; /* waiting for the agents of other ranks */
    double load, memory;
    double hub_bytes, other_bytes;         /* both ways: with rank 0's host, and with third hosts */
    uint32_t host;                         /* the lowest rank on it */
    uint32_t declarations;                 /* a hash, which is the same on all ranks */
    uint32_t metric_keys[DG_METRIC_LIMIT]; /* 0 for none */
    double metrics[DG_METRIC_LIMIT];
};

uint32_t dg_metric_key(const char *name);

struct dg_consultation {
    const struct dg_tunable *tunable;
    const struct dg_look *looks;
    unsigned look_count; /* 1, or one for each rank */
    /* The answer. The split must be there for a partition. */
    bool is_answered;
    int value;
    int64_t *split;
    char reason[DG_TUNING_TEXT_SIZE];
};

/* Calls the program's own consultant. Returns whether it has advised a change. */
bool dg_consultation_hold(struct dg_consultation *consultation);

/* As in <deskgrid/agent.h>. Advice that is out of range is brought into it. */
double dg_consultation_figure(const struct dg_consultation *consultation, const char *name,
                              int rank);
void dg_consultation_take_value(struct dg_consultation *consultation, int value,
                                const char *reason);
void dg_consultation_take_shares(struct dg_consultation *consultation, const double *shares,
                                 const char *reason);

#endif
