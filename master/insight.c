#include "master/insight.h"

#include <stdio.h>

#include "master/internal.h"

struct dg_loop *dg_master_loop(const struct dg_master *master)
{
    return master->loop;
}

struct dg_store *dg_master_store(const struct dg_master *master)
{
    return master->store;
}

const struct dg_surveyor *dg_master_surveyor(const struct dg_master *master)
{
    return &master->surveyor;
}

struct dg_master_figures dg_master_figures(const struct dg_master *master)
{
    struct dg_master_figures figures = {.totals = master->totals,
                                        .is_store_failing = dg_store_is_failing(master->store)};
    size_t cursor = 0;

    dg_office_stats(master->courier.office, &figures.drops);
    for (const struct dg_live_job *live; (live = dg_map_next(&master->jobs, &cursor));) {
        struct dg_arena arena = {0};
        struct dg_job_view view;

        if (live->is_recorded && !dg_job_has_ended(&live->job) &&
            dg_job_view(&live->job, &arena, &view) == 0) {
            figures.jobs[view.state == DG_JOB_RUNNING]++;
            figures.tasks[DG_JOB_QUEUED] += view.tasks.queued;
            figures.tasks[DG_JOB_RUNNING] += view.tasks.running;
        }
        dg_arena_free(&arena);
    }
    return figures;
}

void dg_master_set_http(struct dg_master *master, const char *address)
{
    snprintf(master->http, sizeof master->http, "%s", address);
}

int dg_master_find_job(struct dg_master *master, const struct dg_member *member, uint64_t id,
                       struct dg_arena *arena, struct dg_job_record *record, struct dg_error *error)
{
    const struct dg_session asker = {.master = master, .member = *member};

    return dg_session_find_job(&asker, id, arena, record, error);
}
