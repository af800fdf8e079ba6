/* What a user asks to have run. With ranks it is a gang, and without them a bag of tasks. */
#ifndef DESKGRID_PROTOCOL_SPEC_H
#define DESKGRID_PROTOCOL_SPEC_H

#include <deskgrid/postoffice.h>

#include "protocol/schema.h"

struct dg_file {
    const char *path; /* relative, and with no "." or ".." in it */
    const char *hash; /* NULL for a folder */
    uint64_t size;
    bool executable;
    unsigned rank; /* or task, that made it or that it is for */
};

struct dg_files {
    DG_ITEMS(struct dg_file);
};

struct dg_command {
    const char *program; /* with a slash: in the task's folder; without: on the slave's PATH */
    bool library;        /* the program is a shared library for <deskgrid/task.h> */
    struct dg_texts arguments;
};

/* The program for one platform. Its files come on top of the job's. */
struct dg_variant {
    const char *os, *arch; /* NULL for any */
    struct dg_command command;
    struct dg_files files, libraries;
};

struct dg_variants {
    DG_ITEMS(struct dg_variant);
};

struct dg_gang_size {
    unsigned ranks;
};

struct dg_task_source {
    const char *tasks; /* see array.h; NULL for the one task 0 */
    const char *lines; /* the path, among the libraries, of a file whose Nth line is task N's */
};

struct dg_rank_need {
    unsigned number, speed;
};

struct dg_rank_needs {
    DG_ITEMS(struct dg_rank_need);
};

struct dg_link_need {
    unsigned from, to, kb_per_s;
};

struct dg_link_needs {
    DG_ITEMS(struct dg_link_need);
};

/* Of each task or rank. Zero and NULL ask for nothing, and for one core. */
struct dg_needs {
    unsigned cores;
    uint64_t memory, disk; /* in bytes */
    const char *os, *arch;
    struct dg_texts software, labels;
    unsigned speed;
    unsigned kb_per_s; /* of a task's slave; or from each rank to each */
    /* What single ranks, and the links between them, need beyond those two. */
    struct dg_rank_needs ranks;
    struct dg_link_needs links;
};

struct dg_dependency {
    uint64_t job;
};

struct dg_dependencies {
    DG_ITEMS(struct dg_dependency);
};

struct dg_job_spec {
    const char *name;
    const char *placement; /* a method of dg_place */
    const char *plan;      /* the text of a plan file */
    enum dg_transport transport;
    enum dg_compression compression;
    bool interactive; /* someone types rank 0's input, so its prompts are not held back */
    int priority;     /* among its user's jobs; higher goes first */
    unsigned retries;
    uint64_t time_limit_ms; /* of an attempt, not counting time spent frozen */
    bool adaptive_limit;    /* the master sets a limit from the run times that it has seen */
    bool speculate;         /* stragglers may be run twice */
    bool restart;           /* a job that is `run` starts again after a machine's fault */
    unsigned warning_s;     /* how long it may go on after being warned of an eviction */
    uint64_t expiry_ms;     /* it fails if it has not started after this long */
    const char *origin;     /* the name of the host that it came from */
    struct dg_command command;
    struct dg_variants variants; /* if there are any, the first that fits replaces the command */
    struct dg_gang_size mpi;
    struct dg_texts hosts; /* the name of each rank's slave; none leaves them to the master */
    struct dg_task_source array;
    struct dg_needs needs;
    struct dg_dependencies after;
    struct dg_texts environment; /* NAME=VALUE */
    struct dg_texts outputs;     /* globs */
    struct dg_files files;       /* for each task's folder */
    struct dg_files task_files;  /* for the folder of the one task that each names */
    struct dg_files libraries;   /* for a folder on LD_LIBRARY_PATH */
};

static inline unsigned dg_spec_cores(const struct dg_job_spec *spec)
{
    return spec->needs.cores ? spec->needs.cores : 1;
}

/* Counts through all of a job's lists of files. NULL after the last. */
const struct dg_file *dg_spec_file(const struct dg_job_spec *spec, size_t place);

/* Whether it is a gang that reserves a sub-network, with a slave for each rank. */
static inline bool dg_spec_reserves(const struct dg_job_spec *spec)
{
    const struct dg_needs *needs = &spec->needs;

    return spec->mpi.ranks > 0 &&
           (needs->speed > 0 || needs->kb_per_s > 0 || needs->ranks.count + needs->links.count > 0);
}

extern const struct dg_schema dg_file_schema, dg_job_spec_schema;

#endif
