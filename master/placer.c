#include "master/placer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/placement.h>

/* For two slaves of a pool in which nothing is measured yet. It only has to be more than the
 * nothing between ranks of one slave. */
#define UNMEASURED_US 1000.0

struct dg_placer {
    dg_placed *placed;
    void *context;
    pthread_t thread;
    struct dg_watch watch; /* on a pipe, which the thread closes when it is done */
    int done_fd;

    /* Copies, so that the job and the pool may change meanwhile. */
    struct dg_arena arena;
    struct dg_pool_slave **candidates;
    struct dg_hosts *hosts;
    const char *plan;
    struct dg_place_options options;
    unsigned ranks;

    size_t *host_of;
    struct dg_pool_slave **slave_of;
    struct dg_error error;
};

static int make_plan(struct dg_placer *placer, struct dg_plan **plan)
{
    if (!placer->plan)
        return dg_plan_create_default(plan, placer->ranks, &placer->error);

    const int rc = dg_plan_parse(plan, placer->plan, strlen(placer->plan), &placer->error);
    return rc < 0 ? rc : dg_plan_extend(*plan, placer->ranks, &placer->error);
}

static void *place(void *context)
{
    struct dg_placer *placer = context;
    struct dg_plan *plan = NULL;

    if (make_plan(placer, &plan) == 0 &&
        dg_place(placer->hosts, plan, &placer->options, placer->host_of, &placer->error) == 0)
        for (unsigned i = 0; i < placer->ranks; i++)
            placer->slave_of[i] = placer->candidates[placer->host_of[i]];
    dg_plan_free(plan);
    close(placer->done_fd);
    return NULL;
}

static void free_placer(struct dg_placer *placer)
{
    dg_watch_close(&placer->watch);
    dg_hosts_free(placer->hosts);
    dg_arena_free(&placer->arena);
    free(placer);
}

static void on_done(void *context)
{
    struct dg_placer *placer = context;

    pthread_join(placer->thread, NULL);
    placer->placed(placer->context, placer->error.code < 0 ? NULL : placer->slave_of,
                   &placer->error);
    free_placer(placer);
}

static void fill_table(struct dg_placer *placer, const struct dg_survey *survey, size_t count)
{
    bool has_figures = false;

    for (size_t from = 0; from < count; from++) {
        dg_hosts_set_slots(placer->hosts, from, dg_slave_free_slots(placer->candidates[from]));
        for (size_t to = 0; to < count; to++) {
            const struct dg_leg *leg =
                dg_survey_leg(survey, placer->candidates[from], placer->candidates[to]);

            if (leg)
                dg_hosts_set_latency(placer->hosts, from, to, (double)leg->rtt_ns / DG_US);
            has_figures |= leg != NULL;
        }
    }
    if (!has_figures && count > 1) /* the others then take this, the largest, as theirs */
        dg_hosts_set_latency(placer->hosts, 0, 1, UNMEASURED_US);
}

static int copy_question(struct dg_placer *placer, const struct dg_survey *survey,
                         const struct dg_job_spec *spec, struct dg_error *error)
{
    const struct dg_pool *pool = survey->pool;
    struct dg_arena *arena = &placer->arena;
    size_t count = 0;

    placer->ranks = spec->mpi.ranks;
    placer->plan = spec->plan ? dg_arena_text(arena, spec->plan) : NULL;
    placer->options.method = spec->placement ? dg_arena_text(arena, spec->placement) : NULL;
    randombytes_buf(&placer->options.seed, sizeof placer->options.seed);
    placer->host_of = dg_arena_array(arena, placer->ranks, sizeof *placer->host_of);
    placer->slave_of = dg_arena_array(arena, placer->ranks, sizeof *placer->slave_of);
    placer->candidates = dg_arena_array(arena, pool->count, sizeof *placer->candidates);
    if (!placer->candidates || arena->failed)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < pool->count; i++)
        if (dg_slave_free_slots(pool->slaves[i]) > 0)
            placer->candidates[count++] = pool->slaves[i];

    const int rc = dg_hosts_create(&placer->hosts, count, error);
    if (rc == 0)
        fill_table(placer, survey, count);
    return rc;
}

static int start_thread(struct dg_placer *placer, struct dg_loop *loop, struct dg_error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    dg_watch_start(loop, &placer->watch, ends[0], on_done, placer);
    placer->done_fd = ends[1];

    const int rc = pthread_create(&placer->thread, NULL, place, placer);
    if (rc == 0)
        return 0;
    close(ends[1]);
    errno = rc;
    return dg_error_errno(error, "cannot start a thread");
}

int dg_placer_start(struct dg_placer **out, struct dg_loop *loop, const struct dg_survey *survey,
                    const struct dg_job_spec *spec, dg_placed *placed, void *context,
                    struct dg_error *error)
{
    struct dg_placer *placer = calloc(1, sizeof *placer);
    int rc;

    if (!placer)
        return dg_error_no_memory(error);
    placer->placed = placed;
    placer->context = context;
    if ((rc = copy_question(placer, survey, spec, error)) < 0 ||
        (rc = start_thread(placer, loop, error)) < 0) {
        free_placer(placer);
        return rc;
    }
    *out = placer;
    return 0;
}

void dg_placer_abandon(struct dg_placer *placer)
{
    if (!placer)
        return;
    pthread_join(placer->thread, NULL);
    free_placer(placer);
}
