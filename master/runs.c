/* Taking jobs in, moving their files, and passing their messages to job.c. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/log.h"
#include "master/run.h"

enum {
    RUN_LIMIT = 1024,
};

static void to_client(void *context, const struct dg_message *message)
{
    const struct dg_live_run *run = context;

    if (run->client != DG_ANYONE)
        dg_courier_send(&run->master->courier, run->client, message);
}

static int to_slave(void *context, const struct dg_pool_slave *slave,
                    const struct dg_message *message)
{
    const struct dg_live_run *run = context;

    if (slave->presence != DG_PRESENT)
        return 0;
    return dg_courier_send(&run->master->courier, slave->peer, message);
}

static void to_session(void *context, const struct dg_message *message)
{
    const struct dg_session *session = context;

    dg_courier_send(&session->master->courier, session->peer, message);
}

static void to_collected_slave(void *context, const struct dg_message *message)
{
    const struct dg_collection *collection = context;

    dg_courier_send(&collection->master->courier, collection->slave, message);
}

static void free_run(struct dg_live_run *run)
{
    for (unsigned i = 0; run->collections && i < run->job.share_count; i++) {
        dg_download_free(run->collections[i].download);
        dg_holding_release(&run->collections[i].holding);
        dg_arena_free(&run->collections[i].arena);
    }
    dg_timer_stop(&run->check_timer);
    dg_download_free(run->upload);
    dg_holding_release(&run->inputs);
    dg_holding_release(&run->kept_outputs);
    dg_map_remove(&run->master->runs_by_id, run->job.id);
    dg_list_remove(&run->node);
    dg_job_free(&run->job);
    dg_arena_free(&run->arena);
    free(run);
}

static int save(struct dg_live_run *run, struct dg_error *error)
{
    struct dg_arena arena = {0};
    struct dg_job_view view;
    const int rc = dg_job_view(&run->job, &arena, &view) < 0
                       ? dg_error_no_memory(error)
                       : dg_database_save_job(run->master->database, &view, error);

    if (rc == 0)
        run->job.id = view.id;
    dg_arena_free(&arena);
    return rc;
}

static void report_end(struct dg_live_run *run)
{
    const struct dg_job *job = &run->job;
    struct dg_message ended = {
        .type = DG_MSG_ENDED,
        .job = job->id,
        .ended = {job->state, job->exit_status, job->exit_status ? job->reason : NULL,
                  run->outputs},
    };
    struct dg_error error;

    run->is_reported = true;
    dg_timer_stop(&run->check_timer);
    dg_download_free(run->upload);
    run->upload = NULL;
    dg_holding_release(&run->inputs);
    if (save(run, &error) < 0)
        dg_log_error(&error);
    if (run->client != DG_ANYONE &&
        dg_courier_send(&run->master->courier, run->client, &ended) < 0) {
        ended.ended =
            (struct dg_ended){DG_JOB_FAILED, 1, "the list of its outputs is too long", {0}};
        to_client(run, &ended);
    }
    dg_queue_review(run->master);
}

void dg_run_follow_up(struct dg_live_run *run)
{
    if (dg_job_has_ended(&run->job) && !run->is_reported)
        report_end(run);
    if (run->is_reported && run->client == DG_ANYONE)
        free_run(run);
}

static void step_upload(struct dg_live_run *run, const struct dg_message *chunk)
{
    struct dg_error error;
    const int rc = dg_download_step(run->upload, chunk, &error);

    if (rc == -EINPROGRESS)
        return;
    dg_download_free(run->upload);
    run->upload = NULL;
    if (rc < 0)
        dg_job_fail(&run->job, 1, "%s", error.text);
    dg_queue_review(run->master);
}

static void begin_upload(void *context)
{
    struct dg_live_run *run = context;
    struct dg_cache *cache = run->master->cache;
    struct dg_error error;

    if (!dg_cache_check(cache, &run->spec, &run->check_step))
        dg_timer_start(run->master->loop, &run->check_timer, 0, begin_upload, run);
    else if (dg_cache_hold(cache, &run->inputs, &run->spec.libraries, run->upload, &error) < 0 ||
             dg_cache_hold(cache, &run->inputs, &run->spec.files, run->upload, &error) < 0)
        dg_job_fail(&run->job, 1, "%s", error.text);
    else
        step_upload(run, NULL);
    dg_run_follow_up(run);
}

static int admit(struct dg_live_run *run, struct dg_error *error)
{
    struct dg_master *master = run->master;
    int rc = dg_check_job(&run->spec, error);

    if (rc < 0 ||
        (run->spec.placement && (rc = dg_place_check_method(run->spec.placement, error)) < 0))
        return rc;
    if (master->runs_by_id.count >= RUN_LIMIT)
        return dg_error_set(error, -EAGAIN, "the master has %d jobs already: try again later",
                            RUN_LIMIT);
    if ((rc = save(run, error)) < 0)
        return rc;
    run->upload = dg_download_new(run->job.id, (struct dg_outlet){to_client, run});
    if (!run->upload || dg_map_put(&master->runs_by_id, run->job.id, run) < 0)
        return dg_error_no_memory(error);
    return 0;
}

int dg_on_run(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_live_run *run = malloc(sizeof *run);

    if (!run)
        return dg_error_no_memory(error);
    *run = (struct dg_live_run){
        .master = session->master,
        .client = session->peer,
        .job = {.user = run->user, .spec = &run->spec, .sink = {to_slave, to_client, run}},
        .spec = message->run.spec,
        .arena = dg_arena_take(&message->arena),
    };
    memcpy(run->user, session->member.name, sizeof run->user);
    dg_list_append(&session->master->runs, &run->node);

    const int rc = admit(run, error);
    if (rc < 0) {
        free_run(run);
        return rc;
    }
    to_client(run, &(struct dg_message){.type = DG_MSG_ACCEPTED, .job = run->job.id});
    dg_queue_review(run->master);
    begin_upload(run);
    return 0;
}

/* Adds a share's outputs, which are all here now, to those that the client may fetch. */
static int keep_outputs(struct dg_live_run *run, struct dg_collection *collection,
                        struct dg_error *error)
{
    struct dg_files *outputs = &run->outputs;

    if (outputs->count + collection->files.count > DG_FILE_LIMIT)
        return dg_error_set(error, -E2BIG, "there are more than %d: pack them in an archive",
                            DG_FILE_LIMIT);
    for (size_t i = 0; i < collection->files.count; i++) {
        struct dg_file *items =
            dg_arena_extend(&run->arena, outputs->items, outputs->count, sizeof *items);

        if (!items)
            return dg_error_no_memory(error);
        items[outputs->count++] = collection->files.items[i];
        outputs->items = items;
    }
    return dg_cache_hold(run->master->cache, &run->kept_outputs, &collection->files,
                         collection->download, error);
}

static void step_collection(struct dg_live_run *run, struct dg_job_share *share,
                            const struct dg_message *chunk)
{
    struct dg_collection *collection =
        run->collections ? &run->collections[share - run->job.shares] : NULL;
    struct dg_error error;

    if (!collection || !collection->download)
        return;

    int rc = dg_download_step(collection->download, chunk, &error);
    if (rc == -EINPROGRESS)
        return;
    if (rc == 0)
        rc = keep_outputs(run, collection, &error);
    dg_download_free(collection->download);
    collection->download = NULL;
    dg_job_collected(&run->job, share, rc < 0 ? error.text : NULL);
}

static int check_outputs(const struct dg_job *job, const struct dg_job_share *share,
                         const struct dg_files *files, struct dg_error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct dg_file *file = &files->items[i];

        if (!file->hash || file->rank >= job->spec->mpi.ranks ||
            job->ranks[file->rank].share != share)
            return dg_error_set(error, -EINVAL, "%s is no file of this slave's ranks", file->path);
    }
    return dg_check_files(files, error);
}

static int begin_collection(struct dg_live_run *run, struct dg_job_share *share,
                            struct dg_message *finished, struct dg_error *error)
{
    if (!run->collections)
        run->collections =
            dg_arena_array(&run->arena, run->job.share_count, sizeof *run->collections);
    if (!run->collections)
        return dg_error_no_memory(error);

    struct dg_collection *collection = &run->collections[share - run->job.shares];
    *collection = (struct dg_collection){
        .master = run->master,
        .slave = share->slave->peer,
        .download =
            dg_download_new(run->job.id, (struct dg_outlet){to_collected_slave, collection}),
        .files = finished->finished.outputs,
        .arena = dg_arena_take(&finished->arena),
    };
    if (!collection->download)
        return dg_error_no_memory(error);

    const int rc = check_outputs(&run->job, share, &collection->files, error);
    return rc < 0 ? rc
                  : dg_cache_hold(run->master->cache, &collection->holding, &collection->files,
                                  collection->download, error);
}

static void hear_slave(struct dg_live_run *run, struct dg_session *session,
                       struct dg_message *message)
{
    struct dg_job_share *share = dg_job_share_of(&run->job, session->slave);
    struct dg_error error;

    if (!share)
        return;

    const bool had_finished = share->has_finished;
    if (message->type == DG_MSG_FETCH)
        dg_holding_serve(&run->inputs, message, (struct dg_outlet){to_session, session});
    else if (message->type == DG_MSG_CHUNK)
        step_collection(run, share, message);
    else if (message->type == DG_MSG_MISMATCH)
        dg_holding_doubt(&run->inputs, message->mismatch.hash);
    else
        dg_job_hear_slave(&run->job, share, message);

    if (share->has_finished && !had_finished && !share->is_collected) {
        if (run->client == DG_ANYONE)
            dg_job_collected(&run->job, share, NULL);
        else if (begin_collection(run, share, message, &error) < 0)
            dg_job_collected(&run->job, share, error.text);
        else
            step_collection(run, share, NULL);
    }
    if (share->is_over)
        dg_queue_review(run->master);
}

static void hear_client(struct dg_live_run *run, const struct dg_message *message)
{
    if (message->type == DG_MSG_FETCH)
        dg_holding_serve(&run->kept_outputs, message, (struct dg_outlet){to_client, run});
    else if (message->type == DG_MSG_CHUNK && run->upload)
        step_upload(run, message);
    else if (message->type == DG_MSG_MISMATCH)
        dg_holding_doubt(&run->kept_outputs, message->mismatch.hash);
    else
        dg_job_hear_client(&run->job, message);
}

/* What comes for a job that has ended, or from someone who has no part in it, is ignored. */
int dg_on_job_message(struct dg_session *session, struct dg_message *message,
                      struct dg_error *error)
{
    struct dg_live_run *run = dg_map_get(&session->master->runs_by_id, message->job);

    (void)error;
    if (!run)
        return 0;
    if (session->slave)
        hear_slave(run, session, message);
    else if (session->peer == run->client)
        hear_client(run, message);
    dg_run_follow_up(run);
    return 0;
}

struct dg_job *dg_runs_find(const struct dg_master *master, uint64_t id)
{
    struct dg_live_run *run = dg_map_get(&master->runs_by_id, id);

    return run ? &run->job : NULL;
}

void dg_runs_cancel(struct dg_job *job, const char *reason)
{
    dg_job_cancel(job, reason);
    dg_run_follow_up(DG_OWNER(job, struct dg_live_run, job));
}

void dg_runs_lose_slave(struct dg_master *master, const struct dg_pool_slave *slave,
                        const char *cause)
{
    DG_LIST_EACH (node, &master->runs) {
        struct dg_live_run *run = DG_OWNER(node, struct dg_live_run, node);
        struct dg_job_share *share = dg_job_share_of(&run->job, slave);

        if (share) {
            dg_job_lose_share(&run->job, share, cause);
            dg_run_follow_up(run);
        }
    }
}

void dg_runs_abandon(struct dg_job *job)
{
    struct dg_live_run *run = DG_OWNER(job, struct dg_live_run, job);

    run->client = DG_ANYONE;
    dg_job_abandon(&run->job);
    for (unsigned i = 0; i < run->job.share_count; i++) {
        struct dg_job_share *share = &run->job.shares[i];

        if (share->has_finished && !share->is_collected && !share->is_over) {
            dg_download_free(run->collections[i].download);
            run->collections[i].download = NULL;
            dg_job_collected(&run->job, share, NULL);
        }
    }
    dg_queue_review(run->master);
    dg_run_follow_up(run);
}

void dg_runs_lose_client(struct dg_master *master, dg_peer client)
{
    DG_LIST_EACH (node, &master->runs) {
        struct dg_live_run *run = DG_OWNER(node, struct dg_live_run, node);

        if (run->client == client)
            dg_runs_abandon(&run->job);
    }
}

void dg_runs_free(struct dg_master *master)
{
    DG_LIST_EACH (node, &master->runs)
        free_run(DG_OWNER(node, struct dg_live_run, node));
    dg_map_free(&master->runs_by_id);
}
