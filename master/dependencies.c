/* Jobs that are to run after others. */
#include <errno.h>
#include <inttypes.h>

#include "master/internal.h"

/* Puts a job on the list of followers of one that it waits for. */
struct dg_tie {
    struct dg_list node;
    struct dg_live_job *follower;
};

int dg_live_make_ties(struct dg_live_job *live)
{
    dg_list_init(&live->followers);
    live->ties = dg_arena_array(&live->arena, live->spec.after.count, sizeof *live->ties);
    for (size_t i = 0; live->ties && i < live->spec.after.count; i++) {
        live->ties[i].follower = live;
        dg_list_init(&live->ties[i].node);
    }
    return live->ties ? 0 : -ENOMEM;
}

static void stop_waiting(struct dg_live_job *live)
{
    for (size_t i = 0; live->ties && i < live->spec.after.count; i++)
        dg_list_remove(&live->ties[i].node);
}

static void start_waiting(struct dg_live_job *live)
{
    for (size_t i = 0; i < live->spec.after.count; i++) {
        struct dg_live_job *earlier =
            dg_map_get(&live->master->jobs, live->spec.after.items[i].job);

        if (earlier)
            dg_list_append(&earlier->followers, &live->ties[i].node);
    }
}

uint64_t dg_live_blocker(const struct dg_live_job *live)
{
    for (size_t i = 0; i < live->spec.after.count; i++)
        if (dg_map_get(&live->master->jobs, live->spec.after.items[i].job))
            return live->spec.after.items[i].job;
    return 0;
}

static void cancel_after(struct dg_live_job *live, uint64_t earlier, enum dg_job_state state)
{
    struct dg_error reason;

    dg_error_set(&reason, 0, "it was to run after job %" PRIu64 ", which %s", earlier,
                 state == DG_JOB_CANCELLED ? "was cancelled" : "has failed");
    dg_job_cancel(&live->job, reason.text);
}

/* One that has been removed counts as done: had it not been, this job would have ended with it. */
static void cancel_after_failure(struct dg_live_job *live)
{
    for (size_t i = 0; i < live->spec.after.count; i++) {
        const uint64_t id = live->spec.after.items[i].job;
        struct dg_job_record record;
        struct dg_arena arena = {0};

        if (!dg_map_get(&live->master->jobs, id) &&
            dg_store_load_job(live->master->store, id, &arena, &record, NULL) == 0 &&
            record.view.state != DG_JOB_DONE)
            cancel_after(live, id, record.view.state);
        dg_arena_free(&arena);
    }
}

void dg_live_release(struct dg_live_job *live)
{
    stop_waiting(live);
    if (live->job.state == DG_JOB_QUEUED)
        cancel_after_failure(live);
    if (!live->job.progress.staged || dg_job_has_ended(&live->job))
        return;
    if (live->job.state == DG_JOB_QUEUED && dg_live_blocker(live) != 0)
        start_waiting(live);
    else
        dg_job_set_ready(&live->job);
}

/* It goes by the state that it is given, since the earlier job may be gone from the store. */
static void hear_of_end(struct dg_live_job *follower, uint64_t earlier, enum dg_job_state state)
{
    if (state != DG_JOB_DONE)
        cancel_after(follower, earlier, state);
    else if (dg_live_blocker(follower) == 0)
        dg_job_set_ready(&follower->job);
}

void dg_live_cut_ties(struct dg_live_job *live)
{
    stop_waiting(live);
    while (dg_list_pop(&live->followers))
        continue;
}

void dg_live_tell_followers(struct dg_live_job *live)
{
    for (struct dg_list *node; (node = dg_list_pop(&live->followers));)
        hear_of_end(DG_OWNER(node, struct dg_tie, node)->follower, live->job.id, live->job.state);
}
