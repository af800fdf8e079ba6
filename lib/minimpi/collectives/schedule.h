/* One rank's part in a collective, as a list of steps. They start in order; sends and receives
 * then go on by themselves, and only MM_AWAIT holds up the steps behind it. The schedule is done
 * when all steps are. Writing one does no I/O and touches no data, so it can be run many times. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_SCHEDULE_H
#define DESKGRID_MINIMPI_COLLECTIVES_SCHEDULE_H

#include "minimpi/collectives/layout.h"
#include "minimpi/datatypes/op.h"

/* Stands for the receive of data that needs none, or that has been awaited. */
#define MM_AT_HAND SIZE_MAX

enum mm_action {
    MM_SEND,    /* `from` to `peer` */
    MM_RECEIVE, /* from `peer` into `to` */
    MM_AWAIT,   /* the send or receive */
    MM_COPY,    /* to = from */
    MM_COMBINE, /* to = from op to */
};

struct mm_step {
    enum mm_action action;
    int peer;        /* the ranks of a remote group follow those of the own */
    size_t transfer; /* sends and receives are numbered from 0 */
    struct mm_span from, to;
};

/* Start from the first five fields. A failed allocation sticks, so look at `failed` once. */
struct mm_schedule {
    int rank, size;
    int remote_size; /* 0 unless it is between two groups */
    const struct mm_layout *layout;
    struct mm_operation operation; /* of a reduction */
    bool has_fixed_peers;          /* the program has chosen who gets how much */

    struct mm_step *steps;
    size_t count, capacity, transfers;
    struct mm_scratch *scratch;
    char *spare;
    size_t spare_size;
    bool failed;
};

void mm_schedule_free(struct mm_schedule *schedule);

/* Memory that lives as long as the schedule, or NULL. */
void *mm_schedule_allocate(struct mm_schedule *schedule, size_t count, size_t size);

/* Room for the whole elements of a span, laid out the same way. */
struct mm_span mm_schedule_scratch(struct mm_schedule *schedule, struct mm_span like);

/* Room for packed data. */
struct mm_span mm_schedule_bytes(struct mm_schedule *schedule, size_t size);

/* Between two ranks, messages meet receives in the order written. A receive gives its number. */
void mm_schedule_send(struct mm_schedule *schedule, int peer, struct mm_span from);
size_t mm_schedule_receive(struct mm_schedule *schedule, int peer, struct mm_span to);

/* Awaits the receive, and replaces its number by MM_AT_HAND. */
void mm_schedule_await(struct mm_schedule *schedule, size_t *arrival);

/* Awaits the sends and receives so far, from that number on. */
void mm_schedule_await_all(struct mm_schedule *schedule, size_t first);

/* Adds nothing if the two are the same place. */
void mm_schedule_copy(struct mm_schedule *schedule, struct mm_span from, struct mm_span to);
void mm_schedule_combine(struct mm_schedule *schedule, struct mm_span from, struct mm_span to);

/* Carries out an MM_COPY or MM_COMBINE. */
void mm_schedule_compute(const struct mm_schedule *schedule, const struct mm_step *step);

/* For a schedule that outlives its call: holds, or releases, the datatypes of all steps. */
void mm_schedule_hold_types(const struct mm_schedule *schedule);
void mm_schedule_release_types(const struct mm_schedule *schedule);

/* Whether two spans begin at the same place, and would go on in the same way. */
static inline bool mm_span_is_at(const struct mm_span *a, const struct mm_span *b)
{
    return a->base == b->base && a->offset == b->offset && a->type == b->type;
}

#endif
