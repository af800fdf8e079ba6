/* Learning from one run of a program how to place the next. */
#ifndef DESKGRID_PLACER_TRAFFIC_H
#define DESKGRID_PLACER_TRAFFIC_H

#include "scheduler/job.h"
#include "store/plans.h"

/* A binary that is sent along is the program. Anything else may be an interpreter or a wrapper, so
 * its arguments, but for numbers, are part of it. */
void dg_identify_program(const struct dg_job_spec *spec, const char *user,
                         struct dg_program_key *key);

/* Keeps what the ranks of a gang that has ended have reported, if anything. */
void dg_record_traffic(struct dg_store *store, const struct dg_job *job);

#endif
