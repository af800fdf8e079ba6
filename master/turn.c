/* The master's pulse: turns after events, a tick every second, and the scheduler's effects. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/heap.h"
#include "base/log.h"
#include "master/internal.h"
#include "protocol/home.h"
#include "scheduler/gang.h"
#include "survey/describe.h"

/* A tick that is this late shows that the master has stood still. */
#define STALL_NS (3 * DG_SECOND)
#define LENIENCE_NS (DG_POOL_PATIENCE_MS * DG_MS)

enum {
    DROP_LOG_TICKS = 600,
    TRIM_TICKS = 10,
    SWEEP_TICK = 60, /* by then the clients of the last start have come back, or never will */
};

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

    dg_master_stir(master);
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
    to_slave, dg_live_tell_client, changed, save_task,          drop_checkpoint, charge,
    benched,  describe_network,    place,   describe_distances,
};

/* Then the reserve may be used: a job must end before it can be removed. */
static bool is_any_job_ending(const struct dg_master *master)
{
    DG_LIST_EACH (node, &master->saved) {
        const struct dg_job *job = &DG_OWNER(node, struct dg_live_job, change)->job;

        if (job->progress.cancelled || (job->progress.attached && dg_job_has_ended(job)))
            return true;
    }
    return false;
}

static bool commit(struct dg_master *master)
{
    const bool was_failing = dg_store_is_failing(master->store);
    struct dg_error error;
    const int rc = dg_store_commit(master->store, was_failing && is_any_job_ending(master), &error);

    if (rc < 0 && !was_failing)
        dg_log("%s; slaves keep their results until then", error.text);
    if (rc == 0 && was_failing)
        dg_log("the database can be written again");
    return rc == 0;
}

static void settle(struct dg_master *master)
{
    struct dg_list *node;

    if (!commit(master))
        return;
    dg_courier_empty(&master->courier, &master->outbox, DG_ANYONE);
    /* Following one job up may change others, whose records are then out of date again. */
    while (dg_store_is_settled(master->store) && (node = dg_list_pop(&master->saved)))
        dg_live_follow_up(DG_OWNER(node, struct dg_live_job, change));
    if (!dg_store_is_settled(master->store) || !dg_list_is_empty(&master->unsaved) ||
        master->scheduler.has_news)
        dg_master_stir(master);
}

static void turn(void *context)
{
    struct dg_master *master = context;

    dg_scheduler_review(&master->scheduler);
    if (!dg_store_is_failing(master->store)) /* then only each tick tries again */
        settle(master);
}

void dg_master_take_turn(struct dg_master *master)
{
    turn(master);
}

void dg_master_catch_up(struct dg_master *master)
{
    if (!dg_store_is_failing(master->store))
        commit(master);
}

/* Those who have missed the master meanwhile get the time to come back. */
static void notice_stall(struct dg_master *master)
{
    const uint64_t now_ns = master->scheduler.now_ns;

    if (now_ns <= master->ticked_ns + DG_TICK_NS + STALL_NS)
        return;
    master->ticked_ns = now_ns;
    master->lenient_until_ns = now_ns + LENIENCE_NS;
    dg_slaves_await(master);
    if (!master->is_private)
        dg_runs_doubt_clients(master);
}

bool dg_master_has_stalled(const struct dg_master *master)
{
    return master->scheduler.now_ns < master->lenient_until_ns;
}

void dg_master_stir(struct dg_master *master)
{
    master->scheduler.now_ns = dg_now_ns();
    if (dg_timer_is_started(&master->tick))
        notice_stall(master);
    if (!dg_timer_is_started(&master->turn))
        dg_timer_start(master->loop, &master->turn, 0, turn, master);
}

static void clear_rubbish(void *context)
{
    struct dg_master *master = context;
    uint64_t job = 0;

    if (dg_vault_is_held(&master->vault)) /* each tick asks again */
        return;
    if (dg_store_clear_rubbish(master->store, &job, NULL) > 0)
        dg_master_tidy(master);
    if (job != 0 && !dg_run_has_client(master, job, NULL)) /* then its files go when that leaves */
        dg_vault_remove(&master->vault, job);
}

void dg_master_tidy(struct dg_master *master)
{
    dg_timer_start(master->loop, &master->janitor, DG_MS, clear_rubbish, master);
}

static bool is_folder_wanted(void *context, uint64_t id)
{
    struct dg_master *master = context;
    struct dg_job_record record = {0};
    struct dg_arena arena = {0};
    const int rc = dg_store_load_job(master->store, id, &arena, &record, NULL);

    dg_arena_free(&arena);
    return dg_map_get(&master->jobs, id) || (rc != -ENOENT && !record.progress.attached) ||
           dg_run_has_client(master, id, NULL);
}

static void tick(void *context)
{
    struct dg_master *master = context;

    master->scheduler.now_ns = dg_now_ns();
    notice_stall(master);
    master->ticked_ns = master->scheduler.now_ns;
    dg_timer_start(master->loop, &master->tick, DG_TICK_NS, tick, master);
    dg_slaves_tick(master);
    dg_runs_tick(master);
    dg_scheduler_tick(&master->scheduler);
    dg_scheduler_review(&master->scheduler);
    settle(master);
    dg_master_tidy(master);
    if (++master->ticks >= SWEEP_TICK && !master->has_swept && !dg_vault_is_held(&master->vault)) {
        dg_vault_sweep(&master->vault, is_folder_wanted, master);
        master->has_swept = true;
    }
    if (master->ticks % TRIM_TICKS == 0)
        dg_heap_trim();
    if (master->ticks % DROP_LOG_TICKS == 0)
        dg_master_log_drops(master);
}

void dg_master_start_ticking(struct dg_master *master)
{
    master->ticked_ns = dg_now_ns();
    dg_timer_start(master->loop, &master->tick, DG_TICK_NS, tick, master);
    dg_master_stir(master);
}

uint64_t dg_wall_clock(void)
{
    const time_t now = time(NULL);

    return now > 0 ? (uint64_t)now : 1;
}
