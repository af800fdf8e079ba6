/* The algorithms of the collectives: each adds this rank's steps to a schedule. The choice depends
 * only on bytes and on the layout, so all ranks make the same one.
 *
 * `blocks` has a span for each rank. `are_equal` says that every rank knows them to be of one size.
 * An operation is in place when its input is its output. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_PLAN_H
#define DESKGRID_MINIMPI_COLLECTIVES_PLAN_H

#include "minimpi/collectives/schedule.h"

void mm_plan_barrier(struct mm_schedule *schedule);
void mm_plan_broadcast(struct mm_schedule *schedule, struct mm_span data, int root);

/* Only the root needs blocks. */
void mm_plan_gather(struct mm_schedule *schedule, struct mm_span input,
                    const struct mm_span *blocks, int root, bool are_equal);
void mm_plan_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                     struct mm_span output, int root, bool are_equal);

void mm_plan_allgather(struct mm_schedule *schedule, struct mm_span input,
                       const struct mm_span *blocks);
void mm_plan_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                      const struct mm_span *outputs, bool are_equal);

/* Ranks, or MPI_PROC_NULL. A Cartesian one has the lower and the upper for each dimension. */
struct mm_neighbourhood {
    const int *sources, *destinations;
    int source_count, destination_count;
    bool is_cartesian;
};

/* It takes an input for each destination, and an output for each source. */
void mm_plan_neighbours(struct mm_schedule *schedule, const struct mm_neighbourhood *around,
                        const struct mm_span *inputs, const struct mm_span *outputs);

/* Reductions combine in rank order, grouped in a way that depends only on the number of ranks. */

/* Only the root needs an output. */
void mm_plan_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                    int root);
void mm_plan_allreduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output);
/* The blocks are consecutive cuts of one span. In place if the output has its base. */
void mm_plan_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                            struct mm_span output);
/* An exclusive scan leaves out the rank's own input, and does not write rank 0's output. */
void mm_plan_scan(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                  bool exclusive);

/* The same between two groups, never in place. A root is MPI_ROOT or a remote rank, and the other
 * ranks in the root's group plan nothing. There is a block for each remote rank, except in a
 * reduce-scatter. */

void mm_plan_inter_barrier(struct mm_schedule *schedule);
void mm_plan_inter_broadcast(struct mm_schedule *schedule, struct mm_span data, int root);
void mm_plan_inter_gather(struct mm_schedule *schedule, struct mm_span input,
                          const struct mm_span *blocks, int root);
void mm_plan_inter_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                           struct mm_span output, int root);
void mm_plan_inter_allgather(struct mm_schedule *schedule, struct mm_span input,
                             const struct mm_span *blocks);
/* Either may be NULL. */
void mm_plan_inter_alltoall(struct mm_schedule *schedule, const struct mm_span *inputs,
                            const struct mm_span *outputs);
void mm_plan_inter_reduce(struct mm_schedule *schedule, struct mm_span input, struct mm_span output,
                          int root);
void mm_plan_inter_allreduce(struct mm_schedule *schedule, struct mm_span input,
                             struct mm_span output);
void mm_plan_inter_reduce_scatter(struct mm_schedule *schedule, const struct mm_span *blocks,
                                  struct mm_span output);

#endif
