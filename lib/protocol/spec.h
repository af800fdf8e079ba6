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

/* Of each task or rank. Zero and NULL ask for nothing, and for one core. */
struct dg_needs {
    unsigned cores;
    uint64_t memory, disk; /* in bytes */
    const char *os, *arch;
    struct dg_texts software, labels;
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

extern const struct dg_schema dg_file_schema, dg_job_spec_schema;

#endif
