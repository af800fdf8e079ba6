/* Starting the jobs that wait. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "master/run.h"

/* While the job was being placed, a slave may have gone, or come back with fewer slots. */
static bool still_fits(struct dg_pool_slave *const *slave_of, unsigned ranks)
{
    bool fits = true;

    for (unsigned i = 0; i < ranks; i++) {
        fits &= dg_slave_free_slots(slave_of[i]) > 0;
        slave_of[i]->used++;
    }
    for (unsigned i = 0; i < ranks; i++)
        slave_of[i]->used--;
    return fits;
}

static void fail_to_place(struct dg_job *job, const struct dg_error *error)
{
    dg_job_fail(job, error->code == -EINVAL ? 2 : 1, "its ranks cannot be placed: %s", error->text);
}

static void on_placed(void *context, struct dg_pool_slave *const *slave_of,
                      const struct dg_error *error)
{
    struct dg_master *master = context;
    struct dg_live_run *run = dg_map_get(&master->runs_by_id, master->placed_job);
    char pass[DG_PASS_SIZE] = "";

    master->placer = NULL;
    dg_queue_review(master);
    if (!run || run->job.state != DG_JOB_QUEUED)
        return;
    if (!master->is_private)
        dg_office_grant_relay(master->courier.office, run->job.id, pass);
    if (!slave_of)
        fail_to_place(&run->job, error);
    else if (still_fits(slave_of, run->spec.mpi.ranks))
        dg_job_start(&run->job, slave_of, pass);
    dg_run_follow_up(run);
}

static void place(struct dg_live_run *run)
{
    struct dg_master *master = run->master;
    struct dg_error error;

    if (master->placer)
        return;
    master->placed_job = run->job.id;
    if (dg_placer_start(&master->placer, master->loop, &master->survey, &run->spec, on_placed,
                        master, &error) < 0)
        fail_to_place(&run->job, &error);
}

static void judge(struct dg_live_run *run, struct dg_round *round)
{
    struct dg_job *job = &run->job;
    const unsigned ranks = run->spec.mpi.ranks;

    switch (dg_round_judge(round, ranks, !run->upload)) {
    case DG_START:
        place(run);
        break;
    case DG_WAIT:
        if (!run->upload && !run->knows_it_waits) {
            run->knows_it_waits = true;
            job->sink.to_client(run, &(struct dg_message){.type = DG_MSG_WAITING, .job = job->id});
        }
        break;
    case DG_TOO_LARGE:
        dg_job_fail(job, 1,
                    "it needs %u slot%s, but the whole pool has %" PRIu64 ": %sadd slaves (see "
                    "'deskgrid slaves')",
                    ranks, dg_plural(ranks), round->total,
                    round->total > 0 ? "ask for fewer ranks, or " : "");
        break;
    }
    dg_run_follow_up(run);
}

static void review(void *context)
{
    struct dg_master *master = context;
    struct dg_round round = dg_round_begin(&master->pool);

    if (master->is_private && master->pool.count == 0) /* its one slave is on its way */
        return;

    DG_LIST_EACH (node, &master->runs) {
        struct dg_live_run *run = DG_OWNER(node, struct dg_live_run, node);

        if (run->job.state == DG_JOB_QUEUED)
            judge(run, &round);
    }
}

void dg_queue_review(struct dg_master *master)
{
    if (!dg_timer_is_started(&master->schedule_timer))
        dg_timer_start(master->loop, &master->schedule_timer, 0, review, master);
}
