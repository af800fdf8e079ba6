/* Carrying out what the scheduler decides. */
#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "master/internal.h"
#include "scheduler/gang.h"
#include "survey/describe.h"

static struct dg_master *master_of(const struct dg_job *job)
{
    return dg_live(job)->master;
}

static int to_slave(void *context, const struct dg_pool_slave *slave,
                    const struct dg_message *message)
{
    struct dg_master *master = context;

    return slave->presence == DG_PRESENT ? dg_mailbag_add(&master->outbox, slave->peer, message)
                                         : 0;
}

static void changed(struct dg_job *job)
{
    struct dg_live_job *live = dg_live(job);

    dg_list_remove(&live->change);
    dg_list_append(&live->master->unsaved, &live->change);
}

static void save_task(struct dg_job *job, const struct dg_task_record *record)
{
    if (record->view.state > DG_JOB_RUNNING)
        master_of(job)->totals.ended_tasks[record->view.state]++;
    dg_store_save_task(master_of(job)->store, job->id, record);
}

static void drop_checkpoint(struct dg_job *job, const struct dg_checkpoint *checkpoint)
{
    dg_store_drop_checkpoint(master_of(job)->store, job->id, checkpoint);
    dg_file_uses_remove(&dg_live(job)->checkpoint_files, &checkpoint->files);
    changed(job);
}

static void charge(struct dg_job *job, const struct dg_pool_slave *slave, struct dg_charge amount)
{
    master_of(job)->totals.cpu_us += amount.cpu_us;
    master_of(job)->totals.slot_us += amount.slot_us;
    dg_store_charge(master_of(job)->store, job->account->user, slave->name, amount);
}

static void benched(const struct dg_pool_slave *slave)
{
    dg_log("slave %s is benched for %" PRIu64 " s: tasks that fail there succeed elsewhere",
           slave->name, (slave->benched_until_ns - dg_now_ns()) / DG_SECOND + 1);
}

static void describe_network(const struct dg_job *job, struct dg_arena *arena,
                             struct dg_cards *network)
{
    dg_describe_network(&master_of(job)->surveyor, job, arena, network);
}

static void describe_distances(const struct dg_job *job, const struct dg_opening *openings,
                               size_t count, uint64_t *distances_ns)
{
    dg_describe_distances(&master_of(job)->surveyor, job, openings, count, distances_ns);
}

static void on_placed(void *context, const struct dg_placement *placement)
{
    struct dg_master *master = context;
    struct dg_job *job = dg_jobs_find(master, master->placed_job);
    const int code = placement->error.code;
    char pass[DG_PASS_SIZE] = "";

    dg_master_note_event(master);
    master->placer = NULL;
    if (job && master->relays)
        dg_office_grant_relay(master->courier.office, job->id, pass);
    dg_scheduler_placed(&master->scheduler, job, placement->slave_of, pass);
    if (job && (code == -ENOSPC || code == -ETIMEDOUT))
        dg_gang_put_off(job, code == -ENOSPC ? DG_NO_SUBNET : DG_SEARCH_TIMED_OUT,
                        placement->cpu_ns);
    else if (job && code < 0)
        dg_job_fail(job, code == -EINVAL ? 2 : 1, "its ranks cannot be placed: %s",
                    placement->error.text);
}

static int place(struct dg_job *job, const struct dg_opening *openings, size_t count,
                 struct dg_error *error)
{
    struct dg_master *master = master_of(job);
    const struct dg_placement_request request = {
        job->spec, job->account->user, openings, count, job->gang->time_outs, on_placed, master};

    master->placed_job = job->id;
    return dg_placer_start(&master->placer, &master->placer_sources, &request, error);
}

const struct dg_effects dg_master_effects = {
    .to_slave = to_slave,
    .to_client = dg_live_tell_client,
    .changed = changed,
    .save_task = save_task,
    .drop_checkpoint = drop_checkpoint,
    .charge = charge,
    .benched = benched,
    .describe_network = describe_network,
    .place = place,
    .describe_distances = describe_distances,
};
