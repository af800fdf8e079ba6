/* Saying what a job waits for. */
#ifndef DESKGRID_SCHEDULER_WHY_H
#define DESKGRID_SCHEDULER_WHY_H

#include "scheduler/job.h"

/* Counts the slaves that do not meet the job's needs, and says why: "2 slaves have too little
 * memory". */
size_t dg_job_count_misfits(const struct dg_job *job, char *text, size_t size);

/* NULL if the slaves that the master knows, lost ones too, could run it. */
const char *dg_job_warning(const struct dg_job *job, struct dg_arena *arena);

/* Adds sentences about a job that is ready, the most telling first; none if nothing holds it up.
 * The list must have been built by dg_texts_add. */
void dg_job_explain(const struct dg_job *job, struct dg_arena *arena, struct dg_texts *reasons);

#endif
