/* What the performance agents tell each other, and the profile that a client gets. */
#ifndef DESKGRID_PROTOCOL_TUNING_H
#define DESKGRID_PROTOCOL_TUNING_H

#include "protocol/work.h"

enum {
    DG_TUNABLE_LIMIT = 16,
    DG_VARIANT_LIMIT = 32,
    DG_METRIC_LIMIT = 8,
    DG_TUNING_NAME_SIZE = 32, /* with the NUL */
    DG_TUNING_TEXT_SIZE = 200,
};

enum dg_tier {
    DG_TIER_PROCESS,
    DG_TIER_HOST,
    DG_TIER_JOB,
    DG_TIERS,
};

enum dg_tunable_kind {
    DG_TUNABLE_CHOICE,
    DG_TUNABLE_NUMBER,
    DG_TUNABLE_PARTITION,
};

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const dg_tier_names[];
extern const char *const dg_tunable_kind_names[];

/* A tunable as it was declared, and as one rank has it. */
struct dg_tunable_view {
    const char *name;
    enum dg_tier level;
    enum dg_tunable_kind kind;
    struct dg_texts variants;
    int low, high, value;         /* for a choice, indexes into the variants */
    uint64_t items, least, count; /* of a partition; `count` is this rank's */
    unsigned ranks;
    bool pinned;
    bool automatic; /* a built-in consultant may change it */
};

struct dg_tunable_views {
    DG_ITEMS(struct dg_tunable_view);
};

/* A pin, or a metric. */
struct dg_named_value {
    const char *name, *value;
};

struct dg_named_values {
    DG_ITEMS(struct dg_named_value);
};

struct dg_decision {
    unsigned rank, serial; /* who has reported it, and its number there */
    enum dg_tier level;
    const char *name, *from, *to, *reason;
    uint64_t iteration, at_ms;
    /* What its level goes by, for one iteration. The second is 0 until it has been measured. */
    uint64_t before_ns, after_ns;
};

struct dg_decisions {
    DG_ITEMS(struct dg_decision);
};

/* The PA asks for one, and each rank answers with the same serial. */
struct dg_trial_view {
    unsigned serial;
    const char *name;
    int value;
    uint64_t ratio_ppm, noise_ppm; /* in an answer; a ratio of 0 if it was disturbed */
};

/* Totals since MPI_Init. */
struct dg_point {
    uint64_t compute_us, wait_us, iterations;
};

struct dg_points {
    DG_ITEMS(struct dg_point);
};

struct dg_summary {
    unsigned rank;
    struct dg_point total;
    uint64_t cpu_us;
    bool is_last;
    /* The rest comes only from a program's agent. */
    bool is_tuned, listens;
    uint64_t looks, iteration_ns, compute_ns;
    uint64_t item_ps; /* what an item of the partition has cost, on the whole */
    uint64_t pin_serial;
    struct dg_trial_view trial;
    struct dg_tunable_views tunables;
    struct dg_named_values metrics;
    struct dg_decisions decisions; /* the latest, perhaps again */
};

struct dg_summaries {
    DG_ITEMS(struct dg_summary);
};

struct dg_host_view {
    const char *slave;     /* only in a profile */
    unsigned load, memory; /* in percent: of other programs, and in use */
};

struct dg_host_views {
    DG_ITEMS(struct dg_host_view);
};

struct dg_digest {
    struct dg_host_view host;
    uint64_t pin_serial;
    struct dg_summaries summaries;
};

struct dg_tune {
    uint64_t serial; /* to a slave: it changes with the pins */
    struct dg_named_values pins;
};

struct dg_ruling {
    const char *name;
    int value;
    const char *reason;
};

struct dg_rulings {
    DG_ITEMS(struct dg_ruling);
};

struct dg_advice {
    struct dg_host_view host;
    uint64_t iteration_ns, compute_ns; /* the means of its ranks */
    bool speaks;                       /* this rank reports the slave's decisions */
    struct dg_tune tune;
    struct dg_rulings rulings;
    struct dg_trial_view trial;
};

struct dg_rank_profile {
    unsigned rank;
    const char *slave;
    uint64_t compute_us, wait_us, iterations, item_ps;
    struct dg_flows flows;
    struct dg_tunable_views tunables;
    struct dg_named_values metrics;
    struct dg_points history;
};

struct dg_rank_profiles {
    DG_ITEMS(struct dg_rank_profile);
};

struct dg_profile {
    uint64_t job;
    unsigned attempt;
    const char *slowest_slave;
    struct dg_host_views hosts;
    struct dg_rank_profiles ranks;
    struct dg_named_values pins;
    struct dg_decisions decisions;
};

struct dg_profiles {
    DG_ITEMS(struct dg_profile);
};

extern const struct dg_schema dg_summary_schema, dg_digest_schema, dg_tune_schema, dg_advice_schema,
    dg_profile_schema;

#endif
