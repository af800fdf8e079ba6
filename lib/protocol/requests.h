/* The messages between a client and the master. */
#ifndef DESKGRID_PROTOCOL_REQUESTS_H
#define DESKGRID_PROTOCOL_REQUESTS_H

#include "protocol/doctor.h"
#include "protocol/tuning.h"
#include "protocol/views.h"

enum {
    DG_LINK_LIFETIME_S = 300, /* of the answer to <dashboard> */
};

struct dg_login {
    const char *secret;
};

struct dg_invite {
    enum dg_role role;
    const char *name;
    unsigned uses;       /* 0 for one */
    uint64_t lifetime_s; /* 0 for ever */
};

/* Either one key, or all keys and unused tokens of that role and name. */
struct dg_revoke {
    enum dg_role role;
    const char *name, *key;
};

struct dg_run {
    const char *ticket; /* random; a <submit> that is repeated with it makes no second job */
    struct dg_job_spec spec;
};

struct dg_wait {
    unsigned timeout_ms; /* 0 to wait for the end */
};

/* Without a job: all of the asker's that ended at least this long ago. */
struct dg_remove {
    uint64_t age_s;
    bool ended; /* says that this is meant */
};

struct dg_job_query {
    unsigned limit; /* only so many of the newest, and of the oldest that have not ended */
};

struct dg_task_query {
    unsigned from, limit;
    bool failed;   /* only those */
    unsigned span; /* look through only so many; `next` then says where to go on */
};

/* Where to read on. A reply has the one to send next. */
struct dg_log_query {
    unsigned task, task_attempt;
    uint64_t offset;
    bool is_stderr;
    bool only;      /* that task, and none after it */
    bool follow;    /* stop at the first task that has not ended */
    uint64_t tail;  /* skip all but so many bytes at the end of each task's */
    unsigned limit; /* end the page once it has so many bytes */
};

struct dg_reply {
    const char *token, *user;
    const char *http; /* where the dashboard listens; `token` is then a login link's secret */
    const char *warning;
    unsigned count; /* of what was revoked, retried or removed */
    bool more;      /* tasks or logs: ask again */
    struct dg_texts reasons;
    struct dg_slave_views slaves;
    struct dg_latency_views latencies;
    struct dg_job_views jobs;
    struct dg_task_views tasks;
    struct dg_log_views logs;
    struct dg_log_query next;
    struct dg_usage_views usage;
    struct dg_member_views members;
    struct dg_profiles profiles;
    struct dg_placement_view placement;
    struct dg_diagnosis diagnosis;
};

struct dg_refusal {
    const char *text;
    bool bad_input; /* the request itself is at fault */
};

struct dg_started {
    struct dg_rank_views ranks;
};

struct dg_ended {
    enum dg_job_state state;
    unsigned exit_status;
    const char *reason;
    struct dg_files outputs;
};

extern const struct dg_schema dg_login_schema, dg_invite_schema, dg_revoke_schema, dg_run_schema,
    dg_wait_schema, dg_remove_schema, dg_job_query_schema, dg_task_query_schema,
    dg_log_query_schema, dg_reply_schema, dg_refusal_schema, dg_started_schema, dg_ended_schema;

#endif
