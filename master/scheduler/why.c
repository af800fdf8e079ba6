#include "scheduler/why.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "scheduler/bag.h"
#include "scheduler/gang.h"

enum {
    SLAVES_NAMED = 5, /* for each kind of obstacle */
};

struct telling {
    const struct dg_job *job;
    struct dg_arena *arena;
    struct dg_texts *reasons;
};

#define SAY(telling, ...)                              \
    dg_texts_add((telling)->reasons, (telling)->arena, \
                 dg_arena_printf((telling)->arena, __VA_ARGS__))

size_t dg_job_count_misfits(const struct dg_job *job, char *text, size_t size)
{
    static const char *const lacks[DG_LACK_KINDS] = {
        [DG_LACKS_LEVEL] = "an older deskgrid, which must be upgraded",
        [DG_LACKS_PLATFORM] = "another system or architecture",
        [DG_LACKS_CORES] = "too few cores",
        [DG_LACKS_MEMORY] = "too little memory",
        [DG_LACKS_DISK] = "too little disk",
        [DG_LACKS_SPEED] = "too low a speed",
        [DG_LACKS_BANDWIDTH] = "too little bandwidth, as far as it is measured",
        [DG_LACKS_SOFTWARE] = "no software called ",
        [DG_LACKS_LABEL] = "no label ",
    };
    const struct dg_pool *pool = &job->scheduler->pool;
    const char *missing[DG_LACK_KINDS] = {0};
    size_t counts[DG_LACK_KINDS] = {0};
    size_t total = 0;
    size_t used = 0;

    for (size_t i = 0; i < pool->count; i++) {
        const char *name = "";
        const enum dg_lack lack =
            dg_slave_lack(pool->slaves[i], job->spec, job->progress.attached, &name);

        counts[lack] += dg_slave_is_listed(pool->slaves[i]);
        missing[lack] = name;
    }
    *text = '\0';
    for (int lack = DG_LACKS_NOTHING + 1; lack < DG_LACK_KINDS; lack++) {
        if (counts[lack] > 0 && used < size)
            used += (size_t)snprintf(
                text + used, size - used, "%s%zu %s %s%.63s", total ? "; " : "", counts[lack],
                counts[lack] == 1 ? "slave has" : "slaves have", lacks[lack], missing[lack]);
        total += counts[lack];
    }
    return total;
}

const char *dg_job_warning(const struct dg_job *job, struct dg_arena *arena)
{
    const struct dg_pool *pool = &job->scheduler->pool;
    const unsigned ranks = job->spec->mpi.ranks;
    char lacks[DG_REASON_SIZE];
    uint64_t room = 0;

    for (size_t i = 0; i < pool->count && room < DG_MAX(ranks, 1); i++)
        if (dg_slave_is_listed(pool->slaves[i]) && dg_job_fits(job, pool->slaves[i]))
            room += dg_slave_room(pool->slaves[i], job->spec, (struct dg_portion){0});
    if (room >= DG_MAX(ranks, 1))
        return NULL;

    const bool has_misfits = dg_job_count_misfits(job, lacks, sizeof lacks) > 0;
    if (room > 0)
        return dg_arena_printf(arena,
                               "it has %u ranks, but the whole pool has slots for %" PRIu64
                               "%s%s, so it waits for more slaves",
                               ranks, room, has_misfits ? ": " : "", lacks);
    return dg_arena_printf(arena, "no slave can run it, so it waits for one that can: %s",
                           has_misfits ? lacks : "none has joined the pool");
}

/* What keeps the job off a slave that meets its needs; NULL if nothing does. */
static const char *obstacle(const struct telling *telling, const struct dg_pool_slave *slave)
{
    const uint64_t now_ns = telling->job->scheduler->now_ns;
    const struct dg_bar *bar = dg_map_get(&telling->job->bars, slave->id);

    if (slave->presence != DG_PRESENT)
        return "is not connected";
    if (*slave->owner_sign)
        return dg_arena_printf(telling->arena, "is owned: %s", slave->owner_sign);
    if (slave->benched_until_ns > now_ns)
        return dg_arena_printf(telling->arena,
                               "is benched for %" PRIu64
                               " s more, since tasks that failed there succeeded elsewhere",
                               (slave->benched_until_ns - now_ns) / DG_SECOND + 1);
    if (bar && bar->until_ns > now_ns)
        return dg_arena_printf(telling->arena, "will be tried again later; there it %s",
                               bar->problem);
    return NULL;
}

static void explain_pool(const struct telling *telling)
{
    const struct dg_job *job = telling->job;
    const struct dg_pool *pool = &job->scheduler->pool;
    const unsigned wanted = DG_MAX(job->spec->mpi.ranks, 1);
    char lacks[DG_REASON_SIZE];
    uint64_t room = 0;
    uint64_t free = 0;
    size_t hindered = 0;

    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];

        if (dg_job_may_use(job, slave)) {
            room += dg_slave_room(slave, job->spec, (struct dg_portion){0});
            free += dg_slave_room(slave, job->spec, slave->used);
        }
    }
    if (room < wanted)
        SAY(telling,
            "it waits for slaves: those that take work have room for %" PRIu64 " of its %s", room,
            job->gang ? "ranks" : "tasks");
    else if (free < wanted)
        SAY(telling, "it waits for slots: %" PRIu64 " of the %" PRIu64 " that it can use are busy",
            room - free, room);
    else if (job->gang && job->gang->refusal != DG_NOT_REFUSED)
        SAY(telling, "%s", dg_refusal_text(job->gang->refusal));
    else if (job->scheduler->first_gang && job->scheduler->first_gang != job)
        SAY(telling, "it waits for slots: the free ones are being gathered for an MPI job");

    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];
        const char *text =
            dg_slave_is_listed(slave) && dg_job_fits(job, slave) ? obstacle(telling, slave) : NULL;

        if (text && ++hindered <= SLAVES_NAMED)
            SAY(telling, "slave %s %s", slave->name, text);
    }
    if (hindered > SLAVES_NAMED)
        SAY(telling, "%zu more slaves take none of its work now: see 'deskgrid slaves'",
            hindered - SLAVES_NAMED);
    if (dg_job_count_misfits(job, lacks, sizeof lacks) > 0)
        SAY(telling, "%s", lacks);
}

static void explain_running_gang(const struct telling *telling)
{
    const struct dg_job *job = telling->job;
    const struct dg_gang *gang = job->gang;

    for (const struct dg_share *share = gang->shares; share < gang->shares + gang->share_count;
         share++) {
        const ptrdiff_t rank = dg_gang_rank_to_name(job, share) - gang->ranks;

        if (share->is_frozen)
            SAY(telling, "all ranks wait for rank %td, which is frozen since slave %s is owned: %s",
                rank, share->slave->name, share->slave->owner_sign);
        else if (!share->is_over && share->slave->presence != DG_PRESENT)
            SAY(telling, "the master waits for slave %s, which has rank %td, to come back",
                share->slave->name, rank);
    }
}

static void explain_stints(const struct telling *telling)
{
    unsigned named = 0;

    DG_LIST_EACH (node, &telling->job->bag->stints) {
        const struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_job);

        if (stint->seats > 0 && *stint->slave->owner_sign && ++named <= SLAVES_NAMED)
            SAY(telling, "%u task%s frozen, since slave %s is owned: %s", stint->seats,
                stint->seats == 1 ? " is" : "s are", stint->slave->name, stint->slave->owner_sign);
    }
}

void dg_job_explain(const struct dg_job *job, struct dg_arena *arena, struct dg_texts *reasons)
{
    const struct telling telling = {job, arena, reasons};
    const struct dg_bag *bag = job->bag;

    if (job->progress.stopping && job->state == DG_JOB_RUNNING) {
        SAY(&telling, "its slaves are stopping it: %s", job->reason);
        return;
    }
    if (job->gang && job->state == DG_JOB_RUNNING) {
        explain_running_gang(&telling);
        return;
    }
    if (bag) {
        explain_stints(&telling);
        if (bag->array.count - bag->done - bag->failed <= bag->seats)
            return;
        if (bag->array.at_once > 0 && bag->seats >= bag->array.at_once) {
            SAY(&telling, "its array allows only %u at once", bag->array.at_once);
            return;
        }
    }

    const char *warning = dg_job_warning(job, arena);
    if (warning)
        dg_texts_add(reasons, arena, warning);
    else
        explain_pool(&telling);
}
