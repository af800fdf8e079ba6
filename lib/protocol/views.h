/* What the listings show. Times called `_at` are seconds since 1970 by the master's clock, or 0. */
#ifndef DESKGRID_PROTOCOL_VIEWS_H
#define DESKGRID_PROTOCOL_VIEWS_H

#include "protocol/spec.h"

enum dg_role {
    DG_ROLE_USER,
    DG_ROLE_SLAVE,
    DG_ROLE_ADMIN,
};

/* Also of a task or a rank. The numbers are stored. */
enum dg_job_state {
    DG_JOB_QUEUED,
    DG_JOB_RUNNING,
    DG_JOB_DONE,
    DG_JOB_FAILED,
    DG_JOB_CANCELLED,
};

enum dg_slave_state {
    DG_SLAVE_IDLE,
    DG_SLAVE_BUSY,
    DG_SLAVE_OWNED,
    DG_SLAVE_LOST,
};

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const dg_role_names[];
extern const char *const dg_job_state_names[];
extern const char *const dg_slave_state_names[];

/* A rank's counters for its connection to another. */
struct dg_connection_view {
    unsigned peer;
    enum dg_route route;
    enum dg_cipher cipher;
    enum dg_compression compression;
    uint64_t rtt_us, sent_packets, lost_packets, resent_packets, plain_bytes, packed_bytes;
    uint64_t kb_per_s; /* what it has lately carried, if that is known */
};

struct dg_connection_views {
    DG_ITEMS(struct dg_connection_view);
};

struct dg_rank_view {
    unsigned rank;
    const char *slave;
    enum dg_job_state state;
    struct dg_connection_views connections;
};

struct dg_rank_views {
    DG_ITEMS(struct dg_rank_view);
};

struct dg_task_counts {
    unsigned total, queued, running, done, failed, cancelled;
};

/* The tasks that have failed in one way. */
struct dg_failure_view {
    const char *cause; /* "exited with status 3" */
    unsigned count, first_task;
};

struct dg_failure_views {
    DG_ITEMS(struct dg_failure_view);
};

struct dg_job_view {
    uint64_t id;
    enum dg_job_state state;
    const char *name, *user;
    unsigned exit_status;
    const char *reason;  /* why it failed or was cancelled */
    const char *waiting; /* what holds it up, if anything; only in the answer about one job */
    int priority;
    unsigned attempt;        /* of a gang */
    bool frozen, cancelling; /* while it is running; only a gang is frozen as a whole */
    uint64_t submitted_at, started_at, ended_at, cpu_ms;
    struct dg_task_counts tasks;
    struct dg_failure_views failures;
    struct dg_rank_views ranks;
};

struct dg_job_views {
    DG_ITEMS(struct dg_job_view);
};

/* A task or rank, as of its last attempt. */
struct dg_task_view {
    unsigned task;
    enum dg_job_state state;
    unsigned attempt, exit_status;
    const char *slave, *reason;
    uint64_t run_ms;
    struct dg_files outputs;
};

struct dg_task_views {
    DG_ITEMS(struct dg_task_view);
};

struct dg_log_view {
    unsigned task, attempt;
    struct dg_excerpt text;
};

struct dg_log_views {
    DG_ITEMS(struct dg_log_view);
};

struct dg_slave_view {
    const char *name;
    enum dg_slave_state state;
    unsigned slots, used;
    bool dedicated;
    const char *addresses;
    const char *owner_sign; /* why it is owned */
    const char *sandbox, *os, *arch, *release;
    uint64_t memory, disk;
    unsigned speed, load; /* of one core; and the percentage of its processors that others use */
    uint64_t kb_per_s;    /* of its widest link that has been measured */
    unsigned benched_s;   /* how much longer it gets no work, since tasks fail only there */
    struct dg_texts labels;
};

struct dg_slave_views {
    DG_ITEMS(struct dg_slave_view);
};

/* The round trip between two slaves, as `from` measured it. */
struct dg_latency_view {
    const char *from, *to;
    uint64_t rtt_us;
    unsigned samples;
    uint64_t kb_per_s; /* 0 unless it has been measured in this direction */
};

struct dg_latency_views {
    DG_ITEMS(struct dg_latency_view);
};

enum dg_plan_source {
    DG_PLAN_DEFAULT,
    DG_PLAN_RECORDED,
    DG_PLAN_GIVEN,
};

/* Where a job's ranks would go. */
struct dg_placement_view {
    const char *method;
    enum dg_plan_source plan;
    uint64_t recorded_job; /* whose traffic the plan is */
    uint64_t cost_us;
    struct dg_rank_views ranks;
};

/* What one user has had of one slave. */
struct dg_usage_view {
    const char *user, *slave;
    uint64_t tasks, cpu_ms, slot_ms;
};

struct dg_usage_views {
    DG_ITEMS(struct dg_usage_view);
};

struct dg_member_view {
    enum dg_role role;
    const char *name, *key;
};

struct dg_member_views {
    DG_ITEMS(struct dg_member_view);
};

extern const struct dg_schema dg_connection_view_schema, dg_rank_view_schema, dg_job_view_schema,
    dg_task_view_schema, dg_log_view_schema, dg_slave_view_schema, dg_latency_view_schema,
    dg_usage_view_schema, dg_member_view_schema, dg_placement_view_schema;

#endif
