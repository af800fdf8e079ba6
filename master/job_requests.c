/* Requests about one job. Answers are built in the request's arena. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "master/internal.h"
#include "scheduler/why.h"

int dg_session_find_job(const struct dg_session *session, uint64_t id, struct dg_arena *arena,
                        struct dg_job_record *record, struct dg_error *error)
{
    const struct dg_live_job *live = dg_map_get(&session->master->jobs, id);
    const char *user = dg_session_user(session);
    int rc;

    if (live && live->is_recorded)
        rc = dg_live_view(live, arena, record) < 0 ? dg_error_no_memory(error) : 0;
    else
        rc = dg_store_load_job(session->master->store, id, arena, record, error);
    if (rc == -ENOENT || (rc == 0 && user && strcmp(record->view.user, user) != 0))
        return dg_error_set(error, -ENOENT, "there is no job %" PRIu64 "%s: see 'deskgrid jobs'",
                            id, user ? " of yours" : "");
    return rc;
}

int dg_session_find_stored_job(const struct dg_session *session, uint64_t id,
                               struct dg_arena *arena, struct dg_job_record *record,
                               struct dg_error *error)
{
    dg_master_catch_up(session->master);

    const int rc = dg_session_find_job(session, id, arena, record, error);
    if (rc < 0 || !dg_store_is_failing(session->master->store))
        return rc;
    return dg_store_load_job(session->master->store, id, arena, record, error);
}

static struct dg_texts explain(struct dg_master *master, uint64_t id, struct dg_arena *arena)
{
    const struct dg_live_job *live = dg_map_get(&master->jobs, id);
    const struct dg_job *job = dg_jobs_find(master, id);
    struct dg_texts reasons = {0};

    if (live && (dg_store_is_failing(master->store) || dg_deliveries_lack_room(live)))
        dg_texts_add(&reasons, arena,
                     "the master cannot store results: its disk is full or failing");
    if (!job)
        return reasons;
    if (!job->progress.staged)
        dg_texts_add(&reasons, arena, "its inputs are on their way to the master");
    else if (!job->is_ready)
        dg_texts_add(
            &reasons, arena,
            dg_arena_printf(arena, "it waits for job %" PRIu64 " to end", dg_live_blocker(live)));
    else
        dg_job_explain(job, arena, &reasons);
    return reasons;
}

static int tell_status(struct dg_session *session, uint64_t id, struct dg_error *error)
{
    struct dg_job_record record;
    struct dg_arena arena = {0};
    int rc = dg_session_find_stored_job(session, id, &arena, &record, error);

    if (rc == 0) {
        const struct dg_texts reasons = explain(session->master, id, &arena);

        record.view.waiting = reasons.count > 0 ? reasons.items[0] : NULL;
        rc = dg_session_reply(session, (struct dg_reply){.jobs = {&record.view, 1}}, error);
    }
    dg_arena_free(&arena);
    return rc;
}

int dg_on_status(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    return tell_status(session, message->job, error);
}

int dg_on_why(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    static const char *const unhindered[] = {
        [DG_JOB_QUEUED] = "it waits for nothing: it is about to start",
        [DG_JOB_RUNNING] = "it waits for nothing: it is running",
        [DG_JOB_DONE] = "it waits for nothing: it is done",
        [DG_JOB_FAILED] = "it waits for nothing: it has failed",
        [DG_JOB_CANCELLED] = "it waits for nothing: it was cancelled",
    };
    struct dg_arena *arena = &message->arena;
    struct dg_job_record record;
    const int rc = dg_session_find_stored_job(session, message->job, arena, &record, error);

    if (rc < 0)
        return rc;

    const struct dg_job_view *view = &record.view;
    struct dg_texts reasons = explain(session->master, message->job, arena);
    if (reasons.count == 0)
        dg_texts_add(&reasons, arena, unhindered[view->state]);
    if (view->reason && view->state != DG_JOB_RUNNING)
        dg_texts_add(&reasons, arena,
                     dg_arena_printf(arena, "%s%s",
                                     view->state == DG_JOB_QUEUED ? "before that, " : "",
                                     view->reason));
    return dg_session_reply(session, (struct dg_reply){.reasons = reasons}, error);
}

void dg_session_stop_waiting(struct dg_session *session)
{
    dg_list_remove(&session->waiting);
    dg_timer_stop(&session->patience);
}

static void answer_waiter(void *context)
{
    struct dg_session *session = context;
    struct dg_error error;

    dg_session_stop_waiting(session);
    if (tell_status(session, session->awaited_job, &error) < 0)
        dg_session_refuse(session, &error);
}

void dg_waiters_answer(struct dg_master *master, uint64_t job)
{
    DG_LIST_EACH (node, &master->waiters) {
        struct dg_session *session = DG_OWNER(node, struct dg_session, waiting);

        if (session->awaited_job == job)
            answer_waiter(session);
    }
}

int dg_on_wait(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    struct dg_job_record record;
    const int rc = dg_session_find_job(session, message->job, &message->arena, &record, error);

    if (rc < 0 || !dg_map_get(&master->jobs, message->job))
        return rc < 0 ? rc : tell_status(session, message->job, error);
    dg_session_stop_waiting(session);
    session->awaited_job = message->job;
    dg_list_append(&master->waiters, &session->waiting);
    if (message->wait.timeout_ms > 0)
        dg_timer_start(master->loop, &session->patience, message->wait.timeout_ms * DG_MS,
                       answer_waiter, session);
    return 0;
}

int dg_on_cancel(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = dg_jobs_find(session->master, message->job);
    struct dg_job_record record;
    struct dg_error reason;
    int rc = dg_session_find_job(session, message->job, &message->arena, &record, error);

    if (rc < 0)
        return rc;
    dg_error_set(&reason, 0, "%s has asked for that", session->member.name);
    if (job && message->cancel.discard && job->progress.attached)
        dg_live_abandon(dg_live(job));
    else if (job)
        dg_job_cancel(job, reason.text);
    if ((rc = dg_store_commit(session->master->store, true, error)) < 0)
        return dg_error_wrap(error, rc, "it will be cancelled once that can be stored");
    return dg_session_reply(session, (struct dg_reply){0}, error);
}

static int reopen(struct dg_master *master, uint64_t id, struct dg_live_job **live,
                  struct dg_error *error)
{
    int rc = dg_store_check_room(master->store, error);

    if (rc < 0 || (rc = dg_store_commit(master->store, false, error)) < 0)
        return rc;
    *live = dg_map_get(&master->jobs, id);
    if (*live && !dg_job_has_ended(&(*live)->job))
        return 0;
    if (*live)
        dg_live_finish(*live);
    return dg_live_restore(master, id, live, error);
}

int dg_on_retry(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    struct dg_live_job *live = NULL;
    struct dg_job_record record;
    int rc = dg_session_find_job(session, message->job, &message->arena, &record, error);

    if (rc < 0)
        return rc;

    const bool has_ended = record.view.state > DG_JOB_RUNNING;
    if (record.progress.attached)
        return dg_error_set(error, -EINVAL,
                            "job %" PRIu64 " was not submitted: use 'deskgrid run' again",
                            message->job);
    if (!has_ended && record.progress.stopping)
        return dg_error_set(error, -EAGAIN, "job %" PRIu64 " is still stopping: wait for it first",
                            message->job);
    if (record.view.state == DG_JOB_DONE || (!has_ended && record.view.failures.count == 0))
        return dg_session_reply(session, (struct dg_reply){0}, error);
    if ((rc = reopen(master, message->job, &live, error)) < 0)
        return rc;

    const unsigned count = dg_job_retry(&live->job);
    live->has_gaps_in_logs = false;
    dg_store_requeue_tasks(master->store, message->job, has_ended);
    dg_live_release(live);
    if ((rc = dg_store_commit(master->store, false, error)) < 0)
        return dg_error_wrap(error, rc, "it will be retried once that can be stored");
    if (dg_job_has_ended(&live->job))
        return dg_error_set(error, -ECANCELED,
                            "job %" PRIu64 " cannot run yet, since %s: retry that first",
                            message->job, live->job.reason);
    return dg_session_reply(session, (struct dg_reply){.count = count}, error);
}

int dg_on_remove(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    const uint64_t now_at = dg_wall_clock();
    const uint64_t age_s = message->remove.age_s;
    struct dg_job_record record = {0};
    int rc = 0;

    if (message->job == 0 && !message->remove.ended)
        return dg_error_set(error, -EINVAL, "<remove> needs a job, or ended=\"true\"");
    if (message->job != 0 && (rc = dg_session_find_stored_job(session, message->job,
                                                              &message->arena, &record, error)) < 0)
        return rc;
    /* The store may not know of a retry yet. */
    if (message->job != 0 &&
        (record.view.state <= DG_JOB_RUNNING || dg_jobs_find(master, message->job)))
        return dg_error_set(error, -EBUSY, "job %" PRIu64 " has not ended: cancel it first",
                            message->job);
    dg_master_take_turn(master); /* so that those who wait for these jobs are told first */
    rc = dg_store_remove_jobs(master->store, message->job, dg_session_user(session),
                              age_s == 0 ? UINT64_MAX : now_at - DG_MIN(age_s, now_at), error);
    if (rc < 0)
        return rc;
    dg_master_tidy(master);
    return dg_session_reply(session, (struct dg_reply){.count = (unsigned)rc}, error);
}
