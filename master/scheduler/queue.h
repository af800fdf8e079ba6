/* A user's jobs that are ready, in the order in which they are served: by priority, then gangs
 * first, then by age. Start from {0}.
 *
 * It is an array, so that a review can pass thousands of jobs that it cannot serve without touching
 * any of them. */
#ifndef DESKGRID_SCHEDULER_QUEUE_H
#define DESKGRID_SCHEDULER_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dg_job;

enum {
    DG_UNMET_RECALLED = 16,
};

struct dg_queue_entry {
    struct dg_job *job;
    uint64_t needs; /* equal for jobs that fit the same slaves equally often */
};

struct dg_queue {
    struct dg_queue_entry *entries;
    size_t count, capacity;
    size_t members; /* the jobs that may join */

    /* During a review: */
    size_t cursor;
    uint64_t unmet[DG_UNMET_RECALLED];
    size_t unmet_count;
};

bool dg_job_goes_before(const struct dg_job *job, const struct dg_job *other);

/* Makes room for one more job, so that joining cannot fail. Returns 0 or -ENOMEM. */
int dg_queue_enrol(struct dg_queue *queue);
void dg_queue_free(struct dg_queue *queue);

/* These do nothing to a job that has joined, or left, already. */
void dg_queue_join(struct dg_queue *queue, struct dg_job *job);
void dg_queue_leave(struct dg_queue *queue, const struct dg_job *job);

/* The index of the first job that does not go before that one. */
size_t dg_queue_find(const struct dg_queue *queue, const struct dg_job *job);
size_t dg_queue_skip_gangs(const struct dg_queue *queue, size_t at);

/* Starts a review. */
void dg_queue_rewind(struct dg_queue *queue);

/* Moves the cursor on to a job that `wants` and returns it, or NULL. */
struct dg_job *dg_queue_seek(struct dg_queue *queue, bool (*wants)(const struct dg_job *));

/* Moves the cursor past its job. If `is_unmet`, the review also passes all with the same needs. */
void dg_queue_pass(struct dg_queue *queue, bool is_unmet);

#endif
