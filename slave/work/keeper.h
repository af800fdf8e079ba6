/* A keeper is the process that looks after a gang's ranks on a slave, or after one seat of a bag.
 * It is the ancestor and subreaper of all that they start, and it does the slow work on their
 * files. However it ends, it kills them first. If its slave has hung up or died, it also removes
 * the job's folder; otherwise other keepers and the shelf still need that. */
#ifndef DESKGRID_SLAVE_WORK_KEEPER_H
#define DESKGRID_SLAVE_WORK_KEEPER_H

#include "work/lines.h"
#include "work/output.h"

/* Ranks that are told to end get a moment to say their last words. */
#define DG_LAST_WORDS_NS (200 * DG_MS)
/* How long a helper, such as the tee of `exec > >(tee log)`, may go on writing after its task. */
#define DG_LINGER_NS (500 * DG_MS)
/* How often a keeper looks at what gives it no event. */
#define DG_POLL_NS (2 * DG_MS)

struct dg_keeper {
    struct dg_loop loop;
    struct dg_channel slave;
    struct dg_output_window window;
    struct dg_message site_message, order; /* the order is a <launch> or a <brief> */
    const struct dg_site *site;
    const struct dg_job_spec *spec;
    struct dg_sandbox *sandbox;
    struct dg_lines lines;
    bool is_furnished, is_frozen;
    uint64_t frozen_ns, changed_ns; /* in all, before it was last frozen or thawed; and when */
    /* Its own: */
    const struct dg_duty *duty;
    void *part;
    struct dg_watch signals;
    bool takes_job_folder;
};

/* What a keeper does for a gang, or for a bag. */
struct dg_duty {
    void *(*open)(struct dg_keeper *keeper); /* NULL when memory runs out */
    void (*handle)(void *part, struct dg_message *message);
    void (*reaped)(void *part, pid_t pid, int status);
    void (*thawed)(void *part);
    void (*close)(void *part); /* its processes have been killed */
};

extern const struct dg_duty dg_crew_duty, dg_seat_duty;

/* Returns the status to exit with. */
int dg_keeper_run(void);

/* Before the first workspace: makes what the job's tasks share. Does nothing a second time. */
int dg_keeper_furnish(struct dg_keeper *keeper, struct dg_error *error);

/* A clock that stands still while the work is frozen. */
uint64_t dg_keeper_now_ns(const struct dg_keeper *keeper);

/* Tells the tasks that listen of an eviction, and thaws all. Returns how long they have. */
uint64_t dg_keeper_warn(struct dg_keeper *keeper);

/* How long to wait for so many milliseconds, or at least for some of them. */
static inline uint64_t dg_wait_ns(uint64_t ms)
{
    return DG_MIN(ms, UINT32_MAX) * DG_MS;
}

/* Writes "ran for more than its time limit of ...". */
void dg_describe_overrun(uint64_t limit_ms, struct dg_error *why);

#endif
