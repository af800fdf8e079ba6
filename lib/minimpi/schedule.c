#include "minimpi/schedule.h"

#include <stdlib.h>

/* Not a dg_arena, which would first clear megabytes that are about to be overwritten. */
struct mm_scratch {
    struct mm_scratch *next;
    max_align_t bytes[];
};

void mm_schedule_free(struct mm_schedule *schedule)
{
    while (schedule->scratch) {
        struct mm_scratch *scratch = schedule->scratch;

        schedule->scratch = scratch->next;
        free(scratch);
    }
    free(schedule->steps);
}

void *mm_schedule_allocate(struct mm_schedule *schedule, size_t count, size_t size)
{
    struct mm_scratch *scratch = malloc(sizeof *scratch + count * size);

    if (!scratch) {
        schedule->failed = true;
        return NULL;
    }
    scratch->next = schedule->scratch;
    schedule->scratch = scratch;
    return scratch->bytes;
}

struct mm_span mm_schedule_scratch(struct mm_schedule *schedule, struct mm_span like)
{
    const size_t count = mm_span_count(&like);

    return mm_span_of(mm_schedule_allocate(schedule, count, like.type->extent), count, like.type);
}

static void add(struct mm_schedule *schedule, const struct mm_step *step)
{
    if (schedule->count == schedule->capacity) {
        const size_t capacity = schedule->capacity ? 4 * schedule->capacity : 8;
        struct mm_step *steps = realloc(schedule->steps, capacity * sizeof *steps);

        if (!steps) {
            schedule->failed = true;
            return;
        }
        schedule->steps = steps;
        schedule->capacity = capacity;
    }
    schedule->steps[schedule->count++] = *step;
}

void mm_schedule_send(struct mm_schedule *schedule, int peer, struct mm_span from)
{
    add(schedule, &(struct mm_step){.action = MM_SEND, .peer = peer, .from = from});
}

void mm_schedule_receive(struct mm_schedule *schedule, int peer, struct mm_span to)
{
    add(schedule, &(struct mm_step){.action = MM_RECEIVE, .peer = peer, .to = to});
}

void mm_schedule_await(struct mm_schedule *schedule, size_t first, size_t end)
{
    for (size_t i = first; i < end && !schedule->failed; i++)
        if (schedule->steps[i].action == MM_SEND || schedule->steps[i].action == MM_RECEIVE)
            add(schedule, &(struct mm_step){.action = MM_AWAIT, .awaited = i});
}

void mm_schedule_copy(struct mm_schedule *schedule, struct mm_span from, struct mm_span to)
{
    if (from.base != to.base || from.offset != to.offset)
        add(schedule, &(struct mm_step){.action = MM_COPY, .from = from, .to = to});
}

void mm_schedule_combine(struct mm_schedule *schedule, struct mm_span from, struct mm_span to)
{
    add(schedule, &(struct mm_step){.action = MM_COMBINE, .from = from, .to = to});
}

void mm_schedule_compute(const struct mm_schedule *schedule, const struct mm_step *step)
{
    if (step->action == MM_COPY)
        mm_span_copy(&step->from, &step->to);
    else
        schedule->kernel(mm_span_start(&step->from), mm_span_start(&step->to),
                         mm_span_count(&step->to));
}
