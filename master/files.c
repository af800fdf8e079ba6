/* Serving a job's files to those who have a part in it. */
#include <unistd.h>

#include "master/internal.h"
#include "protocol/hash.h"

enum {
    UNSOUND_LIMIT = 3, /* a single mishap may be the slave's */
};

static void note_unsound(struct dg_job *job)
{
    if (++dg_live(job)->unsound_inputs == UNSOUND_LIMIT)
        dg_job_fail(job, 1,
                    "one of its files is missing or damaged at the master: submit it again");
}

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
        dg_session_find_job(session, message->job, &message->arena, &record, NULL) == 0)
        session->readable_job = message->job;
    return session->readable_job == message->job;
}

static bool find_file(const struct dg_master *master, const struct dg_message *fetch,
                      char path[PATH_MAX])
{
    for (int is_checkpoint = 0; is_checkpoint < 2; is_checkpoint++)
        if (dg_vault_path((struct dg_drawer){&master->vault, fetch->job, is_checkpoint},
                          fetch->fetch.hash, path, NULL) == 0 &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

int dg_on_fetch(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = job_of_slave(session, message->job);
    const bool is_allowed = dg_hash_is_valid(message->fetch.hash) &&
                            (session->slave ? job != NULL : is_users_job(session, message));
    char path[PATH_MAX];
    const bool is_there = is_allowed && find_file(session->master, message, path);

    (void)error;
    if (job && is_allowed && !is_there && message->fetch.offset == 0)
        note_unsound(job);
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
    if (job) {
        dg_cache_doubt(session->master->cache, message->mismatch.hash);
        note_unsound(job);
    }
    return 0;
}
