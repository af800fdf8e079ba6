/* Answers to questions about the pool and its jobs. They are built in the request's arena. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "master/internal.h"
#include "protocol/cards.h"
#include "scheduler/bag.h"

/* So that the answer fits in one message. */
enum {
    LATENCY_LIMIT = 65536,
    LABEL_LIMIT = 65536,
};

static enum dg_slave_state state_of(const struct dg_pool_slave *slave)
{
    if (slave->presence != DG_PRESENT)
        return DG_SLAVE_LOST;
    if (*slave->owner_sign)
        return DG_SLAVE_OWNED;
    return slave->used.slots > 0 ? DG_SLAVE_BUSY : DG_SLAVE_IDLE;
}

static struct dg_slave_view view_slave(const struct dg_pool_slave *slave, uint64_t now_ns)
{
    const uint64_t benched_ns = slave->benched_until_ns - DG_MIN(slave->benched_until_ns, now_ns);

    return (struct dg_slave_view){
        .name = slave->name,
        .state = state_of(slave),
        .slots = slave->slots,
        .used = slave->used.slots,
        .dedicated = slave->dedicated,
        .addresses = dg_card_addresses(slave->card),
        .owner_sign = state_of(slave) == DG_SLAVE_OWNED ? slave->owner_sign : NULL,
        .sandbox = slave->machine.sandbox,
        .os = slave->machine.os,
        .arch = slave->machine.arch,
        .release = slave->machine.release,
        .memory = slave->machine.memory,
        .disk = slave->disk,
        .speed = slave->machine.speed,
        .load = slave->load,
        .kb_per_s = slave->kb_per_s,
        .benched_s = (unsigned)((benched_ns + DG_SECOND - 1) / DG_SECOND),
        .labels = slave->machine.labels,
    };
}

static int by_name(const void *one, const void *other)
{
    return strverscmp(((const struct dg_slave_view *)one)->name,
                      ((const struct dg_slave_view *)other)->name);
}

static int by_ends(const void *one, const void *other)
{
    const struct dg_latency_view *a = one;
    const struct dg_latency_view *b = other;
    const int order = strverscmp(a->from, b->from);

    return order ? order : strverscmp(a->to, b->to);
}

/* If there are too many, each slave keeps an equal share. Returns a warning, or NULL. */
static const char *thin_out_labels(const struct dg_slave_views *views)
{
    size_t labels = 0;

    for (size_t i = 0; i < views->count; i++)
        labels += views->items[i].labels.count;
    if (labels <= LABEL_LIMIT)
        return NULL;
    for (struct dg_slave_view *view = views->items; view < views->items + views->count; view++)
        view->labels.count = DG_MIN(view->labels.count, LABEL_LIMIT / views->count);
    return "the slaves have too many labels for one list, so only the first of each are shown";
}

int dg_on_slaves(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_pool *pool = &session->master->scheduler.pool;
    struct dg_slave_views views = {
        dg_arena_array(&message->arena, pool->count, sizeof *views.items), 0};

    if (!views.items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];

        if (dg_slave_is_listed(slave))
            views.items[views.count++] = view_slave(slave, session->master->scheduler.now_ns);
    }
    qsort(views.items, views.count, sizeof *views.items, by_name);

    const struct dg_reply reply = {.warning = thin_out_labels(&views), .slaves = views};
    return dg_session_reply(session, reply, error);
}

static void view_legs(const struct dg_pool *pool, const struct dg_post *post, size_t limit,
                      struct dg_latency_views *views)
{
    for (const struct dg_leg *leg = post->legs; leg < post->legs + DG_MIN(post->leg_count, limit);
         leg++)
        if (leg->samples > 0 && pool->slaves[leg->to]->presence == DG_PRESENT)
            views->items[views->count++] = (struct dg_latency_view){
                post->slave->name, pool->slaves[leg->to]->name, (leg->rtt_ns + DG_US - 1) / DG_US,
                leg->samples, leg->kb_per_s};
}

int dg_on_latency(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_survey *survey = &session->master->surveyor.survey;
    const struct dg_pool *pool = survey->pool;
    const size_t each = DG_MIN(LATENCY_LIMIT / DG_MAX(survey->present, 1), DG_SURVEY_LEGS);
    struct dg_latency_views views = {
        dg_arena_array(&message->arena, each * survey->present, sizeof *views.items), 0};
    const char *warning = NULL;

    if (!views.items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < pool->count && views.count + each <= each * survey->present; i++) {
        const struct dg_post *post = dg_survey_post(survey, i);

        if (pool->slaves[i]->presence != DG_PRESENT || !post)
            continue;
        view_legs(pool, post, each, &views);
        if (post->leg_count > each)
            warning =
                "the pool is too large for one list, so only some pairs of each slave are shown";
    }
    qsort(views.items, views.count, sizeof *views.items, by_ends);
    return dg_session_reply(session, (struct dg_reply){.warning = warning, .latencies = views},
                            error);
}

int dg_on_usage(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_reply reply = {0};

    dg_master_catch_up(session->master);

    const int rc = dg_store_list_usage(session->master->store, dg_session_user(session),
                                       &message->arena, &reply.usage, error);
    if (reply.usage.count > DG_USAGE_LISTED) {
        reply.usage.count = DG_USAGE_LISTED;
        reply.warning = "there are too many rows for one list, so some are left out: the table "
                        "'usage' in the master's master.db has them all";
    }
    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

static size_t count_details(const struct dg_job_view *view)
{
    size_t count = view->ranks.count + view->failures.count;

    for (size_t i = 0; i < view->ranks.count; i++)
        count += view->ranks.items[i].connections.count;
    return count;
}

int dg_on_jobs(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    struct dg_job_views views = {0};
    size_t details = 0;

    dg_master_catch_up(master);

    const int rc = dg_store_list_jobs(master->store, dg_session_user(session), message->jobs.limit,
                                      &message->arena, &views, error);
    for (size_t i = views.count; rc == 0 && i-- > 0;) {
        struct dg_job_view *view = &views.items[i];
        const struct dg_live_job *live = dg_map_get(&master->jobs, view->id);
        struct dg_job_record record;

        if (live && !dg_store_is_failing(master->store) &&
            dg_live_view(live, &message->arena, &record) == 0)
            *view = record.view;
        for (size_t rank = 0; message->jobs.limit > 0 && rank < view->ranks.count; rank++)
            view->ranks.items[rank].connections.count = 0;
        details += count_details(view);
        if (details > DG_DETAILS_LISTED)
            view->ranks.count = view->failures.count = 0;
    }
    return rc < 0 ? rc : dg_session_reply(session, (struct dg_reply){.jobs = views}, error);
}

int dg_on_tasks(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job_record record;
    struct dg_reply reply = {0};
    int rc = dg_session_find_stored_job(session, message->job, &message->arena, &record, error);

    if (rc == 0)
        rc = dg_store_list_tasks(session->master->store, &record.view, &message->tasks,
                                 &message->arena, &reply, error);
    if (rc == 0 && record.progress.attached) /* its outputs have gone to its client */
        for (size_t i = 0; i < reply.tasks.count; i++)
            reply.tasks.items[i].outputs.count = 0;
    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

static bool has_task(const struct dg_job *job, unsigned task)
{
    return job->bag ? dg_array_next(&job->bag->array, task) == task : task < job->spec->mpi.ranks;
}

int dg_on_logs(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_job *job = dg_jobs_find(session->master, message->job);
    const struct dg_log_query *query = &message->logs;
    struct dg_job_record record;
    struct dg_reply reply = {0};
    int rc = dg_session_find_stored_job(session, message->job, &message->arena, &record, error);

    if (rc == 0 && record.progress.attached)
        return dg_error_set(error, -EINVAL,
                            "job %" PRIu64 " has no logs: its output went to 'deskgrid run'",
                            message->job);
    if (rc == 0)
        rc = dg_store_list_logs(session->master->store, &record.view, query, &message->arena,
                                &reply, error);
    if (rc == 0 && query->only && !(job && has_task(job, query->task)))
        return dg_error_set(error, -EINVAL, "job %" PRIu64 " has no task %u%s", message->job,
                            query->task,
                            job || record.view.state == DG_JOB_DONE ? "" : " that has run");
    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}
