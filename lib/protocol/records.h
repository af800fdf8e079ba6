/* The structs that several control messages share: jobs, files, and what the listings show. */
#ifndef DESKGRID_PROTOCOL_RECORDS_H
#define DESKGRID_PROTOCOL_RECORDS_H

#include <deskgrid/postoffice.h>

#include "protocol/schema.h"

enum dg_role {
    DG_ROLE_USER,
    DG_ROLE_SLAVE,
    DG_ROLE_ADMIN,
};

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

struct dg_file {
    const char *path; /* relative, and with no "." or ".." in it */
    const char *hash; /* NULL for a folder */
    uint64_t size;
    bool executable;
    unsigned rank; /* that made it, if it is an output */
};

struct dg_files {
    DG_ITEMS(struct dg_file);
};

struct dg_command {
    const char *program; /* with a slash: in the rank's folder; without: on the slave's PATH */
    struct dg_texts arguments;
};

struct dg_gang {
    unsigned ranks;
};

/* What a user asks to have run. */
struct dg_job_spec {
    const char *name;
    const char *placement; /* a method of dg_place */
    const char *plan;      /* the text of a plan file */
    enum dg_transport transport;
    enum dg_compression compression;
    bool interactive; /* someone types rank 0's input, so its prompts are not held back */
    struct dg_command command;
    struct dg_gang mpi;
    struct dg_texts environment; /* NAME=VALUE */
    struct dg_texts outputs;     /* globs */
    struct dg_files files;       /* for each rank's folder */
    struct dg_files libraries;   /* for a folder on LD_LIBRARY_PATH */
};

/* A rank's counters for its connection to another. */
struct dg_connection_view {
    unsigned peer;
    enum dg_route route;
    enum dg_cipher cipher;
    enum dg_compression compression;
    uint64_t rtt_us, sent_packets, lost_packets, resent_packets, plain_bytes, packed_bytes;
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

struct dg_job_view {
    uint64_t id;
    enum dg_job_state state;
    const char *name, *user;
    unsigned exit_status;
    const char *reason; /* why it failed or was cancelled */
    struct dg_task_counts tasks;
    struct dg_rank_views ranks;
};

struct dg_job_views {
    DG_ITEMS(struct dg_job_view);
};

struct dg_slave_view {
    const char *name;
    enum dg_slave_state state;
    unsigned slots, used;
    bool dedicated;
    const char *addresses;
};

struct dg_slave_views {
    DG_ITEMS(struct dg_slave_view);
};

/* The round trip between two slaves, as `from` measured it. */
struct dg_latency_view {
    const char *from, *to;
    uint64_t rtt_us;
    unsigned samples;
};

struct dg_latency_views {
    DG_ITEMS(struct dg_latency_view);
};

extern const struct dg_schema dg_file_schema, dg_job_spec_schema, dg_connection_view_schema,
    dg_rank_view_schema, dg_job_view_schema, dg_slave_view_schema, dg_latency_view_schema;

#endif
