/* Jobs that are `run`, and their clients. Such a job ends with its client's connection, unless it
 * is the master that has been away, or the job may restart and its client has only fallen silent:
 * then the client has a while to attach again. */
#include <errno.h>
#include <inttypes.h>

#include "master/internal.h"
#include "scheduler/gang.h"

#define CLIENT_PATIENCE_NS (30 * DG_SECOND)

void dg_live_tell_client(struct dg_job *job, const struct dg_message *message)
{
    struct dg_live_job *live = dg_live(job);

    if (live->client != DG_ANYONE)
        dg_courier_send(&live->master->courier, live->client, message);
    if (live->awaits_client_until_ns != 0)
        dg_mailbag_add(&live->for_client, DG_ANYONE, message);
}

static int list_outputs(struct dg_store *store, const struct dg_job_view *job,
                        struct dg_arena *arena, struct dg_buffer *files, struct dg_error *error)
{
    struct dg_reply page = {.more = true};
    int rc = 0;

    for (struct dg_task_query query = {0}; rc == 0 && page.more;) {
        page = (struct dg_reply){0};
        rc = dg_store_list_tasks(store, job, &query, arena, &page, error);
        for (size_t i = 0; i < page.tasks.count; i++) {
            const struct dg_files *outputs = &page.tasks.items[i].outputs;

            if (outputs->count > 0)
                dg_buffer_append(files, outputs->items, outputs->count * sizeof *outputs->items);
            query.from = page.tasks.items[i].task + 1;
        }
    }
    if (rc == 0 && files->size > DG_FILE_LIMIT * sizeof(struct dg_file))
        return dg_error_set(error, -E2BIG, "it has more than %d outputs: pack them in an archive",
                            DG_FILE_LIMIT);
    return rc == 0 && files->failed ? dg_error_no_memory(error) : rc;
}

void dg_tell_end(struct dg_master *master, dg_peer client, uint64_t id)
{
    struct dg_message message = {.type = DG_MSG_ENDED, .job = id};
    struct dg_job_record record = {0};
    struct dg_buffer files = {0};
    struct dg_arena arena = {0};
    struct dg_error error = {.text = "the list of its outputs is too long"};
    int rc = dg_store_load_job(master->store, id, &arena, &record, &error);

    if (rc == -ENOENT)
        dg_error_set(&error, rc, "it has been removed, and its outcome with it");
    if (rc == 0)
        rc = list_outputs(master->store, &record.view, &arena, &files, &error);
    message.ended = (struct dg_ended){record.view.state,
                                      record.view.exit_status,
                                      record.view.reason,
                                      {(void *)files.data, files.size / sizeof(struct dg_file)}};
    if (rc < 0 || dg_courier_send(&master->courier, client, &message) < 0) {
        message.ended = (struct dg_ended){DG_JOB_FAILED, 1, error.text, {0}};
        dg_courier_send(&master->courier, client, &message);
    }
    dg_buffer_free(&files);
    dg_arena_free(&arena);
}

void dg_live_await_client(struct dg_live_job *live)
{
    live->client = DG_ANYONE;
    live->awaits_client_until_ns = dg_now_ns() + CLIENT_PATIENCE_NS;
    live->master->awaits_clients = true;
}

void dg_runs_doubt_clients(struct dg_master *master)
{
    size_t cursor = 0;

    for (struct dg_live_job *live; (live = dg_map_next(&master->jobs, &cursor));) {
        if (live->client != DG_ANYONE) {
            live->awaits_client_until_ns = master->lenient_until_ns;
            master->awaits_clients = true;
        }
    }
}

static void trust_client(struct dg_live_job *live)
{
    live->awaits_client_until_ns = 0;
    dg_mailbag_free(&live->for_client);
    dg_job_changed(&live->job);
}

void dg_live_abandon(struct dg_live_job *live)
{
    live->client = DG_ANYONE;
    live->awaits_client_until_ns = 0;
    dg_mailbag_free(&live->for_client);
    if (!dg_job_has_ended(&live->job))
        dg_gang_abandon(&live->job);
    dg_deliveries_drop_of_job(live);
    dg_job_changed(&live->job);
}

static int resume(struct dg_live_job *live, struct dg_session *session, struct dg_error *error)
{
    if (dg_mailbag_has_lost(&live->for_client))
        return dg_error_set(
            error, -ENOMEM,
            "the master had no memory to keep the job's output while you were away: run it again");
    live->client = session->peer;
    live->awaits_client_until_ns = 0;
    dg_courier_empty(&live->master->courier, &live->for_client, session->peer);
    dg_gang_attach(&live->job);
    if (dg_job_has_ended(&live->job))
        dg_job_changed(&live->job);
    else if (!live->job.progress.staged)
        return dg_intake_begin(live, session, error);
    return 0;
}

int dg_session_attach(struct dg_session *session, uint64_t id, struct dg_error *error)
{
    struct dg_live_job *live = dg_map_get(&session->master->jobs, id);
    struct dg_job_record record;
    struct dg_arena arena = {0};
    const int rc = dg_session_find_job(session, id, &arena, &record, error);

    dg_arena_free(&arena);
    if (rc < 0)
        return rc;
    if (!record.progress.attached)
        return dg_error_set(error, -EINVAL, "job %" PRIu64 " was submitted: use 'deskgrid wait'",
                            id);
    if (!dg_session_is_client_of(session, id) &&
        dg_buffer_append(&session->runs, &id, sizeof id) < 0)
        return dg_error_no_memory(error);
    dg_session_send(session, &(struct dg_message){.type = DG_MSG_ACCEPTED, .job = id});
    if (live)
        return resume(live, session, error);
    dg_tell_end(session->master, session->peer, id);
    return 0;
}

int dg_on_attach(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    return dg_session_attach(session, message->job, error);
}

int dg_on_client_message(struct dg_session *session, struct dg_message *message,
                         struct dg_error *error)
{
    struct dg_job *job = dg_jobs_find(session->master, message->job);

    (void)error;
    if (job && dg_live(job)->client == session->peer)
        dg_gang_hear_client(job, message);
    return 0;
}

static bool is_removed(const struct dg_master *master, uint64_t id)
{
    struct dg_job_record record;
    struct dg_arena arena = {0};
    const int rc = dg_store_load_job(master->store, id, &arena, &record, NULL);

    dg_arena_free(&arena);
    return rc == -ENOENT;
}

void dg_session_leave_runs(struct dg_session *session, enum dg_departure departure)
{
    struct dg_master *master = session->master;
    const bool may_return = departure == DG_GONE_BRIEFLY;
    const uint64_t *ids = (const void *)session->runs.data;

    for (size_t i = 0; i < session->runs.size / sizeof *ids; i++) {
        struct dg_live_job *live = dg_map_get(&master->jobs, ids[i]);

        if (!live) { /* it has ended, and its outputs were kept for its clients */
            if ((!may_return || is_removed(master, ids[i])) &&
                !dg_run_has_client(master, ids[i], session))
                dg_vault_remove(&master->vault, ids[i]);
        } else if (live->client == session->peer) {
            if (may_return || (departure == DG_GONE_SILENT && live->spec.restart))
                dg_live_await_client(live);
            else
                dg_live_abandon(live);
        }
    }
    dg_buffer_free(&session->runs);
}

bool dg_session_is_client_of(const struct dg_session *session, uint64_t id)
{
    const uint64_t *ids = (const void *)session->runs.data;

    for (size_t i = 0; i < session->runs.size / sizeof *ids; i++)
        if (ids[i] == id)
            return true;
    return false;
}

bool dg_run_has_client(const struct dg_master *master, uint64_t id, const struct dg_session *but)
{
    size_t cursor = 0;

    for (const struct dg_session *session; (session = dg_map_next(&master->sessions, &cursor));)
        if (session != but && dg_session_is_client_of(session, id))
            return true;
    return false;
}

void dg_runs_tick(struct dg_master *master)
{
    const bool has_stalled = dg_master_has_stalled(master);
    size_t cursor = 0;

    if (!master->awaits_clients)
        return;
    master->awaits_clients = false;
    for (struct dg_live_job *live; (live = dg_map_next(&master->jobs, &cursor));) {
        if (live->awaits_client_until_ns == 0)
            continue;
        if (live->awaits_client_until_ns <= master->scheduler.now_ns && !has_stalled)
            (live->client == DG_ANYONE ? dg_live_abandon : trust_client)(live);
        else
            master->awaits_clients = true;
    }
}
