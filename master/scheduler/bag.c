#include "scheduler/bag.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A slave that this many waiting tasks shun gets no more of the job, which keeps one that fails
     * everything at once from swallowing the queue. */
    SHUNNED_LIMIT = 64,
    RECORDS_LOW = 4096,
};

static uint64_t total_size(const struct dg_files *files)
{
    uint64_t size = 0;

    for (size_t i = 0; i < files->count; i++)
        size += files->items[i].size;
    return size;
}

void dg_bag_count_cause(struct dg_bag *bag, const char *cause, unsigned task, unsigned count)
{
    unsigned at = 0;

    while (at < bag->cause_count && strcmp(bag->causes[at].cause, cause) != 0)
        at++;
    if (at >= DG_CAUSE_LIMIT - 1) {
        at = DG_CAUSE_LIMIT - 1;
        cause = "failed in other ways";
    }
    if (at == bag->cause_count) {
        bag->causes[at] =
            (struct dg_failure_view){dg_arena_text(&bag->cause_texts, cause), 0, task};
        bag->cause_count += bag->causes[at].cause != NULL;
    }
    bag->causes[at].count += count;
    bag->causes[at].first_task = DG_MIN(bag->causes[at].first_task, task);
}

int dg_bag_open(struct dg_job *job, const struct dg_job_view *saved)
{
    const struct dg_job_spec *spec = job->spec;
    struct dg_bag *bag = job->bag = calloc(1, sizeof *bag);

    if (!bag)
        return -ENOMEM;
    dg_list_init(&bag->retries);
    dg_list_init(&bag->strays);
    dg_list_init(&bag->stints);
    if (dg_array_parse(&bag->array, spec->array.tasks ? spec->array.tasks : "0", NULL) < 0)
        return -ENOMEM;
    bag->fresh = dg_array_count_from(&bag->array, (unsigned)job->progress.next_task);
    bag->input_bytes = total_size(&spec->files);
    bag->done = saved->tasks.done;
    bag->failed = saved->tasks.failed;
    for (size_t i = 0; i < saved->failures.count; i++) {
        const struct dg_failure_view *failure = &saved->failures.items[i];

        dg_bag_count_cause(bag, failure->cause, failure->first_task, failure->count);
    }
    return 0;
}

void dg_bag_free(struct dg_job *job)
{
    struct dg_bag *bag = job->bag;
    size_t cursor = 0;

    DG_LIST_EACH (node, &bag->stints)
        dg_stint_free(DG_OWNER(node, struct dg_stint, of_job));
    for (struct dg_task *task; (task = dg_map_next(&bag->tasks, &cursor));)
        free(task);
    dg_map_free(&bag->tasks);
    dg_array_free(&bag->array);
    dg_arena_free(&bag->cause_texts);
    dg_buffer_free(&bag->matches);
    free(bag);
}

static struct dg_task *add_task(struct dg_bag *bag, unsigned index)
{
    struct dg_task *task = calloc(1, sizeof *task);

    if (!task || dg_map_put(&bag->tasks, index, task) < 0) {
        free(task);
        return NULL;
    }
    task->index = index;
    dg_list_init(&task->node);
    return task;
}

static void enqueue(struct dg_bag *bag, struct dg_task *task)
{
    dg_list_append(task->lost_on ? &bag->strays : &bag->retries, &task->node);
    task->has_had_twin = false;
    bag->waiting++;
}

static struct dg_task *dequeue(struct dg_bag *bag, struct dg_task *task)
{
    dg_list_remove(&task->node);
    task->lost_on = 0;
    bag->waiting--;
    return task;
}

int dg_bag_restore_task(struct dg_job *job, const struct dg_task_record *record)
{
    struct dg_bag *bag = job->bag;
    const bool is_queued = record->view.state == DG_JOB_QUEUED;

    if (is_queued)
        bag->next_record = record->view.task + 1;
    if (dg_map_get(&bag->tasks, record->view.task))
        return 0;

    struct dg_task *task = add_task(bag, record->view.task);
    if (!task)
        return -ENOMEM;
    task->attempt = record->view.attempt;
    task->failures = record->failures;
    if (is_queued) {
        task->lost_on = record->view.reason ? 0 : record->slave;
        enqueue(bag, task);
        return 0;
    }

    struct dg_pool_slave *slave = dg_pool_get(&job->scheduler->pool, record->slave);
    struct dg_stint *stint = slave ? dg_stint_get(job, slave) : NULL;
    if (!stint || !dg_stint_claim(stint, task))
        return -ENOMEM;
    /* The slave will say how many it has. Until then, too many do no harm. */
    if (stint->seats == 0 || (stint->seats + 1) * dg_spec_cores(job->spec) <= slave->slots)
        dg_stint_set_seats(stint, stint->seats + 1);
    return 0;
}

static unsigned unfinished(const struct dg_bag *bag)
{
    return bag->array.count - bag->done - bag->failed;
}

bool dg_bag_wants_records(const struct dg_job *job)
{
    const struct dg_bag *bag = job->bag;

    return bag && !job->progress.stopping && bag->waiting < RECORDS_LOW &&
           unfinished(bag) > bag->fresh + bag->tasks.count;
}

static bool shuns(const struct dg_job *job, const struct dg_task *task,
                  const struct dg_pool_slave *slave)
{
    return task->failed_on == slave->id && task->shuns_until_ns > job->scheduler->now_ns;
}

/* Gives a waiting task, or NULL for a fresh one; returns false if there is neither. */
static bool choose(const struct dg_job *job, const struct dg_pool_slave *slave,
                   struct dg_task **chosen)
{
    const struct dg_bag *bag = job->bag;
    unsigned shunned = 0;

    DG_LIST_EACH (node, &bag->retries) {
        *chosen = DG_OWNER(node, struct dg_task, node);
        if (!shuns(job, *chosen, slave) || (shunned == 0 && !dg_job_has_other_slave(job, slave)))
            return true;
        if (++shunned == SHUNNED_LIMIT)
            return false;
    }
    *chosen = NULL;
    if (bag->fresh == 0 && !dg_list_is_empty(&bag->strays))
        *chosen = DG_OWNER(bag->strays.next, struct dg_task, node);
    return bag->fresh > 0 || *chosen;
}

bool dg_bag_has_task_for(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    struct dg_task *task;

    return choose(job, slave, &task);
}

struct dg_task *dg_bag_take(struct dg_job *job, const struct dg_pool_slave *slave)
{
    struct dg_bag *bag = job->bag;
    struct dg_task *task;

    if (!choose(job, slave, &task))
        return NULL;
    if (task)
        return dequeue(bag, task);
    task = add_task(bag, dg_array_next(&bag->array, (unsigned)job->progress.next_task));
    if (task) {
        job->progress.next_task = task->index + 1;
        bag->fresh--;
    }
    return task;
}

static struct dg_task *find_stray(const struct dg_job *job, const struct dg_pool_slave *slave,
                                  struct dg_unit unit)
{
    struct dg_task *task = dg_map_get(&job->bag->tasks, unit.task);

    return task && task->lost_on == slave->id && task->attempt == unit.attempt ? task : NULL;
}

bool dg_bag_knows(const struct dg_job *job, const struct dg_pool_slave *slave,
                  const struct dg_units *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (find_stray(job, slave, held->items[i]))
            return true;
    return dg_stint_find(job, slave) != NULL;
}

struct dg_task *dg_bag_take_stray(struct dg_job *job, const struct dg_pool_slave *slave,
                                  struct dg_unit unit)
{
    struct dg_task *task = find_stray(job, slave, unit);

    return task ? dequeue(job->bag, task) : NULL;
}

void dg_bag_save(struct dg_job *job, const struct dg_task *task, const struct dg_pool_slave *slave,
                 struct dg_task_view view)
{
    view.task = task->index;
    view.attempt = view.attempt ? view.attempt : task->attempt;
    job->scheduler->effects->save_task(
        job, &(struct dg_task_record){view, slave ? slave->id : 0, task->failures});
}

void dg_bag_save_granted(struct dg_job *job, const struct dg_task *task,
                         const struct dg_pool_slave *slave)
{
    dg_bag_save(job, task, slave, (struct dg_task_view){.state = DG_JOB_RUNNING});
}

void dg_bag_forget(struct dg_bag *bag, struct dg_task *task)
{
    dg_map_remove(&bag->tasks, task->index);
    free(task);
}

struct dg_claim *dg_bag_find_twin(const struct dg_job *job, const struct dg_task *task,
                                  struct dg_stint **stint)
{
    DG_LIST_EACH (of_job, &job->bag->stints) {
        *stint = DG_OWNER(of_job, struct dg_stint, of_job);
        DG_LIST_EACH (node, &(*stint)->claims)
            if (DG_OWNER(node, struct dg_claim, node)->task == task)
                return DG_OWNER(node, struct dg_claim, node);
    }
    return NULL;
}

void dg_bag_put_back(struct dg_job *job, struct dg_task *task, const struct dg_pool_slave *slave,
                     struct dg_task_view view)
{
    struct dg_stint *stint = NULL;
    const struct dg_claim *twin = task->claims > 0 ? dg_bag_find_twin(job, task, &stint) : NULL;

    if (twin) {
        dg_bag_save(job, task, stint->slave,
                    (struct dg_task_view){.state = DG_JOB_RUNNING, .attempt = twin->unit.attempt});
        return;
    }
    view.state = DG_JOB_QUEUED;
    dg_bag_save(job, task, slave, view);
    if (job->progress.stopping)
        dg_bag_forget(job->bag, task);
    else
        enqueue(job->bag, task);
}

void dg_bag_abandon(struct dg_stint *stint, struct dg_claim *claim, bool may_have_started)
{
    struct dg_task *task = claim->task;
    const bool is_last_attempt = task && claim->unit.attempt == task->attempt;

    dg_stint_release(stint, claim);
    if (!task)
        return;
    if (task->claims == 0 && is_last_attempt && may_have_started)
        task->lost_on = stint->slave->id;
    if (task->claims == 0 && is_last_attempt && !may_have_started)
        task->attempt--;
    dg_bag_put_back(stint->job, task, may_have_started ? stint->slave : NULL,
                    (struct dg_task_view){0});
}

static void stop(struct dg_job *job, unsigned exit_status, const char *reason, bool is_cancel)
{
    struct dg_bag *bag = job->bag;

    job->progress.stopping = true;
    job->progress.cancelled = is_cancel;
    job->exit_status = exit_status;
    snprintf(job->reason, sizeof job->reason, "%s", reason);
    for (struct dg_list *node;
         (node = dg_list_pop(&bag->retries)) || (node = dg_list_pop(&bag->strays));)
        dg_bag_forget(bag, dequeue(bag, DG_OWNER(node, struct dg_task, node)));
    DG_LIST_EACH (node, &bag->stints) {
        struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_job);

        while (stint->untold > 0) {
            stint->untold--;
            dg_bag_abandon(stint, DG_OWNER(stint->claims.previous, struct dg_claim, node), false);
        }
        dg_job_tell(job, stint->slave,
                    (struct dg_message){.type = DG_MSG_RECALL, .recall = {.all = true}});
    }
}

/* A twin that has lost gets a tick to stop: its slave may be slow because it is dying. */
static bool goes_on(const struct dg_job *job)
{
    const struct dg_bag *bag = job->bag;

    if (unfinished(bag) == 0)
        return bag->claims > 0 && bag->quiet_ticks < 2;
    return bag->claims > 0 || !job->progress.stopping;
}

void dg_bag_follow_up(struct dg_job *job)
{
    struct dg_bag *bag = job->bag;
    const struct dg_bar *bar = job->progress.stopping ? NULL : dg_job_loads_nowhere(job);
    char reason[DG_REASON_SIZE];

    if (bar && unfinished(bag) > 0) {
        snprintf(reason, sizeof reason, "no slave can run it: on slave %s it %s", bar->slave,
                 bar->problem);
        stop(job, DG_CANNOT_RUN, reason, false);
    }
    if (goes_on(job)) {
        job->state = bag->claims > 0 ? DG_JOB_RUNNING : DG_JOB_QUEUED;
        dg_job_changed(job);
        return;
    }
    DG_LIST_EACH (node, &bag->stints)
        dg_stint_close(DG_OWNER(node, struct dg_stint, of_job));
    if (bag->done == bag->array.count) {
        job->exit_status = 0;
        dg_job_end(job, DG_JOB_DONE);
    } else {
        dg_job_end(job, job->progress.cancelled ? DG_JOB_CANCELLED : DG_JOB_FAILED);
    }
}

void dg_bag_give_up(struct dg_job *job, unsigned exit_status, const char *reason, bool is_cancel)
{
    if (!job->progress.stopping)
        stop(job, exit_status, reason, is_cancel);
    dg_bag_follow_up(job);
}

unsigned dg_bag_forget_failures(struct dg_job *job)
{
    struct dg_bag *bag = job->bag;
    const unsigned count = dg_job_has_ended(job) ? bag->array.count - bag->done : bag->failed;

    bag->failed = bag->cause_count = bag->next_record = 0;
    dg_arena_free(&bag->cause_texts);
    return count;
}

bool dg_bag_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit)
{
    const struct dg_stint *stint = dg_stint_find(job, slave);
    const struct dg_claim *claim = stint ? dg_stint_find_claim(stint, unit) : NULL;

    return claim && claim->task;
}

void dg_bag_view(const struct dg_job *job, struct dg_job_view *view)
{
    struct dg_bag *bag = job->bag;
    const unsigned running = DG_MIN(bag->seats, unfinished(bag));
    struct dg_task_counts *counts = &view->tasks;

    *counts = (struct dg_task_counts){
        .total = bag->array.count, .running = running, .done = bag->done, .failed = bag->failed};
    if (!dg_job_has_ended(job))
        counts->queued = unfinished(bag) - running;
    else
        *(job->progress.cancelled ? &counts->cancelled : &counts->failed) += unfinished(bag);
    view->failures = (struct dg_failure_views){bag->causes, bag->cause_count};
}
