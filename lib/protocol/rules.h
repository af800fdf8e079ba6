/* What makes a name or a job valid. Everyone who acts on one checks it for themselves. */
#ifndef DESKGRID_PROTOCOL_RULES_H
#define DESKGRID_PROTOCOL_RULES_H

#include "protocol/views.h"

#define DG_MPI_LIBRARY "libmpi_abi.so.1"
/* The glob for a whole folder: unlike "*", it also matches names that start with a dot. */
#define DG_EVERYTHING "**"

enum {
    DG_NAME_LIMIT = 63,
    DG_JOB_NAME_LIMIT = 200,
    DG_RANK_LIMIT = 4096,
    DG_RESERVED_RANK_LIMIT = 256, /* of a job that reserves a sub-network */
    DG_SPEED_LIMIT = 1000 * 1000,
    DG_SLOT_LIMIT = 512,
    DG_ALL_PAIRS_LIMIT = 110, /* among more slaves, only a sample of the pairs is measured */
    DG_FILE_LIMIT = 50000,    /* a job's inputs; and again, its outputs */
    DG_JOB_PATH_LIMIT = 1024,
    DG_PLAN_LIMIT = 8 * 1024 * 1024,
    DG_PRIORITY_LIMIT = 1000, /* either way */
    DG_RETRY_LIMIT = 1000,
    DG_WARNING_LIMIT_S = 60,
    DG_LIST_LIMIT = 256,    /* a job's variants, labels, software, and jobs to run after */
    DG_UNIT_LIMIT = 32768,  /* tasks of all bags that a slave has at once */
    DG_LOG_LIMIT = 1 << 30, /* of each stream of one attempt at a submitted task or rank */
};

/* These return 0 or -EINVAL. */
int dg_check_name(const char *name, struct dg_error *error); /* of a slave or a user */
int dg_check_files(const struct dg_files *files, struct dg_error *error);
int dg_check_job(const struct dg_job_spec *spec, struct dg_error *error);

/* Whether the glob, with {task} already replaced, names the path or a folder above it. */
bool dg_output_matches(const char *glob, const char *path);

#endif
