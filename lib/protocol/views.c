#include "protocol/views.h"

#include "postoffice/names.h"
#include "protocol/schema_table.h"

const char *const dg_role_names[] = {"user", "slave", "admin", NULL};
const char *const dg_job_state_names[] = {"queued", "running", "done", "failed", "cancelled", NULL};
const char *const dg_slave_state_names[] = {"idle", "busy", "owned", "lost", NULL};
static const char *const plan_sources[] = {"default", "recorded", "given", NULL};

/* clang-format off */
const struct dg_schema dg_connection_view_schema = SCHEMA(dg_connection_view,
    NUMBER(dg_connection_view, peer),
    CHOICE(dg_connection_view, route, dg_route_names),
    CHOICE(dg_connection_view, cipher, dg_cipher_names),
    CHOICE(dg_connection_view, compression, dg_compression_names),
    NUMBER(dg_connection_view, rtt_us),
    NUMBER(dg_connection_view, sent_packets),
    NUMBER(dg_connection_view, lost_packets),
    NUMBER(dg_connection_view, resent_packets),
    NUMBER(dg_connection_view, plain_bytes),
    NUMBER(dg_connection_view, packed_bytes),
    SPARSE_NUMBER(dg_connection_view, kb_per_s));

const struct dg_schema dg_rank_view_schema = SCHEMA(dg_rank_view,
    NUMBER(dg_rank_view, rank),
    OPTIONAL_TEXT(dg_rank_view, slave),
    CHOICE(dg_rank_view, state, dg_job_state_names),
    RECORDS(dg_rank_view, connections, "connection", dg_connection_view_schema));

static const struct dg_schema task_counts = SCHEMA(dg_task_counts,
    NUMBER(dg_task_counts, total),
    NUMBER(dg_task_counts, queued),
    NUMBER(dg_task_counts, running),
    NUMBER(dg_task_counts, done),
    NUMBER(dg_task_counts, failed),
    NUMBER(dg_task_counts, cancelled));

static const struct dg_schema failure_view = SCHEMA(dg_failure_view,
    TEXT(dg_failure_view, cause),
    NUMBER(dg_failure_view, count),
    NUMBER(dg_failure_view, first_task));

const struct dg_schema dg_job_view_schema = SCHEMA(dg_job_view,
    NUMBER(dg_job_view, id),
    CHOICE(dg_job_view, state, dg_job_state_names),
    TEXT(dg_job_view, name),
    TEXT(dg_job_view, user),
    NUMBER(dg_job_view, exit_status),
    OPTIONAL_TEXT(dg_job_view, reason),
    OPTIONAL_TEXT(dg_job_view, waiting),
    SIGNED(dg_job_view, priority),
    SPARSE_NUMBER(dg_job_view, attempt),
    SPARSE_NUMBER(dg_job_view, submitted_at),
    SPARSE_NUMBER(dg_job_view, started_at),
    SPARSE_NUMBER(dg_job_view, ended_at),
    SPARSE_NUMBER(dg_job_view, cpu_ms),
    FLAG(dg_job_view, frozen),
    FLAG(dg_job_view, cancelling),
    RECORD(dg_job_view, tasks, "tasks", task_counts),
    RECORDS(dg_job_view, failures, "failure", failure_view),
    RECORDS(dg_job_view, ranks, "rank", dg_rank_view_schema));

const struct dg_schema dg_task_view_schema = SCHEMA(dg_task_view,
    NUMBER(dg_task_view, task),
    CHOICE(dg_task_view, state, dg_job_state_names),
    NUMBER(dg_task_view, attempt),
    NUMBER(dg_task_view, exit_status),
    OPTIONAL_TEXT(dg_task_view, slave),
    OPTIONAL_TEXT(dg_task_view, reason),
    NUMBER(dg_task_view, run_ms),
    RECORDS(dg_task_view, outputs, "file", dg_file_schema));

const struct dg_schema dg_log_view_schema = SCHEMA(dg_log_view,
    NUMBER(dg_log_view, task),
    NUMBER(dg_log_view, attempt),
    EXCERPT(dg_log_view, text, "text"));

const struct dg_schema dg_slave_view_schema = SCHEMA(dg_slave_view,
    TEXT(dg_slave_view, name),
    CHOICE(dg_slave_view, state, dg_slave_state_names),
    NUMBER(dg_slave_view, slots),
    NUMBER(dg_slave_view, used),
    FLAG(dg_slave_view, dedicated),
    OPTIONAL_TEXT(dg_slave_view, addresses),
    OPTIONAL_TEXT(dg_slave_view, owner_sign),
    OPTIONAL_TEXT(dg_slave_view, sandbox),
    OPTIONAL_TEXT(dg_slave_view, os),
    OPTIONAL_TEXT(dg_slave_view, arch),
    OPTIONAL_TEXT(dg_slave_view, release),
    SPARSE_NUMBER(dg_slave_view, memory),
    SPARSE_NUMBER(dg_slave_view, disk),
    SPARSE_NUMBER(dg_slave_view, speed),
    SPARSE_NUMBER(dg_slave_view, load),
    SPARSE_NUMBER(dg_slave_view, kb_per_s),
    SPARSE_NUMBER(dg_slave_view, benched_s),
    TEXTS(dg_slave_view, labels, "label"));

const struct dg_schema dg_latency_view_schema = SCHEMA(dg_latency_view,
    TEXT(dg_latency_view, from),
    TEXT(dg_latency_view, to),
    NUMBER(dg_latency_view, rtt_us),
    NUMBER(dg_latency_view, samples),
    SPARSE_NUMBER(dg_latency_view, kb_per_s));

const struct dg_schema dg_placement_view_schema = SCHEMA(dg_placement_view,
    TEXT(dg_placement_view, method),
    CHOICE(dg_placement_view, plan, plan_sources),
    SPARSE_NUMBER(dg_placement_view, recorded_job),
    NUMBER(dg_placement_view, cost_us),
    RECORDS(dg_placement_view, ranks, "rank", dg_rank_view_schema));

const struct dg_schema dg_usage_view_schema = SCHEMA(dg_usage_view,
    TEXT(dg_usage_view, user),
    TEXT(dg_usage_view, slave),
    NUMBER(dg_usage_view, tasks),
    NUMBER(dg_usage_view, cpu_ms),
    NUMBER(dg_usage_view, slot_ms));

const struct dg_schema dg_member_view_schema = SCHEMA(dg_member_view,
    CHOICE(dg_member_view, role, dg_role_names),
    TEXT(dg_member_view, name),
    TEXT(dg_member_view, key));
/* clang-format on */
