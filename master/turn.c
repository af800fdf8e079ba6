/* What the master does of its own accord: a turn after events, and a tick every second. */
#include <errno.h>
#include <time.h>

#include "base/heap.h"
#include "base/log.h"
#include "master/internal.h"
#include "protocol/reach.h"

/* A tick that is this late shows that the master has stood still. */
#define STALL_NS (3 * DG_SECOND)
#define LENIENCE_NS (DG_POOL_PATIENCE_MS * DG_MS)

enum {
    DROP_LOG_TICKS = 600,
    TRIM_TICKS = 10,
    SWEEP_TICK = 60, /* by then the clients of the last start have come back, or never will */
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

/* Going on would leave the database, or the slaves, believing something else than the master. */
static bool has_lost_track(const struct dg_master *master)
{
    return dg_store_has_lost_changes(master->store) || dg_mailbag_has_lost(&master->outbox);
}

static bool commit(struct dg_master *master)
{
    const bool was_failing = dg_store_is_failing(master->store);
    struct dg_error error;
    const int rc = dg_store_commit(master->store, was_failing && is_any_job_ending(master), &error);

    if (has_lost_track(master))
        dg_loop_stop(master->loop);
    else if (rc < 0 && !was_failing)
        dg_log("%s; slaves keep their results until then", error.text);
    if (rc == 0 && was_failing)
        dg_log("the database can be written again");
    return rc == 0;
}

int dg_master_check(const struct dg_master *master, struct dg_error *error)
{
    if (!has_lost_track(master))
        return 0;
    return dg_error_set(error, -ENOMEM,
                        "the master has run out of memory, and stops: all that it has confirmed is "
                        "stored, so start it again");
}

static void settle(struct dg_master *master)
{
    struct dg_list *node;

    if (!commit(master) || has_lost_track(master))
        return;
    dg_courier_empty(&master->courier, &master->outbox, DG_ANYONE);
    /* Following one job up may change others, whose records are then out of date again. */
    while (dg_store_is_settled(master->store) && (node = dg_list_pop(&master->saved)))
        dg_live_follow_up(DG_OWNER(node, struct dg_live_job, change));
    if (!dg_store_is_settled(master->store) || !dg_list_is_empty(&master->unsaved) ||
        master->scheduler.has_news)
        dg_master_note_event(master);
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

void dg_master_note_event(struct dg_master *master)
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
    dg_master_note_event(master);
}

uint64_t dg_wall_clock(void)
{
    const time_t now = time(NULL);

    return now > 0 ? (uint64_t)now : 1;
}
