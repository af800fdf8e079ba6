#include "protocol/requests.h"

#include "protocol/schema_table.h"

/* clang-format off */
const struct dg_schema dg_login_schema = SCHEMA(dg_login,
    TEXT(dg_login, secret));

const struct dg_schema dg_invite_schema = SCHEMA(dg_invite,
    CHOICE(dg_invite, role, dg_role_names),
    OPTIONAL_TEXT(dg_invite, name),
    SPARSE_NUMBER(dg_invite, uses),
    SPARSE_NUMBER(dg_invite, lifetime_s));

const struct dg_schema dg_revoke_schema = SCHEMA(dg_revoke,
    CHOICE(dg_revoke, role, dg_role_names),
    OPTIONAL_TEXT(dg_revoke, name),
    OPTIONAL_TEXT(dg_revoke, key));

const struct dg_schema dg_run_schema = SCHEMA(dg_run,
    OPTIONAL_TEXT(dg_run, ticket),
    RECORD(dg_run, spec, "job", dg_job_spec_schema));

const struct dg_schema dg_wait_schema = SCHEMA(dg_wait,
    SPARSE_NUMBER(dg_wait, timeout_ms));

const struct dg_schema dg_remove_schema = SCHEMA(dg_remove,
    SPARSE_NUMBER(dg_remove, age_s),
    FLAG(dg_remove, ended));

const struct dg_schema dg_job_query_schema = SCHEMA(dg_job_query,
    SPARSE_NUMBER(dg_job_query, limit));

const struct dg_schema dg_task_query_schema = SCHEMA(dg_task_query,
    SPARSE_NUMBER(dg_task_query, from),
    SPARSE_NUMBER(dg_task_query, limit),
    FLAG(dg_task_query, failed),
    SPARSE_NUMBER(dg_task_query, span));

const struct dg_schema dg_log_query_schema = SCHEMA(dg_log_query,
    SPARSE_NUMBER(dg_log_query, task),
    SPARSE_NUMBER(dg_log_query, task_attempt),
    SPARSE_NUMBER(dg_log_query, offset),
    FLAG(dg_log_query, is_stderr),
    FLAG(dg_log_query, only),
    FLAG(dg_log_query, follow),
    SPARSE_NUMBER(dg_log_query, tail),
    SPARSE_NUMBER(dg_log_query, limit));

const struct dg_schema dg_reply_schema = SCHEMA(dg_reply,
    OPTIONAL_TEXT(dg_reply, token),
    OPTIONAL_TEXT(dg_reply, user),
    OPTIONAL_TEXT(dg_reply, http),
    OPTIONAL_TEXT(dg_reply, warning),
    SPARSE_NUMBER(dg_reply, count),
    FLAG(dg_reply, more),
    TEXTS(dg_reply, reasons, "reason"),
    RECORDS(dg_reply, slaves, "slave", dg_slave_view_schema),
    RECORDS(dg_reply, latencies, "latency", dg_latency_view_schema),
    RECORDS(dg_reply, jobs, "job", dg_job_view_schema),
    RECORDS(dg_reply, tasks, "task", dg_task_view_schema),
    RECORDS(dg_reply, logs, "log", dg_log_view_schema),
    OPTIONAL_RECORD(dg_reply, next, "next", dg_log_query_schema),
    RECORDS(dg_reply, profiles, "profile", dg_profile_schema),
    RECORDS(dg_reply, usage, "usage", dg_usage_view_schema),
    OPTIONAL_RECORD(dg_reply, placement, "placement", dg_placement_view_schema),
    OPTIONAL_RECORD(dg_reply, diagnosis, "diagnosis", dg_diagnosis_schema),
    RECORDS(dg_reply, members, "member", dg_member_view_schema));

const struct dg_schema dg_refusal_schema = SCHEMA(dg_refusal,
    TEXT(dg_refusal, text),
    FLAG(dg_refusal, bad_input));

const struct dg_schema dg_started_schema = SCHEMA(dg_started,
    RECORDS(dg_started, ranks, "rank", dg_rank_view_schema));

const struct dg_schema dg_ended_schema = SCHEMA(dg_ended,
    CHOICE(dg_ended, state, dg_job_state_names),
    NUMBER(dg_ended, exit_status),
    OPTIONAL_TEXT(dg_ended, reason),
    RECORDS(dg_ended, outputs, "file", dg_file_schema));
/* clang-format on */
