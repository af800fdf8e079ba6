#include <stdlib.h>

#include "scheduler/bag.h"

enum {
    GRANT_ELEMENTS = 8192, /* a grant ends with the unit that takes it past this many */
};

static uint64_t key_of(struct dg_unit unit)
{
    return (uint64_t)unit.attempt << 32 | unit.task;
}

void dg_stint_make_hungry(struct dg_stint *stint)
{
    if (dg_list_is_empty(&stint->hunger))
        dg_list_append(&stint->job->scheduler->hungry, &stint->hunger);
}

struct dg_stint *dg_stint_find(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    DG_LIST_EACH (node, &slave->stints) {
        struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_slave);

        if (stint->job == job)
            return stint;
    }
    return NULL;
}

struct dg_stint *dg_stint_get(struct dg_job *job, struct dg_pool_slave *slave)
{
    struct dg_stint *stint = dg_stint_find(job, slave);

    if (stint || !(stint = malloc(sizeof *stint)))
        return stint;
    *stint = (struct dg_stint){.job = job, .slave = slave};
    dg_list_init(&stint->hunger);
    dg_list_init(&stint->claims);
    dg_list_append(&job->bag->stints, &stint->of_job);
    dg_list_append(&slave->stints, &stint->of_slave);
    return stint;
}

void dg_stint_free(struct dg_stint *stint)
{
    DG_LIST_EACH (node, &stint->claims)
        dg_stint_release(stint, DG_OWNER(node, struct dg_claim, node));
    dg_list_remove(&stint->of_job);
    dg_list_remove(&stint->of_slave);
    dg_list_remove(&stint->hunger);
    dg_map_free(&stint->by_unit);
    free(stint);
}

void dg_stint_close(struct dg_stint *stint)
{
    dg_job_tell(stint->job, stint->slave, (struct dg_message){.type = DG_MSG_CLOSE});
    dg_stint_free(stint);
}

struct dg_claim *dg_stint_claim(struct dg_stint *stint, struct dg_task *task)
{
    const struct dg_unit unit = {task->index, task->attempt};
    struct dg_claim *claim = malloc(sizeof *claim);

    if (!claim || dg_map_put(&stint->by_unit, key_of(unit), claim) < 0) {
        free(claim);
        return NULL;
    }
    *claim = (struct dg_claim){.task = task, .unit = unit};
    dg_list_append(&stint->claims, &claim->node);
    task->claims++;
    stint->slave->units++;
    stint->job->bag->claims++;
    stint->idle_ticks = 0;
    return claim;
}

struct dg_claim *dg_stint_find_claim(const struct dg_stint *stint, struct dg_unit unit)
{
    return dg_map_get(&stint->by_unit, key_of(unit));
}

void dg_stint_release(struct dg_stint *stint, struct dg_claim *claim)
{
    if (claim->task)
        claim->task->claims--;
    stint->slave->units--;
    stint->job->bag->claims--;
    dg_map_remove(&stint->by_unit, key_of(claim->unit));
    dg_list_remove(&claim->node);
    free(claim);
    if (stint->seats > stint->by_unit.count)
        dg_stint_set_seats(stint, stint->seats - 1);
    dg_stint_make_hungry(stint);
}

void dg_stint_set_seats(struct dg_stint *stint, unsigned seats)
{
    const int more = (int)seats - (int)stint->seats;

    stint->seats = seats;
    stint->job->bag->seats += more;
    dg_job_hold(stint->job, stint->slave, more);
    dg_stint_make_hungry(stint);
}

bool dg_stint_assign(struct dg_stint *stint, struct dg_task *task)
{
    struct dg_job *job = stint->job;

    task->attempt++;
    if (!dg_stint_claim(stint, task)) {
        task->attempt--;
        dg_bag_put_back(job, task, NULL, (struct dg_task_view){0});
        return false;
    }
    dg_bag_save_granted(job, task, stint->slave);
    stint->untold++;
    stint->is_recalled = false;
    job->state = DG_JOB_RUNNING;
    dg_job_changed(job);
    return true;
}

static int brief(struct dg_stint *stint)
{
    struct dg_message message = {.type = DG_MSG_BRIEF};
    struct dg_arena arena = {0};
    int rc = dg_spec_for_slave(stint->job->spec, stint->slave, &arena, &message.brief.spec);

    if (rc == 0)
        rc = dg_job_tell(stint->job, stint->slave, message);
    dg_arena_free(&arena);
    stint->is_briefed = rc == 0;
    return rc;
}

/* Sends one grant, with untold claims from *next on, and moves past those. */
static int grant(struct dg_stint *stint, struct dg_list **next)
{
    const struct dg_job *job = stint->job;
    struct dg_buffer units = {0};
    struct dg_buffer files = {0};
    struct dg_buffer checkpoints = {0};
    unsigned count = 0;

    for (size_t elements = 0; count < stint->untold && elements < GRANT_ELEMENTS; count++) {
        const struct dg_unit unit = DG_OWNER(*next, struct dg_claim, node)->unit;
        const struct dg_files own = dg_files_of_rank(&job->spec->task_files, unit.task);
        const struct dg_checkpoint *checkpoint = dg_shelf_find(job, unit.task);

        dg_buffer_append(&units, &unit, sizeof unit);
        if (own.count > 0)
            dg_buffer_append(&files, own.items, own.count * sizeof *own.items);
        if (checkpoint)
            dg_buffer_append(&checkpoints, checkpoint, sizeof *checkpoint);
        elements += 1 + own.count + (checkpoint ? 1 + checkpoint->files.count : 0);
        *next = (*next)->next;
    }

    const struct dg_message message = {
        .type = DG_MSG_GRANT,
        .grant = {.seats = stint->seats,
                  .limit_ms = stint->told_limit_ms,
                  .units = {(void *)units.data, count},
                  .files = {(void *)files.data, files.size / sizeof(struct dg_file)},
                  .checkpoints = {(void *)checkpoints.data,
                                  checkpoints.size / sizeof(struct dg_checkpoint)}},
    };
    const int rc = units.failed || files.failed || checkpoints.failed
                       ? -1
                       : dg_job_tell(job, stint->slave, message);
    if (rc == 0)
        stint->untold -= count;
    dg_buffer_free(&units);
    dg_buffer_free(&files);
    dg_buffer_free(&checkpoints);
    return rc;
}

void dg_stint_tell(struct dg_stint *stint)
{
    const uint64_t limit_ms = dg_bag_time_limit_ms(stint->job);
    struct dg_list *next = &stint->claims;

    /* Fewer seats are no news: the slave has no units for the others. */
    if (stint->slave->presence != DG_PRESENT || stint->seats == 0 ||
        (stint->untold == 0 && stint->seats <= stint->told_seats &&
         limit_ms == stint->told_limit_ms))
        return;
    stint->told_seats = stint->seats;
    stint->told_limit_ms = limit_ms;
    for (unsigned i = 0; i < stint->untold; i++)
        next = next->previous;

    int rc = stint->is_briefed ? 0 : brief(stint);
    while (rc == 0 && (rc = grant(stint, &next)) == 0 && stint->untold > 0)
        continue;
    if (rc < 0)
        dg_job_fail(stint->job, 2,
                    "with a task's files, it is over the limit of " DG_MESSAGE_LIMITS);
}

void dg_stint_recall(struct dg_stint *stint)
{
    if (stint->is_recalled || stint->by_unit.count - stint->untold <= stint->seats)
        return;
    stint->is_recalled = true;
    dg_job_tell(stint->job, stint->slave,
                (struct dg_message){.type = DG_MSG_RECALL, .recall = {.unstarted = true}});
}

void dg_stint_lose(struct dg_stint *stint)
{
    struct dg_job *job = stint->job;

    DG_LIST_EACH (node, &stint->claims)
        dg_bag_abandon(stint, DG_OWNER(node, struct dg_claim, node), true);
    dg_stint_free(stint);
    dg_bag_follow_up(job);
}

/* Moves the claim on a unit that the slave holds to `kept`, making one if the task has only been
 * queued meanwhile. Returns whether the unit is wanted. */
static bool confirm(struct dg_stint *stint, struct dg_unit unit, struct dg_list *kept)
{
    struct dg_claim *claim = dg_stint_find_claim(stint, unit);
    struct dg_task *stray = claim ? NULL : dg_bag_take_stray(stint->job, stint->slave, unit);

    if (stray && (claim = dg_stint_claim(stint, stray)))
        dg_bag_save_granted(stint->job, stray, stint->slave);
    else if (stray)
        dg_bag_put_back(stint->job, stray, NULL, (struct dg_task_view){0});
    if (!claim)
        return false;
    dg_list_remove(&claim->node);
    dg_list_append(kept, &claim->node);
    return claim->task && !stint->job->progress.stopping;
}

void dg_stint_reconcile(struct dg_job *job, struct dg_pool_slave *slave,
                        const struct dg_held_job *held, bool is_returning)
{
    struct dg_stint *stint = dg_stint_get(job, slave);
    struct dg_units unwanted = {held->units.items, 0}; /* gathered in place */
    struct dg_list kept;

    if (!stint)
        return;
    dg_list_init(&kept);
    for (size_t i = 0; i < held->units.count; i++)
        if (!confirm(stint, held->units.items[i], &kept))
            unwanted.items[unwanted.count++] = held->units.items[i];
    DG_LIST_EACH (node, &stint->claims)
        dg_bag_abandon(stint, DG_OWNER(node, struct dg_claim, node), !is_returning);
    for (struct dg_list *node; (node = dg_list_pop(&kept));)
        dg_list_append(&stint->claims, node);

    stint->untold = stint->told_seats = 0;
    stint->is_briefed = stint->is_recalled = false;
    dg_stint_set_seats(
        stint, (unsigned)DG_MIN(DG_CLAMP(held->seats, 1, slave->slots), stint->by_unit.count));
    if (unwanted.count > 0)
        dg_job_tell(job, slave,
                    (struct dg_message){.type = DG_MSG_RECALL, .recall = {.units = unwanted}});
    dg_bag_follow_up(job);
}
