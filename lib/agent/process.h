/* The process agent (LPA) of one rank, without its sensors and its messages. It owns the rank's own
 * tunables, and applies what the levels above decide. Start from {0} and the first four fields. */
#ifndef DESKGRID_AGENT_PROCESS_H
#define DESKGRID_AGENT_PROCESS_H

#include "agent/decision_log.h"

struct dg_metric {
    char name[DG_TUNING_NAME_SIZE];
    double value;
};

struct dg_process_agent {
    unsigned levels; /* that may decide */
    unsigned rank, ranks;
    bool has_host_agent; /* without one, it stands in for it */

    struct dg_tunable tunables[DG_TUNABLE_LIMIT];
    size_t tunable_count;
    struct dg_tunable *partition; /* or NULL */
    struct dg_metric metrics[DG_METRIC_LIMIT];
    size_t metric_count;
    uint64_t iteration, looks;
    struct dg_look look; /* the latest */
    struct dg_decision_log log;
    bool has_news; /* that the PA waits for */

    /* Its own: */
    struct dg_advice advice; /* the latest, without its lists */
    uint64_t pin_serial;
    struct dg_trial trial;
    struct dg_tunable *tried, *ordered; /* or NULL; the second waits to be tried for the PA */
    struct dg_trial_view order, answer;
    size_t turn;
    double busy_ns, items; /* summed over the looks */
    struct dg_tunable_view views[DG_TUNABLE_LIMIT];
};

/* There must be room. The view's texts must last, and a partition needs its three splits after. */
struct dg_tunable *dg_process_agent_declare(struct dg_process_agent *agent,
                                            const struct dg_tunable_view *view);

/* Whether any consultant may change the tunable now. */
bool dg_process_agent_may_tune(const struct dg_process_agent *agent,
                               const struct dg_tunable *tunable);

/* Returns 0 or -EINVAL. After the first iteration, the deputy sees to those of the job. */
int dg_process_agent_pin(struct dg_process_agent *agent, const char *name, const char *value,
                         struct dg_error *error);

void dg_process_agent_obey(struct dg_process_agent *agent, const struct dg_advice *advice);

/* Completes the look with its metrics and its host's figures, and decides. */
void dg_process_agent_look(struct dg_process_agent *agent, const struct dg_look *look);

/* Halfway through a look: ends a trial if even its best time is far worse. Returns whether it has.
 */
bool dg_process_agent_glance(struct dg_process_agent *agent, double least_compute_ns);

/* The work has changed, so a trial that is under way would compare unlike things. */
void dg_process_agent_disturb(struct dg_process_agent *agent);

/* With the decisions that have changed since then. Its metrics' texts are in the arena. */
struct dg_summary dg_process_agent_summary(struct dg_process_agent *agent, uint64_t since_ms,
                                           struct dg_arena *arena);

/* For the deputy too: changes the settled value, and notes that if there is a reason. */
void dg_process_agent_settle(struct dg_process_agent *agent, struct dg_tunable *tunable, int value,
                             const char *reason, uint64_t iteration);

#endif
