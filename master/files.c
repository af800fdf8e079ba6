/* Serving a job's files to those who have a part in it. */
#include "master/internal.h"
#include "protocol/hash.h"

/* The job, if the session is a slave that works on it. */
static struct dg_job *job_of_slave(const struct dg_session *session, uint64_t id)
{
    struct dg_job *job = session->slave ? dg_jobs_find(session->master, id) : NULL;

    return job && dg_job_involves(job, session->slave) ? job : NULL;
}

static bool is_users_job(struct dg_session *session, struct dg_message *message)
{
    struct dg_job_record record;

    if (session->readable_job != message->job &&
        (dg_session_is_client_of(session, message->job) ||
         dg_session_find_job(session, message->job, &message->arena, &record, NULL) == 0))
        session->readable_job = message->job;
    return session->readable_job == message->job;
}

int dg_on_fetch(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = job_of_slave(session, message->job);
    const bool is_allowed = dg_hash_is_valid(message->fetch.hash) &&
                            (session->slave ? job != NULL : is_users_job(session, message));
    char path[PATH_MAX];
    const bool is_there = is_allowed && dg_vault_find(&session->master->vault, message->job,
                                                      message->fetch.hash, path);

    (void)error;
    if (job && is_allowed && !is_there && message->fetch.offset == 0)
        dg_audit_begin(dg_live(job), message->fetch.hash);
    dg_serve_fetch(message, is_there ? path : NULL, (struct dg_outlet){dg_session_send, session});
    return 0;
}

int dg_on_chunk(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    (void)error;
    (session->slave ? dg_delivery_hear : dg_intake_hear)(session, message);
    return 0;
}

int dg_on_mismatch(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = job_of_slave(session, message->job);

    (void)error;
    if (job && dg_hash_is_valid(message->mismatch.hash))
        dg_audit_begin(dg_live(job), message->mismatch.hash);
    return 0;
}
