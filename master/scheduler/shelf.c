#include "scheduler/shelf.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "scheduler/scheduler.h"

enum {
    /* Of a rank that is ahead of the others, the earliest go beyond this many. */
    PENDING_LIMIT = 8,
};

struct item {
    struct item *older;
    struct dg_checkpoint checkpoint;
    struct dg_arena arena;
};

struct stack {
    struct item *newest;
};

static void free_item(struct item *item)
{
    dg_arena_free(&item->arena);
    free(item);
}

/* Keeps the one numbered `spared`, and up to PENDING_LIMIT of those above `floor`. */
static void thin_out(struct dg_job *job, struct stack *stack, unsigned spared, unsigned floor)
{
    unsigned pending = 0;

    for (struct item **link = &stack->newest, *item; (item = *link);) {
        const unsigned number = item->checkpoint.number;

        if (number == spared || (number > floor && ++pending <= PENDING_LIMIT)) {
            link = &item->older;
            continue;
        }
        *link = item->older;
        job->scheduler->effects->drop_checkpoint(job, &item->checkpoint);
        free_item(item);
    }
}

static void thin_out_all(struct dg_job *job, unsigned spared, unsigned floor)
{
    size_t cursor = 0;

    for (struct stack *stack; (stack = dg_map_next(&job->checkpoints.tasks, &cursor));)
        thin_out(job, stack, spared, floor);
}

static const struct dg_checkpoint *find(const struct dg_job *job, unsigned task, unsigned up_to)
{
    const struct stack *stack = dg_map_get(&job->checkpoints.tasks, task);

    for (const struct item *item = stack ? stack->newest : NULL; item; item = item->older)
        if (item->checkpoint.number <= up_to)
            return &item->checkpoint;
    return NULL;
}

static bool every_rank_has(const struct dg_job *job, const struct dg_checkpoint *added)
{
    const unsigned ranks = job->spec->mpi.ranks;

    for (unsigned i = 1; i < ranks; i++) {
        const struct dg_checkpoint *other = find(job, (added->task + i) % ranks, added->number);

        if (!other || other->number != added->number)
            return false;
    }
    return true;
}

bool dg_shelf_wants(const struct dg_job *job, const struct dg_checkpoint *checkpoint)
{
    const struct dg_checkpoint *newest = find(job, checkpoint->task, UINT_MAX);

    return checkpoint->number > (newest ? newest->number : 0);
}

int dg_shelf_add(struct dg_job *job, const struct dg_checkpoint *checkpoint, struct dg_arena *arena)
{
    struct dg_shelf *shelf = &job->checkpoints;
    struct stack *stack = dg_map_get(&shelf->tasks, checkpoint->task);
    const unsigned number = checkpoint->number;

    if (!stack && (!(stack = calloc(1, sizeof *stack)) ||
                   dg_map_put(&shelf->tasks, checkpoint->task, stack) < 0)) {
        free(stack);
        return -ENOMEM;
    }

    struct item *item = malloc(sizeof *item);
    if (!item)
        return -ENOMEM;
    *item = (struct item){stack->newest, *checkpoint, dg_arena_take(arena)};
    stack->newest = item;
    if (!job->gang) {
        thin_out(job, stack, number, number);
    } else if (every_rank_has(job, &item->checkpoint)) {
        shelf->complete = number;
        thin_out_all(job, number, number);
    } else {
        thin_out(job, stack, shelf->complete, shelf->complete);
    }
    return 0;
}

const struct dg_checkpoint *dg_shelf_find(const struct dg_job *job, unsigned task)
{
    return find(job, task, job->gang ? job->checkpoints.complete : UINT_MAX);
}

void dg_shelf_drop(struct dg_job *job, unsigned task)
{
    struct stack *stack = dg_map_remove(&job->checkpoints.tasks, task);

    if (stack)
        thin_out(job, stack, 0, UINT_MAX);
    free(stack);
}

void dg_shelf_drop_all(struct dg_job *job, unsigned spared)
{
    thin_out_all(job, spared, UINT_MAX);
}

void dg_shelf_free(struct dg_shelf *shelf)
{
    size_t cursor = 0;

    for (struct stack *stack; (stack = dg_map_next(&shelf->tasks, &cursor));) {
        for (struct item *item; (item = stack->newest);) {
            stack->newest = item->older;
            free_item(item);
        }
        free(stack);
    }
    dg_map_free(&shelf->tasks);
}
