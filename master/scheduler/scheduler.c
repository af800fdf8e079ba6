/* What events mean for the jobs: ticks, placements, and slaves that come, change or go. */
#include "scheduler/scheduler.h"

#include "scheduler/bag.h"
#include "scheduler/gang.h"

void dg_scheduler_init(struct dg_scheduler *scheduler, const struct dg_effects *effects,
                       void *context)
{
    *scheduler = (struct dg_scheduler){.effects = effects, .context = context};
    dg_pool_init(&scheduler->pool);
    dg_list_init(&scheduler->accounts);
    dg_list_init(&scheduler->gangs);
    dg_list_init(&scheduler->watched);
    dg_list_init(&scheduler->hungry);
}

void dg_scheduler_free(struct dg_scheduler *scheduler)
{
    dg_accounts_free(&scheduler->accounts);
    dg_pool_free(&scheduler->pool);
    dg_buffer_free(&scheduler->open);
}

void dg_scheduler_tick(struct dg_scheduler *scheduler)
{
    scheduler->has_news = true;
    DG_LIST_EACH (of_user, &scheduler->accounts) {
        DG_LIST_EACH (node, &DG_OWNER(of_user, struct dg_account, node)->jobs) {
            struct dg_job *job = DG_OWNER(node, struct dg_job, node);

            if (job->bag)
                dg_bag_tick(job);
            dg_job_check_expiry(job);
        }
    }
}

void dg_scheduler_placed(struct dg_scheduler *scheduler, struct dg_job *job,
                         struct dg_pool_slave *const *slave_of, const char *relay_pass)
{
    scheduler->is_placing = false;
    scheduler->has_news |= slave_of != NULL;
    if (!job || !slave_of || job->state != DG_JOB_QUEUED)
        return;
    if (job->gang->looks_ahead)
        dg_gang_seek(job, slave_of);
    else
        dg_gang_start(job, slave_of, relay_pass);
}

static const struct dg_held_job *find_held(const struct dg_hello *hello, uint64_t job)
{
    for (size_t i = 0; i < hello->held.count; i++)
        if (hello->held.items[i].job == job)
            return &hello->held.items[i];
    return NULL;
}

static void end_leftover(const struct dg_scheduler *scheduler, const struct dg_pool_slave *slave,
                         const struct dg_held_job *held)
{
    struct dg_message message = {
        .type = held->attempt ? DG_MSG_STOP : DG_MSG_CLOSE,
        .job = held->job,
        .attempt = held->attempt,
        .stop = {.discard = true},
    };

    scheduler->effects->to_slave(scheduler->context, slave, &message);
    message.type = DG_MSG_RELEASE;
    if (held->attempt)
        scheduler->effects->to_slave(scheduler->context, slave, &message);
}

static void take_back_missing(struct dg_scheduler *scheduler, struct dg_pool_slave *slave,
                              const struct dg_hello *hello)
{
    DG_LIST_EACH (node, &slave->stints) {
        struct dg_job *job = DG_OWNER(node, struct dg_stint, of_slave)->job;

        if (!find_held(hello, job->id))
            dg_stint_reconcile(job, slave, &(struct dg_held_job){0}, hello->returning);
    }
    DG_LIST_EACH (node, &scheduler->gangs) {
        struct dg_job *job = DG_OWNER(node, struct dg_gang, node)->job;
        const struct dg_held_job *held = find_held(hello, job->id);

        if (!held || held->attempt != job->gang->attempt)
            dg_gang_lose(job, slave, hello->returning ? "no longer has it" : "has restarted");
    }
}

void dg_scheduler_welcome(struct dg_scheduler *scheduler, struct dg_pool_slave *slave,
                          const struct dg_hello *hello,
                          struct dg_job *(*find)(void *context, uint64_t id))
{
    take_back_missing(scheduler, slave, hello);
    for (size_t i = 0; i < hello->held.count; i++) {
        const struct dg_held_job *held = &hello->held.items[i];
        struct dg_job *job = find(scheduler->context, held->job);

        if (job && job->bag && held->attempt == 0 && dg_bag_knows(job, slave, &held->units))
            dg_stint_reconcile(job, slave, held, hello->returning);
        else if (!job || !job->gang || !dg_gang_resume(job, slave, held->attempt))
            end_leftover(scheduler, slave, held);
    }
    dg_scheduler_notice(scheduler, slave);
}

void dg_scheduler_notice(struct dg_scheduler *scheduler, struct dg_pool_slave *slave)
{
    dg_pool_update(&scheduler->pool, slave);
    scheduler->has_news = true;
    DG_LIST_EACH (node, &scheduler->gangs)
        dg_gang_notice(DG_OWNER(node, struct dg_gang, node)->job, slave);
}

void dg_scheduler_surveyed(struct dg_scheduler *scheduler)
{
    scheduler->is_surveying = false;
    DG_LIST_EACH (node, &scheduler->gangs)
        dg_gang_introduce(DG_OWNER(node, struct dg_gang, node)->job);
}

void dg_scheduler_lose(struct dg_scheduler *scheduler, struct dg_pool_slave *slave,
                       const char *cause)
{
    dg_pool_update(&scheduler->pool, slave);
    scheduler->has_news = true;
    DG_LIST_EACH (node, &slave->stints)
        dg_stint_lose(DG_OWNER(node, struct dg_stint, of_slave));
    DG_LIST_EACH (node, &scheduler->gangs)
        dg_gang_lose(DG_OWNER(node, struct dg_gang, node)->job, slave, cause);
}
