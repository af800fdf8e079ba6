#include "protocol/records.h"

#include "postoffice/names.h"
#include "protocol/schema_table.h"

const char *const dg_role_names[] = {"user", "slave", "admin", NULL};
const char *const dg_job_state_names[] = {"queued", "running", "done", "failed", "cancelled", NULL};
const char *const dg_slave_state_names[] = {"idle", "busy", "owned", "lost", NULL};

/* clang-format off */
const struct dg_schema dg_file_schema = SCHEMA(dg_file,
    TEXT(dg_file, path),
    OPTIONAL_TEXT(dg_file, hash),
    SPARSE_NUMBER(dg_file, size),
    FLAG(dg_file, executable),
    SPARSE_NUMBER(dg_file, rank));

static const struct dg_schema command = SCHEMA(dg_command,
    TEXT(dg_command, program),
    TEXTS(dg_command, arguments, "arg"));

static const struct dg_schema gang = SCHEMA(dg_gang,
    NUMBER(dg_gang, ranks));

const struct dg_schema dg_job_spec_schema = SCHEMA(dg_job_spec,
    OPTIONAL_TEXT(dg_job_spec, name),
    OPTIONAL_TEXT(dg_job_spec, placement),
    OPTIONAL_TEXT(dg_job_spec, plan),
    CHOICE(dg_job_spec, transport, dg_transport_names),
    CHOICE(dg_job_spec, compression, dg_compression_names),
    FLAG(dg_job_spec, interactive),
    RECORD(dg_job_spec, command, "command", command),
    RECORD(dg_job_spec, mpi, "mpi", gang),
    TEXTS(dg_job_spec, environment, "env"),
    TEXTS(dg_job_spec, outputs, "output"),
    RECORDS(dg_job_spec, files, "file", dg_file_schema),
    RECORDS(dg_job_spec, libraries, "library", dg_file_schema));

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
    NUMBER(dg_connection_view, packed_bytes));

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

const struct dg_schema dg_job_view_schema = SCHEMA(dg_job_view,
    NUMBER(dg_job_view, id),
    CHOICE(dg_job_view, state, dg_job_state_names),
    TEXT(dg_job_view, name),
    TEXT(dg_job_view, user),
    NUMBER(dg_job_view, exit_status),
    OPTIONAL_TEXT(dg_job_view, reason),
    RECORD(dg_job_view, tasks, "tasks", task_counts),
    RECORDS(dg_job_view, ranks, "rank", dg_rank_view_schema));

const struct dg_schema dg_slave_view_schema = SCHEMA(dg_slave_view,
    TEXT(dg_slave_view, name),
    CHOICE(dg_slave_view, state, dg_slave_state_names),
    NUMBER(dg_slave_view, slots),
    NUMBER(dg_slave_view, used),
    FLAG(dg_slave_view, dedicated),
    OPTIONAL_TEXT(dg_slave_view, addresses));

const struct dg_schema dg_latency_view_schema = SCHEMA(dg_latency_view,
    TEXT(dg_latency_view, from),
    TEXT(dg_latency_view, to),
    NUMBER(dg_latency_view, rtt_us),
    NUMBER(dg_latency_view, samples));
/* clang-format on */
