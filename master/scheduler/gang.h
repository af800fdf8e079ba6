/* A job whose ranks run together. The first thing to go wrong in an attempt decides its status and
 * its reason, and whether another follows. Every message of a slave may come twice. */
#ifndef DESKGRID_SCHEDULER_GANG_H
#define DESKGRID_SCHEDULER_GANG_H

#include "scheduler/scheduler.h"

/* One slave's part. It is over, and its slots are free, when the slave has said <finished> and
 * every <exited> has come; or when the slave is lost. */
struct dg_share {
    struct dg_pool_slave *slave;
    unsigned ranks, exits;
    bool has_finished, is_over;
    bool is_frozen; /* by its own owner */
    bool is_held;   /* it has been told to wait for another's */
    struct dg_finished finished;
    struct dg_arena arena; /* which holds that */
};

struct dg_rank {
    struct dg_share *share;
    enum dg_job_state state;
    unsigned exit_status;
    bool is_finalizing, has_exited;
    struct dg_connection_views connections;
    struct dg_flows flows;
    struct dg_arena connection_arena, flow_arena;
};

/* How many ranks the pool has room for, once other work has ended. */
struct dg_gang_room {
    uint64_t after_bags, after_all;
};

/* Why the last search for its sub-network has given none. */
enum dg_subnet_refusal {
    DG_NOT_REFUSED,
    DG_NO_SUBNET,
    DG_SEARCH_TIMED_OUT,
};

struct dg_gang {
    struct dg_job *job;
    struct dg_list node; /* while an attempt is under way */
    unsigned attempt;
    unsigned user_signal; /* the number of the first one passed on, or 0 */

    /* While it is queued: */
    struct dg_gang_room room;
    uint64_t room_epoch;
    bool is_gathering, knows_it_waits;
    enum dg_subnet_refusal refusal;
    unsigned time_outs;
    uint64_t put_off_until_ns;
    bool looks_ahead;     /* its next search takes in the busy slaves too */
    struct dg_map sought; /* the slaves that such a search has found, by id: it waits for those */

    /* Of the last attempt: */
    struct dg_arena arena;
    struct dg_rank *ranks;
    struct dg_share *shares;
    const char **cards;
    struct dg_cards network;
    bool is_introduced;
    unsigned share_count, open_shares, joined, finalizing;
    struct dg_rank *deserter; /* has exited without MPI_Init */
    size_t unconfirmed_input;
    uint64_t thawed_ns; /* when it was last known to be frozen */
};

/* gang.c: attempts. */

int dg_gang_open(struct dg_job *job, const struct dg_job_view *saved);
void dg_gang_free(struct dg_job *job);
int dg_gang_restore_rank(struct dg_job *job, const struct dg_task_record *record);
bool dg_gang_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit);

/* Takes the slots and launches the ranks, if there is still room for them. Ranks on different
 * slaves get the relay pass. */
void dg_gang_start(struct dg_job *job, struct dg_pool_slave *const *slave_of,
                   const char *relay_pass);

/* NULL if the slave has no part in the attempt, or that is over. */
struct dg_share *dg_gang_share_of(const struct dg_job *job, const struct dg_pool_slave *slave);

/* This may end the attempt, and the job. */
void dg_gang_close_share(struct dg_job *job, struct dg_share *share);

/* gang_failures.c: what goes wrong. */

enum dg_blame {
    DG_BLAME_PROGRAM, /* uses up a retry */
    DG_BLAME_MACHINE, /* costs nothing, up to DG_FAULT_LIMIT times */
    DG_BLAME_NOBODY,  /* a slave is lost or owned, or cannot load the program */
    DG_BLAME_FINAL,
};

/* Notes a failure, unless the attempt has one, but leaves it to the caller to stop the attempt. */
void dg_gang_blame(struct dg_job *job, struct dg_rank *rank, enum dg_blame blame,
                   unsigned exit_status, const char *format, ...) DG_PRINTF(5, 6);
void dg_gang_stop(struct dg_job *job, bool is_eviction);

/* A rank to name when a whole share is in trouble: one that still runs, if there is one. */
struct dg_rank *dg_gang_rank_to_name(const struct dg_job *job, const struct dg_share *share);

void dg_gang_give_up(struct dg_job *job, unsigned exit_status, const char *reason, bool is_cancel);
/* Its client has gone: cancels it, and tells the slaves that its outputs are not wanted. */
void dg_gang_abandon(struct dg_job *job);

/* The state that it would end in now. */
enum dg_job_state dg_gang_final_state(const struct dg_job *job);

/* gang_tell.c: messages and views. */

int dg_gang_tell(const struct dg_job *job, const struct dg_share *share, struct dg_message message);
void dg_gang_tell_all(const struct dg_job *job, struct dg_message message);
void dg_gang_tell_client(struct dg_job *job, struct dg_message message);
void dg_gang_tell_started(struct dg_job *job);
int dg_gang_launch(const struct dg_job *job, const struct dg_share *share, const char *relay_pass);
/* Once the ranks are introduced. */
struct dg_message dg_gang_cards(const struct dg_job *job);
int dg_gang_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view);

/* gang_queue.c: before an attempt. */

/* When it starts, or ends without that. */
void dg_gang_leave_queue(struct dg_job *job);

/* Fails it if it can never start, and otherwise tells its client that it waits. */
void dg_gang_review_queued(struct dg_job *job);

/* Lets other jobs pass it for a while: the longer, the more time its search has taken. */
void dg_gang_put_off(struct dg_job *job, enum dg_subnet_refusal refusal, uint64_t search_ns);
/* A search that has looked ahead has found these slaves. */
void dg_gang_seek(struct dg_job *job, struct dg_pool_slave *const *slave_of);
/* NULL for DG_NOT_REFUSED. */
const char *dg_refusal_text(enum dg_subnet_refusal refusal);

/* gang_presence.c: slaves and clients that come and go. */

/* These do nothing if the slave has no part in it. `cause` continues "the slave ...". */
void dg_gang_lose(struct dg_job *job, const struct dg_pool_slave *slave, const char *cause);
void dg_gang_notice(struct dg_job *job, const struct dg_pool_slave *slave);

/* The slave has come back with that attempt. Returns whether it is to keep it. */
bool dg_gang_resume(struct dg_job *job, const struct dg_pool_slave *slave, unsigned attempt);

/* A client has come back: has it told what it may have missed. */
void dg_gang_attach(struct dg_job *job);

/* gang_events.c: what the messages mean. These ignore what is out of place. */

/* May take the message's arena. The files of a <finished> must be stored. */
void dg_gang_hear_slave(struct dg_job *job, const struct dg_pool_slave *slave,
                        struct dg_message *message);
void dg_gang_hear_client(struct dg_job *job, const struct dg_message *message);

/* Sends the ranks each other's cards, once: when all have joined, and no survey is awaited. */
void dg_gang_introduce(struct dg_job *job);

#endif
