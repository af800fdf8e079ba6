/* The agent inside a rank: the sensors and the messages around lib/agent's process agent and
 * deputy. It is a user of MPI like the program, but for its clocks and its link to the slave.
 *
 * Time goes in beats of `stride` iterations, which is 1 unless they are very short. Four beats make
 * a look. */
#ifndef DESKGRID_MINIMPI_TUNING_INTERNAL_H
#define DESKGRID_MINIMPI_TUNING_INTERNAL_H

#include "agent/deputy.h"
#include "agent/stubs/gate.h"
#include "minimpi/api/process.h"
#include "minimpi/tuning/signals.h"
#include "protocol/message.h"

enum {
    MM_BEATS = 4,
};

/* sensors_linux.c */

struct mm_reading {
    uint64_t now_ns, waited_ns;
    uint64_t cpu_ns, waiting_cpu_ns;
    uint64_t queued_ns;              /* ready to run, while others had the core */
    uint64_t hub_bytes, other_bytes; /* as in struct dg_look */
};

struct mm_sensors {
    unsigned hub; /* the number of the host of the agent's rank 0 */
    int queue_fd; /* -1 if the kernel does not tell */
    struct mm_reading look_start, beat_start, share_start;
    double iteration_ns[MM_BEATS], compute_ns[MM_BEATS];
    size_t samples;
    double iterations; /* since look_start */
    double core_share; /* that it has lately got when it wanted one */
};

void mm_sensors_open(struct mm_sensors *sensors, unsigned hub);
void mm_sensors_close(struct mm_sensors *sensors);
/* Forgets the look so far. */
void mm_sensors_restart(struct mm_sensors *sensors);
void mm_sensors_beat(struct mm_sensors *sensors, unsigned iterations);
/* After at least one beat. Begins the next look. */
struct dg_look mm_sensors_look(struct mm_sensors *sensors);

/* slices_linux.c */

/* For the calling thread. It gets no more of a shared core than before, but since Linux 6.12 it
 * gets it at once when a message wakes it, and not only after another program's time slice. */
void mm_use_short_slices(bool is_wanted);

/* meeting.c: rank 0 gathers each look, and spreads its verdict, by non-blocking collectives that
 * complete at fixed beats. */

struct mm_pending {
    MPI_Request request;
    uint64_t iteration; /* at which every rank starts it */
};

struct mm_meeting {
    struct dg_look own, *looks; /* by rank, on rank 0 */
    struct mm_notice *notice;
    struct dg_deputy *deputy; /* on rank 0 */
    struct mm_pending gathering, spreading;
    bool has_gathered;
    uint32_t declarations; /* as in struct dg_look */
    uint64_t held_ns;      /* since the last look */
};

struct mm_stride_watch {
    uint64_t checked_at, checked_ns; /* the iteration and the time of the last check */
    unsigned slow_checks;            /* in a row */
    uint64_t cut_at; /* the iteration that this rank has proposed or accepted, or 0 */
    unsigned lead;   /* of rank 0's next proposal */
};

struct dg_agent {
    struct dg_process_agent process;
    struct mm_sensors sensors;
    struct mm_meeting meeting;
    struct mm_signals *signals;
    struct mm_stride_watch watch;
    struct dg_arena arena;
    MPI_Comm comm;
    int64_t planned; /* iterations, or 0 */
    unsigned host;   /* the lowest rank on it */
    bool has_started, has_meetings, has_short_slices;
    unsigned stride, countdown;
    uint64_t beats;
    uint64_t least_beat_ns;
    bool is_unsettled; /* this beat is the first, or the first after a move */
    uint64_t moved_ns; /* when the last move began, until the next beat */
    double move_ns;    /* from then to that beat */
    uint64_t opened_ns, reported_ns;
};

/* Collective. */
void mm_meeting_open(struct dg_agent *agent);
void mm_meeting_close(struct dg_agent *agent);
/* Halfway through a look. */
void mm_meeting_decide(struct dg_agent *agent);
/* After a look. Returns whether the partition has changed. */
bool mm_meeting_end_look(struct dg_agent *agent);

/* beat.c */

void mm_agent_start(struct dg_agent *agent);
/* Returns whether the partition has changed. */
bool mm_agent_beat(struct dg_agent *agent);

void mm_agent_report(struct dg_agent *agent, bool listens);

/* stride.c */

unsigned mm_stride_choose(const struct dg_agent *agent, double iteration_ns);
/* After a look: takes that stride, or as much of it as is safe. */
void mm_stride_approach(struct dg_agent *agent, unsigned wanted);
/* After each iteration that ends no beat. It may make the next one end it. */
void mm_stride_watch(struct dg_agent *agent);

/* move.c */

void *mm_move_items(const struct dg_agent *agent, void *array, size_t item_size, int halo);

/* gate.c */

/* Ends the job if it is NULL. */
void *mm_agent_memory(void *allocated);

#endif
