#include "placer/placer.h"

#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "placer/booking.h"
#include "placer/traffic.h"

/* How long after a slave's coming a gang waits for its first samples. */
#define SETTLING_NS (1500 * DG_MS)
#define RECHECK_NS (5 * DG_MS)
#define SEARCH_STEPS UINT64_C(100000000)
#define LOAD_LIMIT 0.9

enum {
    LONGER_SEARCH_LIMIT = 3,
};

/* What a host of the chart offers to this job. */
struct offer {
    unsigned slots, speed, load;
};

struct dg_placer {
    const struct dg_placer_sources *sources;
    struct dg_timer timer;
    struct dg_errand errand;
    atomic_bool is_abandoned;
    uint64_t started_ns;

    /* Copies, so that the job and the pool may change meanwhile. */
    struct dg_arena arena;
    struct dg_placement_request request;
    struct dg_job_spec spec; /* only what placing looks at */
    struct dg_chart *chart;
    struct offer *offers;
    struct dg_booking booking;
    uint64_t seed;

    size_t *host_of;
    struct dg_pool_slave **slave_of;
    struct dg_placement placement;
};

static bool is_abandoned(void *placer)
{
    return atomic_load(&((struct dg_placer *)placer)->is_abandoned);
}

static double progress(void *placer)
{
    return is_abandoned(placer);
}

static int make_plan(const struct dg_job_spec *spec, struct dg_plan **plan, struct dg_error *error)
{
    if (!spec->plan)
        return dg_plan_create_default(plan, spec->mpi.ranks, error);

    const int rc = dg_plan_parse(plan, spec->plan, strlen(spec->plan), error);
    return rc < 0 ? rc : dg_plan_extend(*plan, spec->mpi.ranks, error);
}

/* Leaves only the slaves of the sub-network on offer. */
static int reserve(struct dg_placer *placer, struct dg_error *error)
{
    const struct dg_subnet_search search = {
        SEARCH_STEPS * (1 + DG_MIN(placer->request.time_outs, LONGER_SEARCH_LIMIT)),
        .stop = is_abandoned, placer};
    const int rc = dg_booking_find(&placer->booking, placer->chart, search, placer->host_of, error);

    for (size_t host = 0; host < placer->chart->count; host++)
        placer->offers[host].slots = 0;
    for (unsigned rank = 0; rc == 0 && rank < placer->spec.mpi.ranks; rank++)
        placer->offers[placer->host_of[rank]].slots = 1;
    return rc;
}

static int map_ranks(struct dg_placer *placer, const struct dg_plan *plan, struct dg_error *error)
{
    const struct dg_place_options options = {placer->spec.placement, placer->seed, 0, progress,
                                             placer};
    struct dg_chart *chart = placer->chart;

    pthread_mutex_lock(&chart->lock);
    for (size_t host = 0; host < chart->count; host++) {
        const struct offer *offer = &placer->offers[host];

        dg_hosts_set_slots(chart->hosts, host, offer->slots);
        dg_hosts_set_speed(chart->hosts, host, offer->speed,
                           DG_MIN(offer->load / 100.0, LOAD_LIMIT));
    }

    const int rc = dg_place(chart->hosts, plan, &options, placer->host_of, error);
    pthread_mutex_unlock(&chart->lock);
    return rc;
}

static int choose_hosts(struct dg_placer *placer, const struct dg_plan *plan,
                        struct dg_error *error)
{
    int rc = placer->chart->hosts ? 0 : dg_chart_draw(placer->chart, error);

    if (rc < 0 || placer->spec.hosts.count > 0)
        return rc;
    if (placer->booking.request &&
        ((rc = reserve(placer, error)) < 0 || !placer->booking.is_uniform))
        return rc;
    return map_ranks(placer, plan, error);
}

static void place(void *context)
{
    struct dg_placer *placer = context;
    struct dg_placement *placement = &placer->placement;
    struct dg_plan *plan = NULL;

    if (make_plan(&placer->spec, &plan, &placement->error) == 0 &&
        choose_hosts(placer, plan, &placement->error) == 0) {
        const double cost_us = dg_place_cost(placer->chart->hosts, plan, placer->host_of) + 0.5;

        placement->view.cost_us = cost_us < (double)INT64_MAX ? (uint64_t)cost_us : INT64_MAX;
        for (unsigned rank = 0; rank < placer->spec.mpi.ranks; rank++)
            placer->slave_of[rank] = placer->chart->slaves[placer->host_of[rank]];
        placement->slave_of = placer->slave_of;
    }
    dg_plan_free(plan);
    placement->cpu_ns = dg_thread_cpu_ns();
}

void dg_placer_abandon(struct dg_placer *placer)
{
    if (!placer)
        return;
    atomic_store(&placer->is_abandoned, true);
    dg_timer_stop(&placer->timer);
    dg_errand_abandon(&placer->errand);
    for (size_t i = 0; placer->request.openings && i < placer->request.count; i++)
        placer->request.openings[i].slave->pins--;
    dg_booking_free(&placer->booking);
    dg_chart_release(placer->chart);
    dg_arena_free(&placer->arena);
    free(placer);
}

static void on_done(void *context)
{
    struct dg_placer *placer = context;

    placer->request.placed(placer->request.context, &placer->placement);
    dg_placer_abandon(placer);
}

/* The pool's, unless too few of the openings are on it. NULL when memory runs out. */
static struct dg_chart *find_chart(struct dg_placer *placer)
{
    const struct dg_surveyor *surveyor = placer->sources->surveyor;
    const struct dg_placement_request *request = &placer->request;
    struct dg_pool_slave **slaves = dg_arena_array(&placer->arena, request->count, sizeof *slaves);
    uint64_t charted_room = 0, room = 0;
    size_t count = 0;

    for (size_t i = 0; slaves && i < request->count; i++) {
        const struct dg_opening *opening = &request->openings[i];

        if (dg_chart_host(surveyor->chart, opening->slave) != DG_UNCHARTED)
            charted_room += opening->room;
        if (count < DG_CHART_LIMIT || room < placer->spec.mpi.ranks) {
            slaves[count++] = opening->slave;
            room += opening->room;
        }
    }
    if (charted_room >= placer->spec.mpi.ranks)
        return dg_chart_hold(surveyor->chart);
    return slaves ? dg_chart_sketch(&surveyor->survey, slaves, count) : NULL;
}

static int begin(struct dg_placer *placer, struct dg_error *error)
{
    const struct dg_placement_request *request = &placer->request;
    const struct dg_chart *chart = placer->chart = find_chart(placer);
    int rc;

    if (!chart ||
        !(placer->offers = dg_arena_array(&placer->arena, chart->count, sizeof *placer->offers)))
        return dg_error_no_memory(error);
    for (size_t i = 0; i < request->count; i++) {
        const struct dg_pool_slave *slave = request->openings[i].slave;
        const size_t host = dg_chart_host(chart, slave);

        if (host != DG_UNCHARTED)
            placer->offers[host] =
                (struct offer){request->openings[i].room, slave->machine.speed, slave->load};
    }
    for (size_t rank = 0; rank < placer->spec.hosts.count; rank++)
        placer->host_of[rank] = dg_chart_host(chart, placer->slave_of[rank]);
    if (dg_spec_reserves(&placer->spec) &&
        (rc = dg_booking_open(&placer->booking, &placer->spec, placer->sources->scheduler, chart,
                              request->openings, request->count, error)) < 0)
        return rc;
    return dg_errand_start(&placer->errand, placer->sources->loop, place, on_done, placer, error);
}

static bool should_wait(const struct dg_placer *placer)
{
    const struct dg_placer_sources *sources = placer->sources;
    const uint64_t now_ns = dg_now_ns(), since_ns = now_ns - DG_MIN(SETTLING_NS, now_ns);

    if (placer->spec.mpi.ranks == 1 || placer->request.count == 1 || sources->is_private ||
        placer->started_ns < since_ns)
        return false;
    for (size_t i = 0; i < placer->request.count; i++)
        if (dg_survey_awaits(&sources->surveyor->survey, placer->request.openings[i].slave,
                             since_ns))
            return true;
    return false;
}

static void begin_when_measured(void *context)
{
    struct dg_placer *placer = context;

    if (should_wait(placer))
        dg_timer_start(placer->sources->loop, &placer->timer, RECHECK_NS, begin_when_measured,
                       placer);
    else if (begin(placer, &placer->placement.error) < 0)
        on_done(placer);
}

static void *copy_items(struct dg_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = count > 0 ? dg_arena_array(arena, count, size) : NULL;

    return copy ? memcpy(copy, items, count * size) : NULL;
}

/* A plan that cannot be read from the store only makes for a worse placement. */
static void choose_plan(struct dg_placer *placer, const struct dg_placement_request *request)
{
    struct dg_placement_view *view = &placer->placement.view;
    struct dg_recorded_plan recorded = {0};
    struct dg_program_key key;

    if (request->spec->plan) {
        placer->spec.plan = dg_arena_text(&placer->arena, request->spec->plan);
        view->plan = DG_PLAN_GIVEN;
    } else if (request->spec->mpi.ranks > 1 && !placer->sources->is_private) {
        dg_identify_program(request->spec, request->user, &key);
        dg_store_find_plan(placer->sources->store, &key, &placer->arena, &recorded, NULL);
        placer->spec.plan = recorded.text;
        view->plan = recorded.text ? DG_PLAN_RECORDED : DG_PLAN_DEFAULT;
        view->recorded_job = recorded.job;
    }
}

static void copy_request(struct dg_placer *placer, const struct dg_placement_request *request)
{
    const struct dg_job_spec *spec = request->spec;
    struct dg_needs *needs = &placer->spec.needs;
    struct dg_arena *arena = &placer->arena;

    placer->request = *request;
    placer->request.openings =
        copy_items(arena, request->openings, request->count, sizeof *request->openings);
    for (size_t i = 0; placer->request.openings && i < request->count; i++)
        request->openings[i].slave->pins++;
    placer->spec = (struct dg_job_spec){
        .placement = dg_arena_text(arena, spec->placement ? spec->placement : "best"),
        .mpi = spec->mpi,
        .hosts = {.count = spec->hosts.count}};
    *needs = (struct dg_needs){.speed = spec->needs.speed,
                               .kb_per_s = spec->needs.kb_per_s,
                               .ranks = spec->needs.ranks,
                               .links = spec->needs.links};
    needs->ranks.items =
        copy_items(arena, needs->ranks.items, needs->ranks.count, sizeof *needs->ranks.items);
    needs->links.items =
        copy_items(arena, needs->links.items, needs->links.count, sizeof *needs->links.items);
    placer->placement.view.method = placer->spec.placement;
    placer->host_of = dg_arena_array(arena, spec->mpi.ranks, sizeof *placer->host_of);
    placer->slave_of = dg_arena_array(arena, spec->mpi.ranks, sizeof *placer->slave_of);
    for (size_t rank = 0; placer->slave_of && rank < spec->hosts.count; rank++)
        placer->slave_of[rank] =
            dg_pool_find_name(&placer->sources->scheduler->pool, spec->hosts.items[rank]);
    choose_plan(placer, request);
}

int dg_placer_start(struct dg_placer **out, const struct dg_placer_sources *sources,
                    const struct dg_placement_request *request, struct dg_error *error)
{
    struct dg_placer *placer = calloc(1, sizeof *placer);

    if (!placer)
        return dg_error_no_memory(error);
    placer->sources = sources;
    placer->started_ns = dg_now_ns();
    randombytes_buf(&placer->seed, sizeof placer->seed);
    copy_request(placer, request);
    if (placer->arena.failed) {
        dg_placer_abandon(placer);
        return dg_error_no_memory(error);
    }
    dg_timer_start(sources->loop, &placer->timer, 0, begin_when_measured, placer);
    *out = placer;
    return 0;
}
