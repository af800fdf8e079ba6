/* The algorithms of the collectives: each adds this rank's steps to a schedule. The choice depends
 * only on bytes and on the number of ranks, so all ranks make the same one.
 *
 * `blocks` has a span for each rank. An operation is in place when its input is its output. */
#ifndef DESKGRID_MINIMPI_PLAN_H
#define DESKGRID_MINIMPI_PLAN_H

#include "minimpi/schedule.h"

void mm_plan_barrier(struct mm_schedule *schedule);
void mm_plan_broadcast(struct mm_schedule *schedule, struct mm_span data, int root);

/* Only the root needs blocks. */
void mm_plan_gather(struct mm_schedule *schedule, struct mm_span input,
                    const struct mm_span *blocks, int root);
void mm_plan_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                     struct mm_span output, int root);

/* `adjacent` says that on every rank each block continues the one before, so that several can
 * travel as one message. */
void mm_plan_allgather(struct mm_schedule *schedule, struct mm_span input,
                       const struct mm_span *blocks, bool adjacent);

void mm_plan_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                      const struct mm_span *outputs);

/* Reductions combine in rank order, grouped in a way that depends on neither root nor timing. */

/* Only the root needs an output. */
void mm_plan_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                    int root);
void mm_plan_allreduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output);
/* In place if the output has the base of the blocks, which they share. */
void mm_plan_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                            struct mm_span output);
/* An exclusive scan leaves out the rank's own input, and does not write rank 0's output. */
void mm_plan_scan(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                  bool exclusive);

#endif
