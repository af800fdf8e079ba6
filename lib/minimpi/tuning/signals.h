/* Short messages between rank 0's agent and those of the other ranks, each of which names an
 * iteration. Unlike the collectives of a meeting they may come at any time, and nobody has to wait
 * for them. They go straight to the engine, so they are no part of the program's recorded traffic.
 */
#ifndef DESKGRID_MINIMPI_TUNING_SIGNALS_H
#define DESKGRID_MINIMPI_TUNING_SIGNALS_H

#include "minimpi/communicators/comm.h"

enum mm_signal {
    /* The sender is in no meeting after that iteration. Each rank sends it once, as its last. */
    MM_LEFT,
    /* For cutting a beat short: see stride.c. */
    MM_CUT_PROPOSED,
    MM_CUT_ACCEPTED,
    MM_CUT_CONFIRMED,
    MM_CUT_DROPPED,
    MM_SIGNAL_KINDS,
};

struct mm_heard {
    uint64_t latest[MM_SIGNAL_KINDS]; /* the highest iteration that each kind has named, or 0 */
    int acceptances;                  /* of the latest cut that has any */
};

struct mm_signals;

/* The communicator must be the agent's own. NULL if out of memory. */
struct mm_signals *mm_signals_open(const struct mm_comm *comm);

/* After sending MM_LEFT. It does not wait for the other ranks. */
void mm_signals_close(struct mm_signals *signals);

/* From rank 0 to all others, or from any other to rank 0. */
void mm_signals_send(const struct mm_signals *signals, enum mm_signal kind, uint64_t iteration);

struct mm_heard mm_signals_poll(const struct mm_signals *signals);

/* These wait for something that every rank has a part in at that iteration. They end the job if a
 * rank has left before it, rather than wait for ever. */
void mm_signals_await_request(const struct mm_signals *signals, uint64_t iteration,
                              MPI_Request *request);
/* Returns whether the cut is confirmed. */
bool mm_signals_await_cut(const struct mm_signals *signals, uint64_t iteration);

#endif
