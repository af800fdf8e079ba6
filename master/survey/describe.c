#include "survey/describe.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/rank_link.h"
#include "scheduler/gang.h"

static const char *keep(struct dg_buffer *text, struct dg_arena *arena)
{
    const char *copy = text->data && !text->failed ? dg_arena_text(arena, text->data) : NULL;

    dg_buffer_free(text);
    return copy;
}

/* Measured either way, or estimated; else 0. */
static uint64_t rtt_ns_of(const struct dg_surveyor *surveyor, const struct dg_pool_slave *from,
                          const struct dg_pool_slave *to)
{
    const struct dg_leg *leg = dg_survey_leg(&surveyor->survey, from, to);
    const size_t one = dg_chart_host(surveyor->chart, from),
                 other = dg_chart_host(surveyor->chart, to);

    if (leg || (leg = dg_survey_leg(&surveyor->survey, to, from)))
        return DG_MAX(leg->rtt_ns, DG_US);
    if (one == DG_UNCHARTED || other == DG_UNCHARTED)
        return 0;
    return (uint64_t)(dg_hosts_latency_us(surveyor->chart->hosts, one, other) * DG_US);
}

static uint32_t kb_per_s_of(const struct dg_survey *survey, const struct dg_pool_slave *from,
                            const struct dg_pool_slave *to, uint64_t rtt_ns)
{
    const struct dg_post *one = dg_survey_post(survey, from->index),
                         *other = dg_survey_post(survey, to->index);
    const struct dg_leg *out = dg_survey_leg(survey, from, to),
                        *back = dg_survey_leg(survey, to, from);

    if (out && out->kb_per_s > 0)
        return out->kb_per_s;
    if (back && back->kb_per_s > 0)
        return back->kb_per_s;
    return one && other && rtt_ns > 0
               ? dg_reach_kb_per_s(one->reach, other->reach, (double)rtt_ns / DG_US)
               : 0;
}

void dg_describe_network(const struct dg_surveyor *surveyor, const struct dg_job *job,
                         struct dg_arena *arena, struct dg_cards *network)
{
    const struct dg_gang *gang = job->gang;
    const unsigned hosts = gang->share_count;
    struct dg_buffer host_of = {0};
    struct dg_buffer rtt_us = {0};
    struct dg_buffer kb_per_s = {0};

    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++)
        dg_buffer_printf(&host_of, "%td ", gang->ranks[rank].share - gang->shares);
    for (unsigned i = 0; hosts <= DG_NETWORK_HOST_LIMIT && i < hosts * hosts; i++) {
        const struct dg_pool_slave *from = gang->shares[i / hosts].slave,
                                   *to = gang->shares[i % hosts].slave;
        const uint64_t rtt_ns = rtt_ns_of(surveyor, from, to);

        dg_buffer_printf(&rtt_us, "%" PRIu64 " ", DG_MIN(rtt_ns / DG_US, INT32_MAX));
        dg_buffer_printf(&kb_per_s, "%" PRIu32 " ",
                         kb_per_s_of(&surveyor->survey, from, to, rtt_ns));
    }
    *network = (struct dg_cards){.hosts = hosts,
                                 .host_of = keep(&host_of, arena),
                                 .rtt_us = keep(&rtt_us, arena),
                                 .kb_per_s = keep(&kb_per_s, arena)};
}

static const struct dg_pool_slave *find_origin(const struct dg_pool *pool, const char *host)
{
    for (size_t i = 0; host && i < pool->count; i++)
        if (pool->slaves[i]->presence == DG_PRESENT && strcmp(pool->slaves[i]->host, host) == 0)
            return pool->slaves[i];
    return NULL;
}

void dg_describe_distances(const struct dg_surveyor *surveyor, const struct dg_job *job,
                           const struct dg_opening *openings, size_t count, uint64_t *distances_ns)
{
    const struct dg_pool_slave *origin = find_origin(surveyor->survey.pool, job->spec->origin);

    for (size_t i = 0; i < count; i++) {
        const struct dg_pool_slave *slave = openings[i].slave;
        struct dg_peer_stats stats = {0};

        if (!origin)
            dg_office_peer_stats(surveyor->courier->office, slave->peer, &stats);

        const uint64_t rtt_ns = origin ? rtt_ns_of(surveyor, origin, slave) : stats.link.min_rtt_ns;
        distances_ns[i] = rtt_ns > 0 || slave == origin ? rtt_ns : DG_NEVER;
    }
}
