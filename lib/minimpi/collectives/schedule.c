#include "minimpi/collectives/schedule.h"

#include <stdlib.h>

/* Small allocations share a chunk, of a size that malloc keeps at hand. The sanitizer sees more if
 * they do not. */
#ifdef __SANITIZE_ADDRESS__
#define CHUNK_SIZE ((size_t)0)
#else
#define CHUNK_SIZE ((size_t)992)
#endif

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

static void *allocate_alone(struct mm_schedule *schedule, size_t count, size_t size)
{
    size_t bytes;
    const bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 4;
    struct mm_scratch *scratch = fits ? malloc(sizeof *scratch + bytes) : NULL;

    if (!scratch) {
        schedule->failed = true;
        return NULL;
    }
    scratch->next = schedule->scratch;
    schedule->scratch = scratch;
    return scratch->bytes;
}

void *mm_schedule_allocate(struct mm_schedule *schedule, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes + 1 > CHUNK_SIZE / 2)
        return allocate_alone(schedule, count, size);
    bytes += -bytes % _Alignof(max_align_t);
    if (bytes >= schedule->spare_size) {
        char *chunk = allocate_alone(schedule, CHUNK_SIZE, 1);

        if (!chunk)
            return NULL;
        schedule->spare = chunk;
        schedule->spare_size = CHUNK_SIZE;
    }
    schedule->spare_size -= bytes;
    return schedule->spare + schedule->spare_size;
}

struct mm_span mm_schedule_scratch(struct mm_schedule *schedule, struct mm_span like)
{
    const size_t count = mm_span_count(&like);
    ptrdiff_t lowest;
    const void *memory =
        mm_schedule_allocate(schedule, mm_type_reach(like.type, count, &lowest), 1);

    return mm_span_of(mm_displace(memory, -lowest), count, like.type);
}

struct mm_span mm_schedule_bytes(struct mm_schedule *schedule, size_t size)
{
    return mm_span_of_bytes(mm_schedule_allocate(schedule, size, 1), size);
}

static void add(struct mm_schedule *schedule, const struct mm_step *step)
{
    if (schedule->count == schedule->capacity) {
        const size_t capacity = schedule->capacity ? 4 * schedule->capacity : 12;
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
    add(schedule, &(struct mm_step){MM_SEND, peer, schedule->transfers++, .from = from});
}

size_t mm_schedule_receive(struct mm_schedule *schedule, int peer, struct mm_span to)
{
    add(schedule, &(struct mm_step){MM_RECEIVE, peer, schedule->transfers, .to = to});
    return schedule->transfers++;
}

void mm_schedule_await(struct mm_schedule *schedule, size_t *arrival)
{
    if (*arrival != MM_AT_HAND)
        add(schedule, &(struct mm_step){MM_AWAIT, .transfer = *arrival});
    *arrival = MM_AT_HAND;
}

void mm_schedule_await_all(struct mm_schedule *schedule, size_t first)
{
    for (size_t transfer = first; transfer < schedule->transfers; transfer++)
        add(schedule, &(struct mm_step){MM_AWAIT, .transfer = transfer});
}

void mm_schedule_copy(struct mm_schedule *schedule, struct mm_span from, struct mm_span to)
{
    if (from.size > 0 && !mm_span_is_at(&from, &to))
        add(schedule, &(struct mm_step){MM_COPY, .from = from, .to = to});
}

void mm_schedule_combine(struct mm_schedule *schedule, struct mm_span from, struct mm_span to)
{
    add(schedule, &(struct mm_step){MM_COMBINE, .from = from, .to = to});
}

void mm_schedule_compute(const struct mm_schedule *schedule, const struct mm_step *step)
{
    if (step->action == MM_COPY)
        mm_span_copy(&step->from, &step->to);
    else
        mm_operation_apply(&schedule->operation, &step->from, &step->to);
}

void mm_schedule_hold_types(const struct mm_schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->steps[i].from.type)
            mm_type_hold(schedule->steps[i].from.type);
        if (schedule->steps[i].to.type)
            mm_type_hold(schedule->steps[i].to.type);
    }
}

void mm_schedule_release_types(const struct mm_schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->steps[i].from.type)
            mm_type_release(schedule->steps[i].from.type);
        if (schedule->steps[i].to.type)
            mm_type_release(schedule->steps[i].to.type);
    }
}
