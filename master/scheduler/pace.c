#include <math.h>

#include "scheduler/bag.h"

/* A seat has about this much work waiting, so that it rides out a round trip and a commit. */
#define HORIZON_US 200e3
/* What it takes a slave to start on a job, besides fetching the inputs at a modest rate. */
#define SETTING_UP_US 20e3
#define FETCH_BYTES_PER_US 10.0
#define SHORTEST_STRAGGLER_US 1e6
#define SHORTEST_LIMIT_MS 10000

enum {
    RECENT_RUNS = 32,
    ENOUGH_RUNS = 3,      /* to call another one slow */
    AHEAD_LIMIT = 2048,   /* units waiting for one seat */
    LIMIT_FACTOR = 10,    /* of the longest success */
    IDLE_TICK_LIMIT = 10, /* then a slave may forget the job */
};

void dg_run_times_add(struct dg_run_times *times, uint64_t run_us, bool is_success)
{
    times->count++;

    const double weight = 1.0 / (double)DG_MIN(times->count, RECENT_RUNS);
    const double surprise = (double)run_us - times->mean_us;

    times->mean_us += weight * surprise;
    if (times->count > 1)
        times->deviation_us += weight * (fabs(surprise) - times->deviation_us);
    if (is_success) {
        times->successes++;
        times->longest_success_us = DG_MAX(times->longest_success_us, run_us);
    }
}

static unsigned queued(const struct dg_bag *bag)
{
    return bag->fresh + bag->waiting;
}

static unsigned spare_units(const struct dg_stint *stint)
{
    return stint ? (unsigned)stint->by_unit.count - stint->seats : 0;
}

static bool may_grow(const struct dg_job *job)
{
    const struct dg_bag *bag = job->bag;

    return job->is_ready && !job->progress.stopping &&
           (bag->array.at_once == 0 || bag->seats < bag->array.at_once);
}

bool dg_bag_wants_seat(const struct dg_job *job)
{
    return may_grow(job) && (queued(job->bag) > 0 || job->bag->claims > job->bag->seats);
}

bool dg_bag_gains_from(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    const struct dg_bag *bag = job->bag;
    const double rest_us =
        (bag->times.mean_us + bag->times.deviation_us) * (queued(bag) + bag->claims);

    /* Retries may shun the slaves that it has, and recent runs say nothing of one that drags on. */
    return bag->times.count < RECENT_RUNS || bag->seats == 0 || bag->waiting > 0 ||
           bag->quiet_ticks > 2 ||
           rest_us / bag->seats > SETTING_UP_US + (double)bag->input_bytes / FETCH_BYTES_PER_US ||
           dg_stint_find(job, slave);
}

bool dg_bag_can_sit(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    return spare_units(dg_stint_find(job, slave)) > 0 || dg_bag_has_task_for(job, slave);
}

static bool assign_next(struct dg_stint *stint)
{
    struct dg_task *task = dg_bag_take(stint->job, stint->slave);

    return task && dg_stint_assign(stint, task);
}

bool dg_bag_sit(struct dg_job *job, struct dg_pool_slave *slave)
{
    struct dg_stint *stint = dg_stint_get(job, slave);

    if (!stint || (spare_units(stint) == 0 && !assign_next(stint)))
        return false;
    dg_stint_set_seats(stint, stint->seats + 1);
    return true;
}

void dg_bag_steal(struct dg_job *job)
{
    struct dg_stint *busiest = NULL;

    if (queued(job->bag) > 0)
        return;
    DG_LIST_EACH (node, &job->bag->stints) {
        struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_job);

        if (!stint->is_recalled && spare_units(stint) > spare_units(busiest))
            busiest = stint;
    }
    if (busiest)
        dg_stint_recall(busiest);
}

/* Batches grow as tasks prove short, and shrink towards the end, so that all slaves end together.
 */
static unsigned units_ahead(const struct dg_stint *stint)
{
    const struct dg_bag *bag = stint->job->bag;
    const double by_time = HORIZON_US / fmax(bag->times.mean_us + bag->times.deviation_us, 1);
    const double by_trust = (double)bag->times.count;
    const double by_rest = (queued(bag) + spare_units(stint)) / (2.0 * bag->seats);
    const double each = fmin(fmax(1, fmin(by_time, by_trust)), fmin(by_rest, AHEAD_LIMIT));

    return stint->seats * (unsigned)each;
}

void dg_stint_feed(struct dg_stint *stint)
{
    if (stint->seats == 0 || stint->job->progress.stopping)
        return;

    const unsigned ahead = units_ahead(stint);
    /* The slave keeps room for the seats that it may yet be given. */
    while (spare_units(stint) < ahead && stint->slave->units < DG_UNIT_LIMIT - DG_SLOT_LIMIT &&
           assign_next(stint))
        continue;
}

uint64_t dg_bag_time_limit_ms(const struct dg_job *job)
{
    const struct dg_run_times *times = &job->bag->times;
    const uint64_t given_ms = job->spec->time_limit_ms;

    if (!job->spec->adaptive_limit || times->successes < ENOUGH_RUNS)
        return 0;

    const uint64_t limit_ms =
        DG_MAX(LIMIT_FACTOR * (times->longest_success_us / 1000), SHORTEST_LIMIT_MS);
    return given_ms ? DG_MIN(limit_ms, given_ms) : limit_ms;
}

static void run_twice(struct dg_stint *slow, struct dg_task *task)
{
    struct dg_job *job = slow->job;

    DG_LIST_EACH (node, &job->scheduler->pool.vacant) {
        struct dg_pool_slave *slave = DG_OWNER(node, struct dg_pool_slave, vacancy);

        if (slave == slow->slave || !dg_job_may_use(job, slave) ||
            dg_slave_room(slave, job->spec, slave->used) == 0)
            continue;

        struct dg_stint *stint = dg_stint_get(job, slave);
        task->has_had_twin = stint && dg_stint_assign(stint, task);
        if (task->has_had_twin)
            dg_stint_set_seats(stint, stint->seats + 1);
        return;
    }
}

static void look_for_stragglers(struct dg_stint *stint)
{
    const struct dg_job *job = stint->job;
    const struct dg_run_times *times = &job->bag->times;
    const uint64_t now_ns = job->scheduler->now_ns;
    const double slow_us =
        fmax(2 * times->mean_us + 4 * times->deviation_us, SHORTEST_STRAGGLER_US);
    struct dg_list *node = stint->claims.next;

    for (unsigned i = 0; i < stint->seats; i++, node = node->next) {
        struct dg_claim *claim = DG_OWNER(node, struct dg_claim, node);

        if (claim->started_ns == 0)
            claim->started_ns = now_ns;
        if (claim->task && !claim->task->has_had_twin && times->successes > 0 &&
            queued(job->bag) == 0 && may_grow(job) && !job->scheduler->first_gang &&
            (double)(now_ns - claim->started_ns) / DG_US >= slow_us)
            run_twice(stint, claim->task);
    }
}

void dg_bag_tick(struct dg_job *job)
{
    struct dg_bag *bag = job->bag;

    bag->quiet_ticks++;
    DG_LIST_EACH (node, &bag->stints) {
        struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_job);

        if (stint->seats == 0 && ++stint->idle_ticks > IDLE_TICK_LIMIT) {
            dg_stint_close(stint);
            continue;
        }
        if (job->spec->speculate)
            look_for_stragglers(stint);
        if (job->spec->adaptive_limit)
            dg_stint_make_hungry(stint);
    }
    /* After a restart, a bag that is stopping may have no slave left to hear from. */
    if (bag->done + bag->failed == bag->array.count ||
        (job->progress.stopping && bag->claims == 0) || dg_job_loads_nowhere(job))
        dg_bag_follow_up(job);
}
