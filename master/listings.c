/* Answers to questions about the pool and its jobs. They are built in the request's arena. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "master/internal.h"
#include "protocol/home.h"

/* So that the answer fits in one message. */
enum {
    LATENCY_LIMIT = 65536,
    DETAIL_LIMIT = 32768, /* ranks and connections in a list of jobs */
};

static enum dg_slave_state state_of(const struct dg_pool_slave *slave)
{
    if (slave->presence != DG_PRESENT)
        return DG_SLAVE_LOST;
    return slave->used > 0 ? DG_SLAVE_BUSY : DG_SLAVE_IDLE;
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

int dg_on_slaves(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_pool *pool = &session->master->pool;
    struct dg_slave_views views = {
        dg_arena_array(&message->arena, pool->count, sizeof *views.items), 0};

    if (!views.items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];

        if (*slave->name)
            views.items[views.count++] = (struct dg_slave_view){
                .name = slave->name,
                .state = state_of(slave),
                .slots = slave->slots,
                .used = slave->used,
                .dedicated = slave->dedicated,
                .addresses = dg_card_addresses(slave->card),
            };
    }
    qsort(views.items, views.count, sizeof *views.items, by_name);
    return dg_session_reply(session, (struct dg_reply){.slaves = views}, error);
}

int dg_on_latency(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_survey *survey = &session->master->survey;
    const struct dg_pool *pool = survey->pool;
    const size_t room = DG_MIN(survey->legs.count, LATENCY_LIMIT);
    struct dg_latency_views views = {dg_arena_array(&message->arena, room, sizeof *views.items), 0};

    if (!views.items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < pool->count * pool->count && views.count < room; i++) {
        const struct dg_leg *leg =
            dg_survey_leg(survey, pool->slaves[i / pool->count], pool->slaves[i % pool->count]);

        if (leg && leg->from->presence == DG_PRESENT && leg->to->presence == DG_PRESENT)
            views.items[views.count++] = (struct dg_latency_view){
                leg->from->name, leg->to->name, (leg->rtt_ns + DG_US - 1) / DG_US, leg->samples};
    }
    qsort(views.items, views.count, sizeof *views.items, by_ends);
    return dg_session_reply(session, (struct dg_reply){.latencies = views}, error);
}

static void mark_cut_short(struct dg_job_view *view)
{
    view->state = DG_JOB_FAILED;
    view->exit_status = 1;
    view->reason = "the master stopped before the job ended";
    view->tasks = (struct dg_task_counts){.total = view->tasks.total, .failed = view->tasks.total};
}

static size_t count_details(const struct dg_job_view *view)
{
    size_t count = view->ranks.count;

    for (size_t i = 0; i < view->ranks.count; i++)
        count += view->ranks.items[i].connections.count;
    return count;
}

/* Lists the job `id`, or for 0 all recent ones, as far as the asker may see them. */
static int list_jobs(const struct dg_session *session, uint64_t id, struct dg_arena *arena,
                     struct dg_job_views *views, struct dg_error *error)
{
    const char *user = session->member.role == DG_ROLE_ADMIN ? NULL : session->member.name;
    const int rc = dg_database_load_jobs(session->master->database, id, user, arena, views, error);
    size_t details = 0;

    for (size_t i = views->count; rc == 0 && i-- > 0;) {
        struct dg_job_view *view = &views->items[i];
        const struct dg_job *job = dg_runs_find(session->master, view->id);

        if (job && dg_job_view(job, arena, view) < 0)
            return dg_error_no_memory(error);
        if (!job && view->state <= DG_JOB_RUNNING)
            mark_cut_short(view);
        details += count_details(view);
        if (details > DETAIL_LIMIT)
            view->ranks.count = 0;
    }
    return rc;
}

static int list_one_job(const struct dg_session *session, struct dg_message *message,
                        struct dg_job_views *views, struct dg_error *error)
{
    const int rc =
        message->job ? list_jobs(session, message->job, &message->arena, views, error) : 0;

    if (rc == 0 && views->count == 0)
        return dg_error_set(error, -ENOENT, "there is no job %" PRIu64 "%s: see 'deskgrid jobs'",
                            message->job, session->member.role == DG_ROLE_ADMIN ? "" : " of yours");
    return rc;
}

int dg_on_jobs(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_reply reply = {0};
    const int rc = list_jobs(session, 0, &message->arena, &reply.jobs, error);

    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

int dg_on_status(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_reply reply = {0};
    const int rc = list_one_job(session, message, &reply.jobs, error);

    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

int dg_on_cancel(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = dg_runs_find(session->master, message->job);
    struct dg_job_views visible = {0};
    struct dg_error reason;
    const int rc = list_one_job(session, message, &visible, error);

    if (rc < 0)
        return rc;
    dg_error_set(&reason, 0, "%s has asked for that", session->member.name);
    if (job && message->cancel.discard)
        dg_runs_abandon(job);
    else if (job)
        dg_runs_cancel(job, reason.text);
    return dg_session_reply(session, (struct dg_reply){0}, error);
}
