/* What the master's files share. They are the shell that does the I/O; the deciding is in pool.c,
 * survey.c and job.c. */
#ifndef DESKGRID_MASTER_INTERNAL_H
#define DESKGRID_MASTER_INTERNAL_H

#include "master/database.h"
#include "master/job.h"
#include "master/master.h"
#include "master/placer.h"
#include "protocol/cache.h"
#include "protocol/courier.h"

#define DG_ADMIN_NAME "admin"

struct dg_master {
    struct dg_loop *loop;
    struct dg_courier courier;
    struct dg_database *database;
    struct dg_cache *cache;
    int lock_fd;
    bool is_private;
    struct dg_map sessions; /* by peer */
    struct dg_timer drop_timer;
    struct dg_office_stats logged_drops;

    struct dg_pool pool;
    struct dg_survey survey;
    struct dg_timer roll_call, survey_timer;

    struct dg_list runs; /* oldest first */
    struct dg_map runs_by_id;
    struct dg_placer *placer;
    uint64_t placed_job;
    struct dg_timer schedule_timer;
};

/* One connection. */
struct dg_session {
    struct dg_master *master;
    dg_peer peer;
    char key[DG_KEY_TEXT_SIZE];
    struct dg_member member;     /* with an id of 0 for a stranger */
    struct dg_pool_slave *slave; /* once it has been welcomed */
    struct dg_timer dismissal;   /* while this runs, nothing more is heard */
};

/* Handles one message. A failure is sent back as an <error>. */
typedef int dg_request(struct dg_session *session, struct dg_message *message,
                       struct dg_error *error);

/* master.c: counts the slave's slots as part of the pool for a while longer. */
void dg_master_await(struct dg_master *master, struct dg_pool_slave *slave);

/* sessions.c */
extern const struct dg_courier_handler dg_session_handler;
/* Sends a <reply>, unless it is too large. */
int dg_session_reply(struct dg_session *session, struct dg_reply reply, struct dg_error *error);
/* Sends the error, and drops the connection. -EEXIST is for one that its slave has replaced. */
void dg_session_dismiss(struct dg_session *session, const struct dg_error *error);
void dg_sessions_free(struct dg_master *master);

/* members.c */
dg_request dg_on_login, dg_on_invite, dg_on_hello, dg_on_moved, dg_on_measured;
/* `cause` continues "the slave ...". */
void dg_master_lose_slave(struct dg_master *master, struct dg_pool_slave *slave, const char *cause);

/* listings.c */
dg_request dg_on_slaves, dg_on_latency, dg_on_jobs, dg_on_status, dg_on_cancel;

/* runs.c */
dg_request dg_on_run, dg_on_job_message;
/* NULL unless the job's client is still there, or the job has not ended. */
struct dg_job *dg_runs_find(const struct dg_master *master, uint64_t id);
void dg_runs_cancel(struct dg_job *job, const char *reason);
/* Cancels a job whose client has gone, and collects no more of its outputs. */
void dg_runs_abandon(struct dg_job *job);
void dg_runs_lose_slave(struct dg_master *master, const struct dg_pool_slave *slave,
                        const char *cause);
void dg_runs_lose_client(struct dg_master *master, dg_peer client);
void dg_runs_free(struct dg_master *master);

/* queue.c: looks for a job to start, in the loop's next turn. */
void dg_queue_review(struct dg_master *master);

#endif
