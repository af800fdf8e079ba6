/* What a slave's results mean for a bag's tasks, and for the slave. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/bag.h"

/* How long a task that has failed waits for some other slave. */
#define SHUNNING_NS (60 * DG_SECOND)

static void recall_twin(struct dg_job *job, const struct dg_task *task)
{
    struct dg_stint *stint = NULL;
    struct dg_claim *twin = task->claims > 0 ? dg_bag_find_twin(job, task, &stint) : NULL;

    if (!twin)
        return;
    twin->task = NULL;
    dg_job_tell(job, stint->slave,
                (struct dg_message){.type = DG_MSG_RECALL, .recall = {.units = {&twin->unit, 1}}});
}

static struct dg_task_view view_result(const struct dg_result *result, enum dg_job_state state)
{
    const unsigned status = result->signal ? DG_KILLED_BY_SIGNAL + result->signal : result->status;

    return (struct dg_task_view){
        .state = state,
        .attempt = result->attempt,
        .exit_status = state == DG_JOB_DONE || status & 0xff ? status & 0xff : 1,
        .run_ms = result->run_us / 1000,
        .outputs = result->outputs,
    };
}

/* Success on `stint` speaks against the slave where the task failed, unless that has done well
 * since, or the job's tasks tend to fail at first wherever they run. */
static void judge(const struct dg_stint *stint, const struct dg_task *task)
{
    const struct dg_scheduler *scheduler = stint->job->scheduler;
    struct dg_pool_slave *suspect = dg_map_get(&scheduler->pool.by_id, task->failed_on);

    if (suspect && suspect->successes == task->successes_there &&
        stint->failures <= stint->prompt_successes && dg_slave_strike(suspect, scheduler->now_ns))
        scheduler->effects->benched(suspect);
}

static void succeed(struct dg_stint *stint, struct dg_task *task, const struct dg_result *result)
{
    struct dg_job *job = stint->job;

    dg_bag_save(job, task, stint->slave, view_result(result, DG_JOB_DONE));
    dg_slave_acquit(stint->slave);
    free(dg_map_remove(&job->bars, stint->slave->id));
    stint->prompt_successes += task->failures == 0;
    judge(stint, task);
    recall_twin(job, task);
    dg_shelf_drop(job, task->index);
    job->bag->done++;
    dg_bag_forget(job->bag, task);
}

static void describe(const struct dg_result *result, char cause[DG_REASON_SIZE / 2])
{
    const size_t size = DG_REASON_SIZE / 2;

    if (result->problem)
        snprintf(cause, size, "%s", result->problem);
    else if (result->signal)
        snprintf(cause, size, "was killed by signal %u (%s)", result->signal,
                 strsignal((int)result->signal));
    else
        snprintf(cause, size, "exited with status %u", result->status);
}

static void shun(const struct dg_stint *stint, struct dg_task *task)
{
    task->failed_on = stint->slave->id;
    task->successes_there = stint->slave->successes;
    task->shuns_until_ns = stint->job->scheduler->now_ns + SHUNNING_NS;
}

static void fail(struct dg_stint *stint, struct dg_task *task, const struct dg_result *result)
{
    struct dg_job *job = stint->job;
    struct dg_pool_slave *slave = stint->slave;
    char cause[DG_REASON_SIZE / 2];
    struct dg_task_view view = view_result(result, DG_JOB_FAILED);

    if (task->claims > 0) { /* its twin decides */
        dg_bag_put_back(job, task, slave, view);
        return;
    }
    describe(result, cause);
    view.reason = cause;
    stint->failures++;
    if (task->failures++ < job->spec->retries) {
        shun(stint, task);
        view.attempt = task->attempt;
        view.outputs.count = 0;
        dg_bag_put_back(job, task, slave, view);
        return;
    }
    dg_bag_save(job, task, slave, view);
    dg_bag_count_cause(job->bag, cause, task->index, 1);
    if (job->exit_status == 0) {
        job->exit_status = view.exit_status;
        snprintf(job->reason, sizeof job->reason, "task %u on slave %s %s", task->index,
                 slave->name, cause);
    }
    job->bag->failed++;
    dg_bag_forget(job->bag, task);
}

static void interrupt(struct dg_stint *stint, struct dg_task *task, const struct dg_result *result)
{
    char cause[DG_REASON_SIZE / 2];

    if (result->outcome == DG_OUTCOME_FAULT)
        shun(stint, task);
    describe(result, cause);
    dg_bag_put_back(stint->job, task, stint->slave,
                    (struct dg_task_view){.reason = result->problem ? cause : NULL});
}

/* Counts a machine's fault, and returns whether the task is now taken to cause them. One broken
 * slave can have it again and again while the others are busy, which proves nothing. */
static bool causes_faults(const struct dg_stint *stint, struct dg_task *task)
{
    task->faults +=
        task->failed_on != stint->slave->id || !dg_job_has_other_slave(stint->job, stint->slave);
    return task->faults > DG_FAULT_LIMIT;
}

static void settle(struct dg_stint *stint, struct dg_claim *claim, const struct dg_result *result)
{
    struct dg_job *job = stint->job;
    struct dg_task *task = claim->task;
    const enum dg_outcome outcome = result->outcome;
    const bool is_success = outcome == DG_OUTCOME_EXITED && !result->status && !result->signal;

    if (outcome >= DG_OUTCOME_FAULT || (outcome == DG_OUTCOME_RETURNED && result->problem))
        dg_job_bar(job, stint->slave, result->problem ? result->problem : "failed",
                   outcome == DG_OUTCOME_UNLOADABLE);
    if (!task || outcome == DG_OUTCOME_RETURNED) {
        dg_bag_abandon(stint, claim, false);
        return;
    }
    dg_stint_release(stint, claim);
    if (outcome <= DG_OUTCOME_FAILED) {
        dg_run_times_add(&job->bag->times, result->run_us, is_success);
        job->bag->quiet_ticks = 0;
    }
    if (is_success)
        succeed(stint, task, result);
    else if (outcome <= DG_OUTCOME_FAILED ||
             (outcome == DG_OUTCOME_FAULT && causes_faults(stint, task)))
        fail(stint, task, result);
    else
        interrupt(stint, task, result);
}

void dg_bag_hear(struct dg_job *job, struct dg_pool_slave *slave,
                 const struct dg_result_list *results)
{
    struct dg_stint *stint = dg_stint_find(job, slave);
    struct dg_charge charge = {0};

    for (size_t i = 0; stint && i < results->count; i++) {
        const struct dg_result *result = &results->items[i];
        struct dg_claim *claim =
            dg_stint_find_claim(stint, (struct dg_unit){result->task, result->attempt});

        if (!claim)
            continue;
        charge.tasks += result->outcome != DG_OUTCOME_RETURNED;
        charge.cpu_us += result->cpu_us;
        charge.slot_us += result->run_us * dg_spec_cores(job->spec);
        settle(stint, claim, result);
    }
    if (charge.tasks > 0) {
        job->cpu_us += charge.cpu_us;
        job->scheduler->effects->charge(job, slave, charge);
    }
    if (stint)
        dg_bag_follow_up(job);
}
