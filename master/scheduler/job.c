#include "scheduler/job.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "protocol/schema_table.h"
#include "scheduler/bag.h"
#include "scheduler/gang.h"

#define BAR_NS (15 * DG_SECOND)
#define UNLOADABLE_BAR_NS (300 * DG_SECOND)

/* clang-format off */
const struct dg_schema dg_progress_schema = SCHEMA(dg_progress,
    FLAG(dg_progress, attached),
    FLAG(dg_progress, staged),
    FLAG(dg_progress, cancelled),
    FLAG(dg_progress, stopping),
    FLAG(dg_progress, restarting),
    SPARSE_NUMBER(dg_progress, next_task),
    SPARSE_NUMBER(dg_progress, failures),
    SPARSE_NUMBER(dg_progress, faults));
/* clang-format on */

static void watch(struct dg_job *job)
{
    if (job->gang && !dg_job_has_ended(job) && dg_list_is_empty(&job->watch))
        dg_list_append(&job->scheduler->watched, &job->watch);
}

static void enlist(struct dg_job *job)
{
    dg_list_append(&job->account->jobs, &job->node);
    if (job->is_ready)
        dg_queue_join(&job->account->queue, job);
    if (job->progress.attached)
        watch(job);
}

static void strike_off(struct dg_job *job)
{
    dg_list_remove(&job->node);
    dg_list_remove(&job->watch);
    dg_queue_leave(&job->account->queue, job);
}

int dg_job_open(struct dg_job *job, struct dg_scheduler *scheduler, const struct dg_job_view *saved)
{
    dg_list_init(&job->node);
    dg_list_init(&job->watch);
    job->scheduler = scheduler;
    job->opened_ns = scheduler->now_ns;
    job->account = dg_account_enter(&scheduler->accounts, saved->user, scheduler->now_ns);
    if (!job->account)
        return -ENOMEM;
    job->state = saved->state;
    job->exit_status = saved->exit_status;
    job->cpu_us = saved->cpu_ms * 1000;
    snprintf(job->reason, sizeof job->reason, "%s", saved->reason ? saved->reason : "");

    const int rc = job->spec->mpi.ranks > 0 ? dg_gang_open(job, saved) : dg_bag_open(job, saved);
    if (rc == 0 && !dg_job_has_ended(job))
        enlist(job);
    return rc;
}

static void drop_bars(struct dg_job *job)
{
    size_t cursor = 0;

    for (struct dg_bar *bar; (bar = dg_map_next(&job->bars, &cursor));)
        free(bar);
    dg_map_free(&job->bars);
}

void dg_job_free(struct dg_job *job)
{
    if (!job->account)
        return;
    strike_off(job);
    job->account->queue.members--;
    if (job->bag)
        dg_bag_free(job);
    if (job->gang)
        dg_gang_free(job);
    dg_shelf_free(&job->checkpoints);
    drop_bars(job);
}

int dg_job_restore_task(struct dg_job *job, const struct dg_task_record *record)
{
    return job->gang ? dg_gang_restore_rank(job, record) : dg_bag_restore_task(job, record);
}

void dg_job_set_ready(struct dg_job *job)
{
    struct dg_scheduler *scheduler = job->scheduler;
    const struct dg_job *first = scheduler->first_gang;

    if (dg_job_has_ended(job))
        return;
    job->is_ready = scheduler->has_news = true;
    dg_queue_join(&job->account->queue, job);
    if (first && !scheduler->is_placing && first->account == job->account &&
        dg_job_goes_before(job, first))
        scheduler->first_gang = NULL;
}

void dg_job_fail(struct dg_job *job, unsigned exit_status, const char *format, ...)
{
    char reason[DG_REASON_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (!dg_job_has_ended(job))
        (job->gang ? dg_gang_give_up : dg_bag_give_up)(job, exit_status, reason, false);
}

void dg_job_cancel(struct dg_job *job, const char *reason)
{
    if (!dg_job_has_ended(job))
        (job->gang ? dg_gang_give_up : dg_bag_give_up)(job, 1, reason, true);
}

void dg_job_check_expiry(struct dg_job *job)
{
    const uint64_t expiry_ms = job->spec->expiry_ms;
    const bool has_started = job->gang ? job->gang->attempt > 0 : job->progress.next_task > 0;
    const char *refusal = job->gang ? dg_refusal_text(job->gang->refusal) : NULL;

    if (expiry_ms > 0 && job->progress.staged && !has_started && job->state == DG_JOB_QUEUED &&
        (job->scheduler->now_ns - job->opened_ns) / DG_MS >= expiry_ms)
        dg_job_fail(job, 1, "it has expired, after waiting for %s%s%s",
                    dg_duration_text(expiry_ms).text, refusal ? ": " : "", refusal ? refusal : "");
}

unsigned dg_job_retry(struct dg_job *job)
{
    const bool has_ended = dg_job_has_ended(job);

    if (job->state == DG_JOB_DONE || (job->gang && !has_ended))
        return 0;

    const unsigned count = job->gang ? job->spec->mpi.ranks : dg_bag_forget_failures(job);
    job->progress = (struct dg_progress){.staged = true, .next_task = job->progress.next_task};
    job->exit_status = 0;
    drop_bars(job);
    if (has_ended) {
        job->state = DG_JOB_QUEUED;
        job->scheduler->queued_gangs += job->gang != NULL;
        enlist(job);
    }
    job->scheduler->has_news = true;
    dg_job_changed(job);
    return count;
}

bool dg_job_has_ended(const struct dg_job *job)
{
    return job->state > DG_JOB_RUNNING;
}

bool dg_job_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit)
{
    return (job->gang ? dg_gang_runs : dg_bag_runs)(job, slave, unit);
}

bool dg_job_involves(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    return job->gang ? dg_gang_share_of(job, slave) != NULL : dg_stint_find(job, slave) != NULL;
}

int dg_job_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view)
{
    *view = (struct dg_job_view){
        .id = job->id,
        .state = job->state,
        .name = job->spec->name ? job->spec->name : "",
        .user = job->account->user,
        .exit_status = job->exit_status,
        .reason = job->exit_status != 0 ? job->reason : NULL,
        .priority = job->spec->priority,
        .cancelling = job->state == DG_JOB_RUNNING && job->progress.cancelled,
        .cpu_ms = job->cpu_us / 1000,
    };
    if (job->gang)
        return dg_gang_view(job, arena, view);
    dg_bag_view(job, view);
    return 0;
}

int dg_job_tell(const struct dg_job *job, const struct dg_pool_slave *slave,
                struct dg_message message)
{
    message.job = job->id;
    return job->scheduler->effects->to_slave(job->scheduler->context, slave, &message);
}

void dg_job_changed(struct dg_job *job)
{
    job->scheduler->effects->changed(job);
}

void dg_job_end(struct dg_job *job, enum dg_job_state state)
{
    job->state = state;
    strike_off(job);
    if (state == DG_JOB_DONE)
        dg_shelf_drop_all(job, 0);
    dg_job_changed(job);
}

void dg_job_hold(struct dg_job *job, struct dg_pool_slave *slave, int tasks)
{
    const struct dg_portion each = dg_spec_resources(job->spec, 1);
    const int slots = tasks * (int)each.slots;

    slave->used.slots += slots;
    slave->used.memory += (int64_t)tasks * each.memory;
    slave->used.disk += (int64_t)tasks * each.disk;
    slave->used.kb_per_s += (int64_t)tasks * each.kb_per_s;
    if (job->gang)
        slave->gang_slots += slots;
    dg_account_hold(job->account, slots, job->scheduler->now_ns);
    dg_pool_update(&job->scheduler->pool, slave);
}

bool dg_job_fits(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    return dg_slave_lack(slave, job->spec, job->progress.attached, NULL) == DG_LACKS_NOTHING;
}

bool dg_job_may_use(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    const uint64_t now_ns = job->scheduler->now_ns;

    if (!dg_slave_takes_work(slave, now_ns) ||
        (job->gang && job->gang->sought.count > 0 && !dg_map_get(&job->gang->sought, slave->id)))
        return false;

    const struct dg_bar *bar = dg_map_get(&job->bars, slave->id);
    return (!bar || bar->until_ns <= now_ns) && dg_job_fits(job, slave);
}

bool dg_job_has_other_slave(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    const struct dg_pool *pool = &job->scheduler->pool;

    for (size_t i = 0; i < pool->count; i++)
        if (pool->slaves[i] != slave && dg_job_may_use(job, pool->slaves[i]))
            return true;
    return false;
}

void dg_job_bar(struct dg_job *job, const struct dg_pool_slave *slave, const char *problem,
                bool is_unloadable)
{
    struct dg_bar *bar = dg_map_get(&job->bars, slave->id);

    if (!bar && (!(bar = malloc(sizeof *bar)) || dg_map_put(&job->bars, slave->id, bar) < 0)) {
        free(bar);
        return;
    }
    *bar = (struct dg_bar){
        .until_ns = job->scheduler->now_ns + (is_unloadable ? UNLOADABLE_BAR_NS : BAR_NS),
        .is_unloadable = is_unloadable,
    };
    memcpy(bar->slave, slave->name, sizeof bar->slave);
    snprintf(bar->problem, sizeof bar->problem, "%s", problem);
    watch(job);
    job->scheduler->has_news = true;
}

const struct dg_bar *dg_job_loads_nowhere(const struct dg_job *job)
{
    const struct dg_pool *pool = &job->scheduler->pool;
    const bool has_loaded = job->bag && job->bag->done > 0; /* perhaps on one that is asleep */
    const unsigned wanted = DG_MAX(job->spec->mpi.ranks, 1);
    const struct dg_bar *found = NULL;
    uint64_t room = 0;

    for (size_t i = 0; job->bars.count > 0 && room < wanted && i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];
        const struct dg_bar *bar = dg_map_get(&job->bars, slave->id);

        if (bar && bar->is_unloadable)
            found = bar;
        else if ((slave->presence != DG_LOST || (has_loaded && dg_slave_is_listed(slave))) &&
                 dg_job_fits(job, slave))
            room += dg_slave_room(slave, job->spec, (struct dg_portion){0});
    }
    return room < wanted ? found : NULL;
}
