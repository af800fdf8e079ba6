/* Who runs what, and where. This folder does no I/O and reads no clock: its caller reports events,
 * keeps `now_ns` current, and carries out the effects.
 *
 * Slots go to the user who has had the least of them lately, and there to the job of the highest
 * priority: gangs first, then the oldest. Nothing that runs is stopped to make room. */
#ifndef DESKGRID_SCHEDULER_SCHEDULER_H
#define DESKGRID_SCHEDULER_SCHEDULER_H

#include "scheduler/job.h"
#include "scheduler/policy.h"

#define DG_TICK_NS DG_SECOND

/* A slave that a job may use, and for how many of its tasks it has room now. */
struct dg_opening {
    struct dg_pool_slave *slave;
    unsigned room;
};

struct dg_charge {
    uint64_t tasks, cpu_us, slot_us;
};

/* None of these may call back into the scheduler. */
struct dg_effects {
    /* To be sent in order, once all that was saved before is on disk. Returns 0, or -EMSGSIZE. */
    int (*to_slave)(void *context, const struct dg_pool_slave *slave,
                    const struct dg_message *message);
    void (*to_client)(struct dg_job *job, const struct dg_message *message);
    /* Its view and progress are to be saved. Once it has ended, it can be freed. */
    void (*changed)(struct dg_job *job);
    void (*save_task)(struct dg_job *job, const struct dg_task_record *record);
    void (*drop_checkpoint)(struct dg_job *job, const struct dg_checkpoint *checkpoint);
    void (*charge)(struct dg_job *job, const struct dg_pool_slave *slave, struct dg_charge charge);
    void (*benched)(const struct dg_pool_slave *slave);
    /* Fills in the hosts and tables of a gang that runs, or leaves them out. */
    void (*describe_network)(const struct dg_job *job, struct dg_arena *arena,
                             struct dg_cards *network);
    /* The openings, which live only for the call, suffice for the gang. Answer with
     * dg_scheduler_placed unless this fails, even if the job is freed meanwhile. */
    int (*place)(struct dg_job *job, const struct dg_opening *openings, size_t count,
                 struct dg_error *error);
    /* From where the job came to each opening. Only DG_POLICY_LEAST_DISTANCE asks. */
    void (*describe_distances)(const struct dg_job *job, const struct dg_opening *openings,
                               size_t count, uint64_t *distances_ns);
};

struct dg_scheduler {
    const struct dg_effects *effects;
    void *context;
    uint64_t now_ns;
    enum dg_policy policy;
    bool is_growing;   /* slaves are on their way, so no gang is too large */
    bool is_surveying; /* first latencies are on their way, which ranks should be told */
    struct dg_pool pool;
    struct dg_list accounts;
    struct dg_list gangs;      /* that are under way */
    struct dg_list watched;    /* gangs that may have nothing to wait for */
    struct dg_list hungry;     /* stints to be fed in the next review */
    struct dg_job *first_gang; /* for which slots are being gathered, or which is being placed */
    unsigned queued_gangs;
    bool is_placing;
    bool has_news;    /* the order of the jobs, or the pool, has changed since the last review */
    uint64_t epoch;   /* counts such reviews */
    uint64_t reviews; /* counts all */
    struct dg_buffer open;
};

void dg_scheduler_init(struct dg_scheduler *scheduler, const struct dg_effects *effects,
                       void *context);
/* After all jobs. */
void dg_scheduler_free(struct dg_scheduler *scheduler);

/* Hands out what is free. Call it after each batch of events. */
void dg_scheduler_review(struct dg_scheduler *scheduler);

/* Every DG_TICK_NS. It may grant units, so a review must follow before any event does. */
void dg_scheduler_tick(struct dg_scheduler *scheduler);

/* `slave_of` has a slave for each rank. Without it, or if the pool has changed too much, the gang
 * stays queued. `job` is NULL if it is gone. */
void dg_scheduler_placed(struct dg_scheduler *scheduler, struct dg_job *job,
                         struct dg_pool_slave *const *slave_of, const char *relay_pass);

/* The slave has been described and welcomed. What it was given and no longer has goes to others,
 * and what it has and should not is ended. `find` gives the unended job of an id, or NULL. */
void dg_scheduler_welcome(struct dg_scheduler *scheduler, struct dg_pool_slave *slave,
                          const struct dg_hello *hello,
                          struct dg_job *(*find)(void *context, uint64_t id));

/* Clears `is_surveying`, and lets the ranks that have waited for that go on. */
void dg_scheduler_surveyed(struct dg_scheduler *scheduler);

/* Its condition has changed. */
void dg_scheduler_notice(struct dg_scheduler *scheduler, struct dg_pool_slave *slave);

/* Its work goes to others. `cause` continues "the slave ...". */
void dg_scheduler_lose(struct dg_scheduler *scheduler, struct dg_pool_slave *slave,
                       const char *cause);

#endif
