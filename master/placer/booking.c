#include "placer/booking.h"

#include "scheduler/gang.h"

static int make_request(struct dg_subnet **out, const struct dg_job_spec *spec,
                        struct dg_error *error)
{
    const struct dg_needs *needs = &spec->needs;
    const int rc = dg_subnet_create(out, spec->mpi.ranks, error);

    if (rc < 0)
        return rc;
    for (size_t from = 0; from < spec->mpi.ranks; from++) {
        dg_subnet_set_speed(*out, from, needs->speed);
        for (size_t to = 0; to < spec->mpi.ranks; to++)
            dg_subnet_set_bandwidth(*out, from, to, needs->kb_per_s);
    }
    for (size_t i = 0; i < needs->ranks.count; i++) {
        const struct dg_rank_need *rank = &needs->ranks.items[i];

        if (rank->speed > dg_subnet_speed(*out, rank->number))
            dg_subnet_set_speed(*out, rank->number, rank->speed);
    }
    for (size_t i = 0; i < needs->links.count; i++) {
        const struct dg_link_need *link = &needs->links.items[i];

        if (link->kb_per_s > dg_subnet_bandwidth(*out, link->from, link->to))
            dg_subnet_set_bandwidth(*out, link->from, link->to, link->kb_per_s);
    }
    return 0;
}

/* Speeds need no sum: a rank has its slots to itself, and a speed is that of one. */
static int add_reserved_links(struct dg_subnet *pool, const struct dg_chart *chart,
                              const struct dg_gang *gang, struct dg_error *error)
{
    const size_t ranks = gang->job->spec->mpi.ranks;
    struct dg_subnet *request;
    const int rc = make_request(&request, gang->job->spec, error);

    if (rc < 0)
        return rc;
    for (size_t i = 0; i < ranks * ranks; i++) {
        const size_t from = dg_chart_host(chart, gang->ranks[i / ranks].share->slave);
        const size_t to = dg_chart_host(chart, gang->ranks[i % ranks].share->slave);

        if (from == DG_UNCHARTED || to == DG_UNCHARTED || from == to)
            continue;

        const uint64_t sum = (uint64_t)dg_subnet_bandwidth(pool, from, to) +
                             dg_subnet_bandwidth(request, i / ranks, i % ranks);
        dg_subnet_set_bandwidth(pool, from, to, (uint32_t)DG_MIN(sum, UINT32_MAX));
    }
    dg_subnet_free(request);
    return 0;
}

int dg_booking_open(struct dg_booking *booking, const struct dg_job_spec *spec,
                    const struct dg_scheduler *scheduler, const struct dg_chart *chart,
                    const struct dg_opening *openings, size_t count, struct dg_error *error)
{
    int rc;

    booking->is_uniform = spec->needs.ranks.count + spec->needs.links.count == 0;
    if (!(booking->usable = dg_arena_array(&booking->arena, chart->count, sizeof(bool))))
        return dg_error_no_memory(error);
    if ((rc = make_request(&booking->request, spec, error)) < 0 ||
        (rc = dg_subnet_create(&booking->pool, chart->count, error)) < 0)
        return rc;
    for (size_t i = 0; i < count; i++) {
        const size_t host = dg_chart_host(chart, openings[i].slave);

        if (host != DG_UNCHARTED) {
            booking->usable[host] = true;
            dg_subnet_set_speed(booking->pool, host, openings[i].slave->machine.speed);
        }
    }
    DG_LIST_EACH (node, &scheduler->gangs) {
        const struct dg_gang *gang = DG_OWNER(node, struct dg_gang, node);

        if (dg_spec_reserves(gang->job->spec) &&
            (rc = add_reserved_links(booking->pool, chart, gang, error)) < 0)
            return rc;
    }
    return 0;
}

int dg_booking_find(struct dg_booking *booking, const struct dg_chart *chart,
                    struct dg_subnet_search search, size_t *host_of, struct dg_error *error)
{
    size_t *site_of = dg_arena_array(&booking->arena, chart->count, sizeof *site_of);

    if (!site_of)
        return dg_error_no_memory(error);
    for (size_t from = 0; from < chart->count; from++) {
        for (size_t to = 0; booking->usable[from] && to < chart->count; to++) {
            const uint32_t whole = chart->kb_per_s[from * chart->count + to];
            const uint32_t reserved = dg_subnet_bandwidth(booking->pool, from, to);

            dg_subnet_set_bandwidth(booking->pool, from, to, whole - DG_MIN(reserved, whole));
        }
    }
    dg_hosts_find_sites(chart->hosts, DG_SURVEY_NEAR_US, site_of);
    search.site_of = site_of;
    search.usable = booking->usable;
    return dg_subnet_find(booking->pool, booking->request, &search, host_of, error);
}

void dg_booking_free(struct dg_booking *booking)
{
    dg_subnet_free(booking->request);
    dg_subnet_free(booking->pool);
    dg_arena_free(&booking->arena);
}
