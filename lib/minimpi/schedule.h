/* One rank's part in a collective, as a list of steps. They start in order; sends and receives
 * then go on by themselves, and only MM_AWAIT holds up the steps behind it. The schedule is done
 * when all steps are. Writing one does no I/O and touches no data. */
#ifndef DESKGRID_MINIMPI_SCHEDULE_H
#define DESKGRID_MINIMPI_SCHEDULE_H

#include "minimpi/op.h"

enum mm_action {
    MM_SEND,    /* `from` to `peer` */
    MM_RECEIVE, /* from `peer` into `to` */
    MM_AWAIT,   /* the send or receive `awaited` */
    MM_COPY,    /* to = from */
    MM_COMBINE, /* to = from op to */
};

struct mm_step {
    enum mm_action action;
    int peer;
    size_t awaited;
    struct mm_span from, to;
};

/* Start from the first three fields. A failed allocation sticks, so look at `failed` once. */
struct mm_schedule {
    int rank, size;
    mm_kernel *kernel; /* for a reduction */

    struct mm_step *steps;
    size_t count, capacity;
    struct mm_scratch *scratch;
    bool failed;
};

void mm_schedule_free(struct mm_schedule *schedule);

/* Memory that lives as long as the schedule, or NULL. */
void *mm_schedule_allocate(struct mm_schedule *schedule, size_t count, size_t size);

/* Room for a span like this one, laid out the same way. */
struct mm_span mm_schedule_scratch(struct mm_schedule *schedule, struct mm_span like);

/* Between two ranks, messages meet receives in the order written. */
void mm_schedule_send(struct mm_schedule *schedule, int peer, struct mm_span from);
void mm_schedule_receive(struct mm_schedule *schedule, int peer, struct mm_span to);

/* Awaits the sends and receives among the steps from `first` up to, but not including, `end`. */
void mm_schedule_await(struct mm_schedule *schedule, size_t first, size_t end);

/* Adds nothing if the two are the same place. */
void mm_schedule_copy(struct mm_schedule *schedule, struct mm_span from, struct mm_span to);
void mm_schedule_combine(struct mm_schedule *schedule, struct mm_span from, struct mm_span to);

/* Carries out an MM_COPY or MM_COMBINE. */
void mm_schedule_compute(const struct mm_schedule *schedule, const struct mm_step *step);

#endif
