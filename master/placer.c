#include "master/placer.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/errand.h"

/* For two slaves of a pool in which nothing is measured yet. It only has to be more than the
 * nothing between ranks of one slave. */
#define UNMEASURED_US 1000.0

struct dg_placer {
    dg_placed *placed;
    void *context;
    struct dg_errand errand;

    /* Copies, so that the job and the pool may change meanwhile. */
    struct dg_arena arena;
    struct dg_opening *openings;
    struct dg_hosts *hosts; /* NULL if the job has named them */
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

static void place(void *context)
{
    struct dg_placer *placer = context;
    struct dg_plan *plan = NULL;

    if (placer->hosts && make_plan(placer, &plan) == 0 &&
        dg_place(placer->hosts, plan, &placer->options, placer->host_of, &placer->error) == 0)
        for (unsigned i = 0; i < placer->ranks; i++)
            placer->slave_of[i] = placer->openings[placer->host_of[i]].slave;
    dg_plan_free(plan);
}

static void free_placer(struct dg_placer *placer)
{
    dg_errand_abandon(&placer->errand);
    dg_hosts_free(placer->hosts);
    dg_arena_free(&placer->arena);
    free(placer);
}

static void on_done(void *context)
{
    struct dg_placer *placer = context;

    placer->placed(placer->context, placer->error.code < 0 ? NULL : placer->slave_of,
                   &placer->error);
    free_placer(placer);
}

static void fill_table(struct dg_placer *placer, const struct dg_survey *survey, size_t count)
{
    bool has_figures = false;

    for (size_t from = 0; from < count; from++) {
        dg_hosts_set_slots(placer->hosts, from, placer->openings[from].room);
        for (size_t to = 0; to < count; to++) {
            const struct dg_leg *leg =
                dg_survey_leg(survey, placer->openings[from].slave, placer->openings[to].slave);

            if (leg)
                dg_hosts_set_latency(placer->hosts, from, to, (double)leg->rtt_ns / DG_US);
            has_figures |= leg != NULL;
        }
    }
    if (!has_figures && count > 1) /* the others then take this, the largest, as theirs */
        dg_hosts_set_latency(placer->hosts, 0, 1, UNMEASURED_US);
}

static int copy_question(struct dg_placer *placer, const struct dg_survey *survey,
                         const struct dg_job_spec *spec, const struct dg_opening *openings,
                         size_t count, struct dg_error *error)
{
    struct dg_arena *arena = &placer->arena;

    placer->ranks = spec->mpi.ranks;
    placer->plan = spec->plan ? dg_arena_text(arena, spec->plan) : NULL;
    placer->options.method = spec->placement ? dg_arena_text(arena, spec->placement) : NULL;
    randombytes_buf(&placer->options.seed, sizeof placer->options.seed);
    placer->host_of = dg_arena_array(arena, placer->ranks, sizeof *placer->host_of);
    placer->slave_of = dg_arena_array(arena, placer->ranks, sizeof *placer->slave_of);
    placer->openings = dg_arena_array(arena, count, sizeof *openings);
    if (!placer->openings || !placer->slave_of || arena->failed)
        return dg_error_no_memory(error);
    memcpy(placer->openings, openings, count * sizeof *openings);
    for (size_t i = 0; i < spec->hosts.count; i++)
        placer->slave_of[i] = dg_pool_find_name(survey->pool, spec->hosts.items[i]);
    if (spec->hosts.count > 0)
        return 0;

    const int rc = dg_hosts_create(&placer->hosts, count, error);
    if (rc == 0)
        fill_table(placer, survey, count);
    return rc;
}

int dg_placer_start(struct dg_placer **out, struct dg_loop *loop, const struct dg_survey *survey,
                    const struct dg_job_spec *spec, const struct dg_opening *openings, size_t count,
                    dg_placed *placed, void *context, struct dg_error *error)
{
    struct dg_placer *placer = calloc(1, sizeof *placer);
    int rc;

    if (!placer)
        return dg_error_no_memory(error);
    placer->placed = placed;
    placer->context = context;
    if ((rc = copy_question(placer, survey, spec, openings, count, error)) < 0 ||
        (rc = dg_errand_start(&placer->errand, loop, place, on_done, placer, error)) < 0) {
        free_placer(placer);
        return rc;
    }
    *out = placer;
    return 0;
}

void dg_placer_abandon(struct dg_placer *placer)
{
    if (placer)
        free_placer(placer);
}
