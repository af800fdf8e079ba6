#include "views/rates.h"

#include <stdlib.h>

#include "base/clock.h"

/* A rate goes back to the older of two marks. The newer replaces it after this time and this many
 * tasks, so that slow jobs have a steady rate too. */
#define MARK_INTERVAL_NS (5 * DG_SECOND)
enum {
    MARK_TASKS = 10,
};

struct mark {
    uint64_t at_ns;
    unsigned ended;
};

struct history {
    struct mark older, newer, last;
};

unsigned dg_ended_tasks(const struct dg_job_view *job)
{
    return DG_MIN(job->tasks.done + job->tasks.failed + job->tasks.cancelled, job->tasks.total);
}

static void advance(struct history *history, struct mark now)
{
    if (history->last.at_ns == 0 || now.ended < history->last.ended) /* as after a retry */
        history->older = history->newer = now;
    if (now.at_ns >= history->newer.at_ns + MARK_INTERVAL_NS &&
        now.ended >= history->newer.ended + MARK_TASKS) {
        history->older = history->newer;
        history->newer = now;
    }
    history->last = now;
}

void dg_rates_update(struct dg_rates *rates, const struct dg_job_views *jobs, uint64_t now_ns)
{
    struct dg_map kept = {0};

    for (size_t i = 0; i < jobs->count; i++) {
        const struct dg_job_view *job = &jobs->items[i];

        if (job->state != DG_JOB_RUNNING || dg_map_get(&kept, job->id))
            continue;

        struct history *history = dg_map_remove(&rates->by_job, job->id);
        if (!history)
            history = calloc(1, sizeof *history);
        if (history && dg_map_put(&kept, job->id, history) == 0)
            advance(history, (struct mark){now_ns, dg_ended_tasks(job)});
        else
            free(history);
    }
    dg_rates_free(rates);
    rates->by_job = kept;
}

double dg_rates_get(const struct dg_rates *rates, const struct dg_job_view *job, uint64_t now_s)
{
    const struct history *history = dg_map_get(&rates->by_job, job->id);

    if (!history)
        return 0;
    if (history->last.ended > history->older.ended && history->last.at_ns > history->older.at_ns)
        return (history->last.ended - history->older.ended) * (double)DG_SECOND /
               (double)(history->last.at_ns - history->older.at_ns);
    return job->started_at > 0 && now_s > job->started_at
               ? dg_ended_tasks(job) / (double)(now_s - job->started_at)
               : 0;
}

void dg_rates_free(struct dg_rates *rates)
{
    size_t cursor = 0;

    for (struct history *history; (history = dg_map_next(&rates->by_job, &cursor));)
        free(history);
    dg_map_free(&rates->by_job);
}
