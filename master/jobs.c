/* The life of a job at the master: in memory from its coming, or a restart, until its end is told.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "master/internal.h"
#include "placer/traffic.h"
#include "protocol/weight.h"
#include "scheduler/bag.h"

enum {
    RECORDS_AT_ONCE = 8192,
};

struct dg_live_job *dg_live_open(struct dg_master *master, const struct dg_job_record *record,
                                 const struct dg_job_spec *spec, struct dg_arena *arena)
{
    const struct dg_job_view *view = &record->view;
    struct dg_live_job *live = malloc(sizeof *live);

    if (!live)
        return NULL;
    *live = (struct dg_live_job){
        .job = {.id = view->id, .spec = &live->spec, .progress = record->progress},
        .master = master,
        .spec = *spec,
        .arena = dg_arena_take(arena),
        .submitted_at = view->submitted_at,
        .started_at = view->started_at,
        .has_gaps_in_logs = record->progress.cancelled,
    };
    dg_list_init(&live->change);
    dg_list_init(&live->deliveries);
    if (dg_live_make_ties(live) < 0 || dg_job_open(&live->job, &master->scheduler, view) < 0 ||
        dg_map_put(&master->jobs, view->id, live) < 0) {
        dg_live_free(live);
        return NULL;
    }
    live->weight = sizeof *live + dg_record_weight(&dg_job_spec_schema, spec);
    live->job.account->job_weight += live->weight;
    live->job.account->job_count++;
    return live;
}

void dg_live_free(struct dg_live_job *live)
{
    if (live->weight > 0) {
        live->job.account->job_weight -= live->weight;
        live->job.account->job_count--;
    }
    live->master->untold_ends -= live->ended_at != 0;
    dg_intake_free(live);
    dg_audit_free(live);
    dg_deliveries_drop_of_job(live);
    dg_map_remove(&live->master->jobs, live->job.id);
    dg_list_remove(&live->change);
    dg_live_cut_ties(live);
    dg_mailbag_free(&live->for_client);
    dg_file_uses_free(&live->checkpoint_files);
    dg_master_agent_free(live->agent);
    dg_job_free(&live->job);
    dg_arena_free(&live->arena);
    free(live);
}

int dg_live_shelve(void *context, const struct dg_checkpoint *checkpoint, struct dg_arena *arena)
{
    struct dg_live_job *live = context;
    const int rc = dg_file_uses_add(&live->checkpoint_files, &checkpoint->files);

    return rc < 0 ? rc : dg_shelf_add(&live->job, checkpoint, arena);
}

static int restore_work(struct dg_live_job *live, struct dg_error *error)
{
    struct dg_store *store = live->master->store;
    struct dg_job *job = &live->job;
    int rc = 0;

    if (job->state == DG_JOB_RUNNING)
        rc = dg_store_restore_tasks(store, job, DG_JOB_RUNNING, 0, UINT_MAX, error);
    if (job->state == DG_JOB_RUNNING && job->gang && rc >= 0 && rc != (int)live->spec.mpi.ranks)
        return dg_error_set(error, -EIO, "the master's database lacks some of its ranks");
    return rc < 0 ? rc : dg_store_restore_checkpoints(store, job->id, dg_live_shelve, live, error);
}

int dg_live_restore(struct dg_master *master, uint64_t id, struct dg_live_job **out,
                    struct dg_error *error)
{
    struct dg_live_job *live = NULL;
    struct dg_job_record record;
    struct dg_job_spec spec = {0};
    struct dg_arena arena = {0};
    int rc = dg_store_load_job(master->store, id, &arena, &record, error);

    if (rc == 0)
        rc = dg_store_load_spec(master->store, id, &arena, &spec, error);
    if (rc == -ENOENT)
        rc = dg_error_set(error, -EIO, "the master's database lacks its description");
    if (rc == 0 && !(live = dg_live_open(master, &record, &spec, &arena)))
        rc = dg_error_no_memory(error);
    dg_arena_free(&arena);
    if (live && (rc = restore_work(live, error)) >= 0) {
        live->is_recorded = true;
        *out = live;
        return 0;
    }
    if (live)
        dg_live_free(live);
    return dg_error_wrap(error, rc, "cannot go on with job %" PRIu64, id);
}

int dg_live_view(const struct dg_live_job *live, struct dg_arena *arena,
                 struct dg_job_record *record)
{
    const int rc = dg_job_view(&live->job, arena, &record->view);

    record->progress = live->job.progress;
    record->view.submitted_at = live->submitted_at;
    record->view.started_at = live->started_at;
    record->view.ended_at = live->ended_at;
    return rc;
}

void dg_live_save(struct dg_live_job *live)
{
    struct dg_job_record record;
    struct dg_arena arena = {0};

    /* Its end is saved once. It may have been removed since, and must not come back. */
    if (live->ended_at != 0)
        return;
    if (live->job.state == DG_JOB_RUNNING && live->started_at == 0)
        live->started_at = dg_wall_clock();
    if (dg_job_has_ended(&live->job)) {
        live->ended_at = dg_wall_clock();
        live->master->untold_ends++;
        live->master->totals.ended_jobs[live->job.state]++;
        if (!live->master->is_private) {
            dg_record_traffic(live->master->store, &live->job);
            dg_live_save_profile(live);
        }
    }
    dg_live_view(live, &arena, &record); /* short of memory, it lacks only the list of ranks */
    dg_store_save_job(live->master->store, &record);
    dg_arena_free(&arena);
}

void dg_jobs_save_changed(void *context)
{
    struct dg_master *master = context;

    for (struct dg_list *node; (node = dg_list_pop(&master->unsaved));) {
        struct dg_live_job *live = DG_OWNER(node, struct dg_live_job, change);

        if (live->is_recorded) {
            dg_live_save(live);
            dg_list_append(&master->saved, node);
        }
    }
}

struct dg_job *dg_jobs_find(void *master, uint64_t id)
{
    struct dg_live_job *live = dg_map_get(&((struct dg_master *)master)->jobs, id);

    return live && live->is_recorded && !dg_job_has_ended(&live->job) ? &live->job : NULL;
}

static void load_queued_tasks(struct dg_live_job *live)
{
    struct dg_job *job = &live->job;
    struct dg_error error;
    int rows = 1;

    while (rows > 0 && dg_bag_wants_records(job))
        rows = dg_store_restore_tasks(live->master->store, job, DG_JOB_QUEUED,
                                      job->bag->next_record, RECORDS_AT_ONCE, &error);
    if (rows <= 0)
        dg_job_fail(job, 1, "%s", rows < 0 ? error.text : "the master's database lacks some tasks");
    dg_master_note_event(live->master);
}

void dg_live_follow_up(struct dg_live_job *live)
{
    struct dg_master *master = live->master;
    const uint64_t id = live->job.id;

    dg_file_uses_collect(&live->checkpoint_files, (struct dg_job_folder){&master->vault, id, true});
    if (dg_bag_wants_records(&live->job))
        load_queued_tasks(live);
    else if (dg_job_has_ended(&live->job) && live->awaits_client_until_ns == 0)
        dg_live_finish(live);
}

void dg_live_finish(struct dg_live_job *live)
{
    struct dg_master *master = live->master;
    const uint64_t id = live->job.id;

    dg_map_remove(&master->jobs, id); /* from here on it holds up no follower */
    dg_live_tell_followers(live);
    if (live->client != DG_ANYONE)
        dg_tell_end(master, live->client, id);

    const bool has_no_client = live->job.progress.attached && live->client == DG_ANYONE;
    dg_live_free(live);
    if (has_no_client) /* nobody is left to want its outputs */
        dg_vault_remove(&master->vault, id);
    dg_waiters_answer(master, id);
}

/* Otherwise it could be neither waited for, nor cancelled, nor removed. */
static void fail_in_store(struct dg_store *store, uint64_t id, const char *reason)
{
    struct dg_job_record record;
    struct dg_job_view *view = &record.view;
    struct dg_arena arena = {0};

    if (dg_store_load_job(store, id, &arena, &record, NULL) == 0) {
        view->state = DG_JOB_FAILED;
        view->exit_status = 1;
        view->reason = reason;
        view->ended_at = dg_wall_clock();
        view->frozen = view->cancelling = false;
        view->ranks.count = 0;
        view->tasks.failed += view->tasks.queued + view->tasks.running;
        view->tasks.queued = view->tasks.running = 0;
        dg_store_save_job(store, &record);
    }
    dg_arena_free(&arena);
}

int dg_jobs_restore(struct dg_master *master, struct dg_error *error)
{
    int rc = dg_store_last_job(master->store, &master->last_job, error);

    for (uint64_t id = 0;
         rc == 0 && (rc = dg_store_next_unended(master->store, &id, error)) == 0;) {
        struct dg_live_job *live;
        const int restored = dg_live_restore(master, id, &live, error);

        if (restored == -ENOMEM)
            return restored;
        if (restored < 0) { /* the other jobs should not suffer for it */
            dg_log_error(error);
            fail_in_store(master->store, id, error->text);
            continue;
        }
        if (live->job.progress.attached)
            dg_live_await_client(live);
        dg_list_remove(&live->change);
        dg_list_append(&master->saved, &live->change);
        dg_live_release(live);
    }
    return rc == -ENOENT ? 0 : rc;
}

void dg_jobs_free(struct dg_master *master)
{
    DG_LIST_EACH (of_user, &master->scheduler.accounts) {
        const struct dg_list *jobs = &DG_OWNER(of_user, struct dg_account, node)->jobs;

        /* Newest first, so that little moves up in the queue. */
        for (struct dg_list *node = jobs->previous, *older; node != jobs; node = older) {
            older = node->previous;
            dg_live_free(dg_live(DG_OWNER(node, struct dg_job, node)));
        }
    }
    for (size_t cursor = 0; master->jobs.count > 0; cursor = 0)
        dg_live_free(dg_map_next(&master->jobs, &cursor));
    dg_map_free(&master->jobs);
}
