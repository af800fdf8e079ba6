#include "scheduler/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/job.h"

bool dg_job_goes_before(const struct dg_job *job, const struct dg_job *other)
{
    if (job->spec->priority != other->spec->priority)
        return job->spec->priority > other->spec->priority;
    return !job->gang == !other->gang ? job->id < other->id : job->gang != NULL;
}

int dg_queue_enrol(struct dg_queue *queue)
{
    if (queue->members == queue->capacity) {
        const size_t capacity = DG_MAX(2 * queue->capacity, 8);
        struct dg_queue_entry *entries = reallocarray(queue->entries, capacity, sizeof *entries);

        if (!entries)
            return -ENOMEM;
        queue->entries = entries;
        queue->capacity = capacity;
    }
    queue->members++;
    return 0;
}

void dg_queue_free(struct dg_queue *queue)
{
    free(queue->entries);
    *queue = (struct dg_queue){0};
}

/* The first index from `first` on whose job is not `before` the other. */
static size_t bisect(const struct dg_queue *queue, size_t first, const struct dg_job *other,
                     bool (*before)(const struct dg_job *, const struct dg_job *))
{
    for (size_t end = queue->count; first < end;) {
        const size_t middle = first + (end - first) / 2;

        if (before(queue->entries[middle].job, other))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

size_t dg_queue_find(const struct dg_queue *queue, const struct dg_job *job)
{
    return bisect(queue, 0, job, dg_job_goes_before);
}

static bool is_gang_beside(const struct dg_job *job, const struct dg_job *other)
{
    return job->gang && job->spec->priority == other->spec->priority;
}

size_t dg_queue_skip_gangs(const struct dg_queue *queue, size_t at)
{
    while (at < queue->count && queue->entries[at].job->gang)
        at = bisect(queue, at, queue->entries[at].job, is_gang_beside);
    return at;
}

static bool is_at(const struct dg_queue *queue, size_t at, const struct dg_job *job)
{
    return at < queue->count && queue->entries[at].job == job;
}

void dg_queue_join(struct dg_queue *queue, struct dg_job *job)
{
    const size_t at = dg_queue_find(queue, job);
    struct dg_queue_entry *entry = &queue->entries[at];

    if (is_at(queue, at, job))
        return;
    memmove(entry + 1, entry, (queue->count++ - at) * sizeof *entry);
    *entry = (struct dg_queue_entry){job, dg_spec_needs_key(job->spec, job->progress.attached)};
}

void dg_queue_leave(struct dg_queue *queue, const struct dg_job *job)
{
    const size_t at = dg_queue_find(queue, job);

    if (!is_at(queue, at, job))
        return;
    memmove(&queue->entries[at], &queue->entries[at + 1],
            (--queue->count - at) * sizeof *queue->entries);
    queue->cursor -= at < queue->cursor;
}

void dg_queue_rewind(struct dg_queue *queue)
{
    queue->cursor = queue->unmet_count = 0;
}

static bool has_unmet(const struct dg_queue *queue, uint64_t needs)
{
    for (size_t i = 0; i < queue->unmet_count; i++)
        if (queue->unmet[i] == needs)
            return true;
    return false;
}

struct dg_job *dg_queue_seek(struct dg_queue *queue, bool (*wants)(const struct dg_job *))
{
    const struct dg_queue_entry *entries = queue->entries;
    size_t at = queue->cursor;

    while (at < queue->count) {
        const uint64_t needs = entries[at].needs;

        if (has_unmet(queue, needs))
            while (at < queue->count && entries[at].needs == needs)
                at++;
        else if (wants(entries[at].job))
            break;
        else
            at++;
    }
    queue->cursor = at;
    return at < queue->count ? entries[at].job : NULL;
}

void dg_queue_pass(struct dg_queue *queue, bool is_unmet)
{
    if (is_unmet && queue->unmet_count < DG_UNMET_RECALLED)
        queue->unmet[queue->unmet_count++] = queue->entries[queue->cursor].needs;
    queue->cursor++;
}
