/* The life of one job: what each event means for it, and what its slaves are told. It does no I/O
 * and reads no clock. The first thing to go wrong decides its exit status and its reason. */
#ifndef DESKGRID_MASTER_JOB_H
#define DESKGRID_MASTER_JOB_H

#include "master/pool.h"
#include "protocol/message.h"

struct dg_job_sink {
    /* Returns 0, or -EMSGSIZE. */
    int (*to_slave)(void *context, const struct dg_pool_slave *slave,
                    const struct dg_message *message);
    void (*to_client)(void *context, const struct dg_message *message);
    void *context;
};

/* One slave's part. It is over, and its slots are free, when the slave has said <finished>, every
 * <exited> has come, and its outputs are safe; or when the slave is lost. */
struct dg_job_share {
    struct dg_pool_slave *slave;
    unsigned ranks, exits, exits_due;
    bool has_finished, is_collected, is_over;
};

struct dg_job_rank {
    struct dg_job_share *share;
    enum dg_job_state state;
    bool is_finalizing;
    struct dg_connection_views connections;
    struct dg_arena report; /* which holds them */
};

struct dg_job {
    /* The caller sets these, and zeroes the rest. */
    uint64_t id;
    const char *user;
    const struct dg_job_spec *spec;
    struct dg_job_sink sink;

    enum dg_job_state state;
    unsigned attempt;
    unsigned exit_status;
    char reason[640];
    bool is_cancelled, is_stopping;
    unsigned user_signal; /* the number of the first one passed on, or 0 */
    size_t unconfirmed_input;

    struct dg_arena arena;
    struct dg_job_rank *ranks;
    struct dg_job_share *shares;
    const char **cards;
    unsigned share_count, open_shares, joined, finalizing;
    const struct dg_job_rank *deserter; /* has exited without MPI_Init */
};

/* Takes a slot for each rank on slave_of[rank], and launches them. Ranks on different slaves get
 * the relay pass. */
void dg_job_start(struct dg_job *job, struct dg_pool_slave *const *slave_of,
                  const char *relay_pass);

/* NULL if the slave has no part in the job, or that is over. */
struct dg_job_share *dg_job_share_of(const struct dg_job *job, const struct dg_pool_slave *slave);

/* These ignore what is out of place. The first may take the message's arena. */
void dg_job_hear_slave(struct dg_job *job, struct dg_job_share *share, struct dg_message *message);
void dg_job_hear_client(struct dg_job *job, const struct dg_message *message);

/* After the share's <finished>: its outputs are safe or, with a `problem`, never will be. */
void dg_job_collected(struct dg_job *job, struct dg_job_share *share, const char *problem);

/* `cause` continues "the slave ...". */
void dg_job_lose_share(struct dg_job *job, struct dg_job_share *share, const char *cause);

/* These end a queued job at once, and a running one when its slaves have stopped it. */
void dg_job_fail(struct dg_job *job, unsigned exit_status, const char *format, ...) DG_PRINTF(3, 4);
void dg_job_cancel(struct dg_job *job, const char *reason);
/* Cancels it, and tells the slaves that its outputs are not wanted. */
void dg_job_abandon(struct dg_job *job);

bool dg_job_has_ended(const struct dg_job *job);

/* Points into the job and the arena. Returns 0 or -ENOMEM. */
int dg_job_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view);

void dg_job_free(struct dg_job *job);

#endif
