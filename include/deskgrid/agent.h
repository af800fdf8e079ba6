/* Performance agents, which tune an MPI program while it runs. minimpicc links them by itself.
 * docs/tuning.md has an example, and leads to the limits and to how they decide.
 *
 * A process has one agent at a time, for one thread, between MPI_Init and MPI_Finalize. A wrong
 * argument or a lack of memory ends the job with a message, as it does in MPI. */
#ifndef DESKGRID_AGENT_H
#define DESKGRID_AGENT_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct dg_agent;
struct dg_tunable;
struct dg_consultation;

/* Who owns a tunable. */
enum {
    DG_LPA = 1, /* each rank has its own value, for the least computing time */
    DG_PA = 2,  /* the ranks on a slave share one, for the least computing time */
    DG_MA = 4,  /* all ranks change it at the same iteration, for the shortest iterations */
    DG_ALL_AGENTS = 7,
};

/* Both are collective; close before MPI_Finalize. `levels` are those that may decide. `iterations`
 * is how many will follow, or 0 if that is not known. Closing frees the tunables too, and accepts
 * NULL. */
struct dg_agent *dg_agent_open(MPI_Comm comm, unsigned levels, int64_t iterations);
void dg_agent_close(struct dg_agent *agent);

/* Every rank declares the same tunables, in the same order, before its first iteration. */

/* `variants` ends with NULL. The value is an index into it, and starts at 0. */
struct dg_tunable *dg_agent_choice(struct dg_agent *agent, const char *name, unsigned level,
                                   const char *const *variants);
struct dg_tunable *dg_agent_number(struct dg_agent *agent, const char *name, unsigned level,
                                   int low, int high, int start);
/* Consecutive items for each rank, evenly at first, and owned by DG_MA. No rank gets fewer than
 * `least`, unless there are too few. `item_bytes` is what must travel when one changes hands. */
struct dg_tunable *dg_agent_partition(struct dg_agent *agent, const char *name, int64_t items,
                                      int64_t least, size_t item_bytes);

/* Marks the end of an iteration. Values change only in here. Returns true, on all ranks at once, if
 * the partition has changed. With a tunable of DG_MA, all ranks must call it equally often. */
bool dg_agent_iterate(struct dg_agent *agent);

int dg_tunable_value(const struct dg_tunable *tunable);
int64_t dg_partition_first(const struct dg_tunable *partition, int rank);
int64_t dg_partition_count(const struct dg_tunable *partition, int rank);

/* Collective, once for each array after the partition has changed. `array` is from malloc, and has
 * this rank's old items with `halo` more at each end. Like realloc, this returns the array with the
 * new items. Its halos then hold the adjacent items, and those beyond the two ends are kept. */
void *dg_partition_move(struct dg_tunable *partition, void *array, size_t item_size, int halo);

/* Collective, before the first iteration: this rank has `count` items, as in its checkpoint. */
void dg_partition_restore(struct dg_tunable *partition, int64_t count);

/* Takes "NAME=VALUE" as `deskgrid tune` does. Call it on every rank. Before the first iteration it
 * takes effect at once. Returns 0 or -EINVAL. `error` may be NULL. */
int dg_agent_pin(struct dg_agent *agent, const char *setting, struct dg_error *error);

/* Reports a figure of the program's, for the profile and for its own consultants. */
void dg_agent_metric(struct dg_agent *agent, const char *name, double value);

/* Takes the place of the built-in consultant. It is called inside dg_agent_iterate, on rank 0 for
 * DG_MA and otherwise on every rank, and may use no MPI. If it gives no advice, nothing changes. */
typedef void dg_consultant(struct dg_consultation *consultation, void *context);
void dg_tunable_consult(struct dg_tunable *tunable, dg_consultant *consultant, void *context);

/* A metric, or "iteration" or "compute" in seconds, or the slave's "load" or "memory" in percent;
 * NaN if there is none. For DG_MA it is that rank's, or with a negative rank the mean of all. */
double dg_consultation_read(const struct dg_consultation *consultation, const char *name, int rank);
void dg_advise_value(struct dg_consultation *consultation, int value, const char *reason);
/* For a partition: a weight for each rank. */
void dg_advise_shares(struct dg_consultation *consultation, const double *shares,
                      const char *reason);

#ifdef __cplusplus
}
#endif

#endif
