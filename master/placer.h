/* Chooses the slaves for one job at a time, on a thread of its own because that can be slow. */
#ifndef DESKGRID_MASTER_PLACER_H
#define DESKGRID_MASTER_PLACER_H

#include "base/loop.h"
#include "master/survey.h"
#include "scheduler/scheduler.h"

struct dg_placer;

/* `slave_of` has a slave for each rank, as the pool was at the start; it is NULL after an error. */
typedef void dg_placed(void *context, struct dg_pool_slave *const *slave_of,
                       const struct dg_error *error);

/* The openings must have room for all ranks. `placed` is called on the loop, unless this fails; the
 * placer is freed after that call. */
int dg_placer_start(struct dg_placer **out, struct dg_loop *loop, const struct dg_survey *survey,
                    const struct dg_job_spec *spec, const struct dg_opening *openings, size_t count,
                    dg_placed *placed, void *context, struct dg_error *error);

/* Waits for the thread, and frees a placer that has not called back. Accepts NULL. */
void dg_placer_abandon(struct dg_placer *placer);

#endif
