/* What the master's files share. They are the shell that does the I/O; the deciding is in
 * scheduler/, survey/ and doctor/.
 *
 * Events change the scheduler and gather changes for the store. After each batch of them comes a
 * turn: the scheduler hands out work, one commit stores it all, and only then is anyone told. */
#ifndef DESKGRID_MASTER_INTERNAL_H
#define DESKGRID_MASTER_INTERNAL_H

#include <deskgrid/udpsocket.h>

#include "master/beacon.h"
#include "master/insight.h"
#include "placer/placer.h"
#include "protocol/cache.h"
#include "protocol/courier.h"
#include "store/jobs.h"
#include "store/members.h"
#include "store/tasks.h"
#include "survey/surveyor.h"
#include "vault/uses.h"

#define DG_ADMIN_NAME "admin"

struct dg_master {
    struct dg_loop *loop;
    struct dg_courier courier;
    struct dg_beacon beacon;
    char advertised[DG_CARD_SIZE];
    struct dg_store *store;
    struct dg_cache *cache;
    struct dg_vault vault;
    int lock_fd;
    bool is_private, relays;
    struct dg_map sessions; /* by peer */
    struct dg_list waiters; /* sessions in a <wait> */

    struct dg_scheduler scheduler;
    struct dg_surveyor surveyor;
    struct dg_examination *examination; /* or NULL */
    struct dg_placer_sources placer_sources;
    struct dg_placer *placer; /* of the gang `placed_job`, or NULL */
    uint64_t placed_job;

    struct dg_map jobs; /* the live ones, by id */
    uint64_t last_job;
    struct dg_list unsaved; /* jobs that have changed since the last commit began */
    struct dg_list saved;   /* those that are to be followed up once it has succeeded */
    struct dg_list intakes;
    size_t untold_ends;       /* live jobs that have ended */
    bool awaits_clients;      /* some run may have `awaits_client_until_ns` */
    struct dg_mailbag outbox; /* to go after the next commit */

    struct dg_timer turn, tick, janitor, overview_timer;
    uint64_t ticks, ticked_ns;
    bool has_swept;            /* the vault, of the folders that the last start has left */
    uint64_t lenient_until_ns; /* after a stall, connections that end prove nothing */
    struct dg_office_stats logged_drops;
    struct dg_totals totals;
    char http[DG_ADDRESS_TEXT_SIZE]; /* where the dashboard listens, or "" */
};

/* A job that has not ended, or whose end has yet to be told. */
struct dg_live_job {
    struct dg_job job;
    struct dg_master *master;
    struct dg_job_spec spec;
    struct dg_arena arena;
    size_t weight;      /* that its user's account is charged with */
    const char *ticket; /* until a restart */
    uint64_t submitted_at, started_at, ended_at;
    bool is_recorded;
    struct dg_list change;    /* on the master's lists */
    struct dg_tie *ties;      /* one for each job that it is to run after */
    struct dg_list followers; /* the ties of those that wait for it */

    dg_peer client;                  /* of a job that is `run`, while it is there */
    uint64_t awaits_client_until_ns; /* or 0 */
    struct dg_mailbag for_client;    /* meanwhile */
    bool knows_of_full_disk;         /* the client has been told */

    struct dg_master_agent *agent; /* or NULL */
    struct dg_intake *intake;
    struct dg_list deliveries;
    struct dg_file_uses checkpoint_files;
    struct dg_audit *audit; /* or NULL */
    bool has_gaps_in_logs;  /* some were dropped since it was cancelled, or may have been */
};

struct dg_dry_run {
    struct dg_placer *placer; /* while it is under way */
    unsigned ranks;
    const char *warning;
};

/* How the other end of a connection has gone. */
enum dg_departure {
    DG_GONE_FOR_GOOD, /* it has shut down, or was dismissed */
    DG_GONE_SILENT,   /* only a run that may restart waits for it */
    DG_GONE_BRIEFLY,  /* it is dialling again, or it was the master that stood still */
};

/* One connection. */
struct dg_session {
    struct dg_master *master;
    dg_peer peer;
    struct dg_outlet outlet; /* takes the reply instead, in dg_master_answer */
    char key[DG_KEY_TEXT_SIZE];
    struct dg_member member;   /* with an id of 0 for a stranger */
    struct dg_timer dismissal; /* while this runs, nothing more is heard */

    struct dg_pool_slave *slave; /* once it has been welcomed */
    struct dg_list deliveries;
    size_t report_weight;  /* of those */
    struct dg_buffer runs; /* the ids of the jobs that it is the client of */
    uint64_t readable_job; /* the last whose files it was allowed */
    struct dg_list waiting;
    uint64_t awaited_job;
    struct dg_timer patience;
    struct dg_dry_run dry_run;
};

/* Handles one message. A failure is sent back as an <error>. */
typedef int dg_request(struct dg_session *session, struct dg_message *message,
                       struct dg_error *error);

static inline struct dg_live_job *dg_live(const struct dg_job *job)
{
    return DG_OWNER(job, struct dg_live_job, job);
}

/* master.c */
void dg_master_log_drops(struct dg_master *master);

/* effects.c */
extern const struct dg_effects dg_master_effects;

/* turn.c */
/* Before handling any event: updates the scheduler's time, and has a turn follow. */
void dg_master_note_event(struct dg_master *master);
/* Commits now, if it can, so that reading the store shows all. */
void dg_master_catch_up(struct dg_master *master);
/* Also tells of the ends of jobs, which frees them. */
void dg_master_take_turn(struct dg_master *master);
void dg_master_start_ticking(struct dg_master *master);
/* Has the rubbish of removed jobs cleared. */
void dg_master_tidy(struct dg_master *master);
/* Whether it has lately stood still, as when suspended. */
bool dg_master_has_stalled(const struct dg_master *master);

/* sessions.c */
extern const struct dg_courier_handler dg_session_handler;
/* An outlet, whose context is the session. */
void dg_session_send(void *context, const struct dg_message *message);
/* Sends a <reply>, unless it is too large. */
int dg_session_reply(struct dg_session *session, struct dg_reply reply, struct dg_error *error);
void dg_session_refuse(struct dg_session *session, const struct dg_error *error);
/* Sends the error, and drops the connection. -EEXIST is for one that its slave has replaced. */
void dg_session_dismiss(struct dg_session *session, const struct dg_error *error);
/* Drops the connection without a word, so that a slave dials again. */
void dg_session_hang_up(struct dg_session *session, const char *cause);
/* NULL for the admin, who sees everyone's jobs. */
const char *dg_session_user(const struct dg_session *session);
void dg_sessions_free(struct dg_master *master);

/* members.c */
dg_request dg_on_login, dg_on_invite, dg_on_members, dg_on_revoke;
/* Has the office know the members, and lets anyone dial it from then on. */
int dg_master_admit_members(struct dg_master *master, struct dg_error *error);
/* As dg_store_enrol, and tells the office. */
int dg_master_enrol(struct dg_master *master, const char *key, const char *secret,
                    struct dg_member *member, struct dg_error *error);
int dg_session_check_token(const struct dg_session *session, const char *secret, enum dg_role role,
                           struct dg_member *member, struct dg_error *error);

/* login_links.c */
dg_request dg_on_dashboard;

/* slaves.c */
dg_request dg_on_hello, dg_on_condition, dg_on_moved, dg_on_measured;
/* The slave's connection is over. `cause` continues "the slave ...". With `may_return`, its work is
 * kept for it for a while. */
void dg_session_lose_slave(struct dg_session *session, const char *cause, bool may_return);
/* For a slave that will never come back. */
void dg_master_retire(struct dg_master *master, struct dg_pool_slave *slave, const char *cause);
/* Gives all slaves that are away the time to come back. */
void dg_slaves_await(struct dg_master *master);
void dg_slaves_tick(struct dg_master *master);

/* listings.c */
dg_request dg_on_slaves, dg_on_latency, dg_on_usage, dg_on_jobs, dg_on_tasks, dg_on_logs;

/* job_requests.c */
dg_request dg_on_status, dg_on_why, dg_on_wait, dg_on_cancel, dg_on_retry, dg_on_remove;
/* The job as it is now, if the asker may see it. */
int dg_session_find_job(const struct dg_session *session, uint64_t id, struct dg_arena *arena,
                        struct dg_job_record *record, struct dg_error *error);
/* The same as it is on disk, so that it agrees with its tasks' records and confirms no more. */
int dg_session_find_stored_job(const struct dg_session *session, uint64_t id,
                               struct dg_arena *arena, struct dg_job_record *record,
                               struct dg_error *error);
void dg_session_stop_waiting(struct dg_session *session);
void dg_waiters_answer(struct dg_master *master, uint64_t job);

/* jobs.c */
/* Takes over the arena that holds the spec. NULL when memory runs out. */
struct dg_live_job *dg_live_open(struct dg_master *master, const struct dg_job_record *record,
                                 const struct dg_job_spec *spec, struct dg_arena *arena);
int dg_live_restore(struct dg_master *master, uint64_t id, struct dg_live_job **out,
                    struct dg_error *error);
void dg_live_free(struct dg_live_job *live);
int dg_live_view(const struct dg_live_job *live, struct dg_arena *arena,
                 struct dg_job_record *record);
void dg_live_save(struct dg_live_job *live);
/* Adds a checkpoint whose files are stored to the live job `context`. It takes over the arena. */
int dg_live_shelve(void *context, const struct dg_checkpoint *checkpoint, struct dg_arena *arena);
/* After what it has saved is committed. This may free it. */
void dg_live_follow_up(struct dg_live_job *live);
/* Its end is on disk: tells those who wait for that, and frees it. */
void dg_live_finish(struct dg_live_job *live);
/* For the store to call before each commit, with the master. */
void dg_jobs_save_changed(void *context);
/* NULL unless it is live and has not ended. */
struct dg_job *dg_jobs_find(void *master, uint64_t id);
int dg_jobs_restore(struct dg_master *master, struct dg_error *error);
void dg_jobs_free(struct dg_master *master);

/* dependencies.c */
int dg_live_make_ties(struct dg_live_job *live);
void dg_live_cut_ties(struct dg_live_job *live);
/* Lets it run if its inputs are stored, once the jobs before it are done. */
void dg_live_release(struct dg_live_job *live);
/* The first of those that is still live, or 0. */
uint64_t dg_live_blocker(const struct dg_live_job *live);
/* It has ended: those that wait for it are released, or cancelled. */
void dg_live_tell_followers(struct dg_live_job *live);

/* intake.c */
dg_request dg_on_submit, dg_on_run;
/* Gets the job's inputs from the session, and stores them. */
int dg_intake_begin(struct dg_live_job *live, struct dg_session *session, struct dg_error *error);
void dg_intake_hear(struct dg_session *session, const struct dg_message *chunk);
void dg_intake_free(struct dg_live_job *live);
void dg_intakes_lose_client(struct dg_session *session);

/* dry_run.c */
dg_request dg_on_dry_run;

/* runs.c: jobs that are `run`, and their clients. */
dg_request dg_on_attach, dg_on_client_message;
int dg_session_attach(struct dg_session *session, uint64_t id, struct dg_error *error);
void dg_live_tell_client(struct dg_job *job, const struct dg_message *message);
void dg_tell_end(struct dg_master *master, dg_peer client, uint64_t id);
void dg_live_await_client(struct dg_live_job *live);
/* After a stall, clients may have hung up unnoticed. Until that would have shown, what they are
 * told is also kept for them, and their jobs' ends wait. */
void dg_runs_doubt_clients(struct dg_master *master);
void dg_live_abandon(struct dg_live_job *live);
void dg_session_leave_runs(struct dg_session *session, enum dg_departure departure);
bool dg_session_is_client_of(const struct dg_session *session, uint64_t id);
/* Whether a session other than `but` has attached to the job, and may want its outputs. */
bool dg_run_has_client(const struct dg_master *master, uint64_t id, const struct dg_session *but);
void dg_runs_tick(struct dg_master *master);

/* reports.c: what slaves say about jobs. */
dg_request dg_on_output, dg_on_gang_message;
/* A report is a <results>, <checkpoint> or <finished>. This gives each of its lists of files in
 * turn, and then NULL. */
struct dg_files *dg_report_files(struct dg_message *report, size_t number);
/* Empties the lists that are not wanted, and checks the rest. */
int dg_report_sift(const struct dg_live_job *live, const struct dg_pool_slave *slave,
                   struct dg_message *report, struct dg_error *error);
/* Once its files are stored or, with a `problem`, some never will be. */
void dg_report_accept(struct dg_session *session, struct dg_message *report, const char *problem);

/* deliveries.c: getting the files of those reports. */
dg_request dg_on_delivery;
void dg_delivery_hear(struct dg_session *session, const struct dg_message *chunk);
void dg_deliveries_drop_of_session(struct dg_session *session);
bool dg_deliveries_lack_room(const struct dg_live_job *live);
/* The reports are accepted without the files that have not come. */
void dg_deliveries_drop_of_job(struct dg_live_job *live);

/* tuning.c */
dg_request dg_on_tune, dg_on_digest;
void dg_live_save_profile(const struct dg_live_job *live);
/* Accepts NULL. */
void dg_master_agent_free(struct dg_master_agent *agent);

/* examination.c */
dg_request dg_on_doctor, dg_on_ping, dg_on_tried;
/* Accepts NULL. */
void dg_examination_free(struct dg_examination *exam);

/* audit.c */
/* Checks the job's copy of the file with that valid hash, and fails the job if it is unsound. */
void dg_audit_begin(struct dg_live_job *live, const char *hash);
void dg_audit_free(struct dg_live_job *live);

/* files.c */
dg_request dg_on_fetch, dg_on_chunk, dg_on_mismatch;

#endif
